// The outputs that are drawn for labelling, and the file that keeps their labels.

import { SimAgentError } from '../base/errors.js';
import { fileError, readText } from '../base/files.js';
import { asText, isObject, type JsonObject } from '../base/json.js';
import { deriveSeed, randomStream, shuffled } from '../base/random.js';
import { clip } from '../base/text.js';
import { writeWhole } from '../base/whole-file.js';
import type { FileRef } from '../journal/files/file-ref.js';
import type { Criterion } from '../journal/schemas/score-shapes.js';
import { listDrawOrder } from '../records/labels/draw-check.js';
import { listRowFiles } from '../records/named-files.js';
import { readable } from '../records/readable.js';
import { isSameName, withoutColumn } from '../records/rows/columns.js';
import { getDrawId, type Row } from '../records/rows/row.js';
import { ScoreTable } from '../records/scores/score-table.js';
import { readHome } from '../records/sweeps/read-sweep.js';
import { renderCsv } from '../records/tables/csv.js';
import { isWhole, type ScoresByRow } from '../stats/columns.js';
import { hasLabelFile, MAX_LABELS, readLabelFile } from './label-file.js';
import { LabelPlacer, type PlacedLabel } from './label-lines.js';
import { describeOtherTask, requireOwnFile, showMark } from './label-marks.js';
import { describeCure } from './label-record.js';
import type { LabelTarget } from './label-target.js';
import { TrialOutputs } from './trial-outputs.js';

/** One output to label, however many variants gave it. Under a pairwise judge, `texts` has the rival's after it. */
export type Item = {
  question: string;
  /** Those that the question names. */
  files: FileRef[];
  gold: string;
  texts: string[];
  /** Those that a rubric judged it by. */
  criteria: Criterion[];
  /** Whether the rival's goes first, so that the order gives nothing away. */
  isSwapped: boolean;
  label: number | undefined;
  lines: JsonObject[];
};

/** A variant's scores, how many rows have all of them, and the places that were drawn among those. */
export type VariantDraw = { scores: ScoresByRow; among: number; drawn: { row: number; repeat: number }[] };

/** How many rows are drawn. */
export const DEFAULT_COUNT = 50;

const COLUMNS = [
  'variant',
  'row',
  'repeat',
  'label',
  'output',
  'among',
  'scorer',
  'question',
  'gold',
  'criteria',
  'text',
  'rival',
];
/** Excel cuts a longer cell, and spills the rest into new rows. */
const CELL_CHARACTERS = 32_000;

export class LabelSheet {
  readonly items: Item[] = [];
  /** By the variant's place. A pairwise judge's reference has nothing drawn. */
  readonly draws: VariantDraw[];
  readonly clusters: string[] | undefined;
  /** Only if some of the file's labels were made under another prompt. */
  readonly warning: string | undefined;
  rows = 0;
  private readonly lines: JsonObject[];
  private readonly byTrial = new Map<string, (PlacedLabel & { cells: JsonObject })[]>();
  private readonly known = new Map<string, number>();
  private readonly outputs: TrialOutputs;

  private constructor(
    private readonly target: LabelTarget,
    earlier: PlacedLabel[],
    /** The file as it was last seen. */
    private text: string | undefined,
  ) {
    const { record, place, described } = target;
    const table = new ScoreTable(record);
    this.outputs = new TrialOutputs(record);
    this.clusters = table.inferenceOptions(place).clusters;
    this.draws = record.start.variants.map((_, variant) => {
      const scores = described.against?.[variant] === variant ? [] : table.column(variant, place);
      return { scores, among: scores.filter(isWhole).length, drawn: [] };
    });
    this.warning = describeOtherTask(target.path, earlier, target.mark);
    this.lines = earlier.map((each) => this.keep(each));
  }

  /** Draws `count` rows. A larger count draws the same rows first, and the lines that the file has stay. */
  static async open(target: LabelTarget, count: number): Promise<LabelSheet> {
    const { record, described, file, folder, path } = target;
    const isThere = hasLabelFile(file, folder);
    const text = isThere ? readWhole(path) : undefined;
    const placer = new LabelPlacer(record, { read: () => readHome(record), isParent: false });
    const labels = isThere ? await readLabelFile(file, folder) : [];
    requireOwnFile(
      path,
      labels.flatMap(({ mark }) => mark ?? []),
      target.mark,
      target.isDeclared,
    );
    const sheet = new LabelSheet(target, placer.place(labels, described), text);
    for (const row of listDrawOrder(record)) if (sheet.rows < count) sheet.draw(row);
    if (sheet.rows === 0)
      throw new SimAgentError(
        `${record.folder} has no row with all its scores from ${described.name}. ${describeCure(record, target.place)}`,
      );
    return sheet;
  }

  setLabel(item: Item, label: number): void {
    item.label = label;
    for (const line of item.lines) line.label = this.showLabel(label);
  }

  /** Writes the whole file anew, unless somebody else has changed it. */
  save(): void {
    const { file, folder, path } = this.target;
    if ((hasLabelFile(file, folder) ? readWhole(path) : undefined) !== this.text)
      throw new SimAgentError(
        `${path} was changed by another program, so it was not written over. Close it there, and run this again.`,
      );
    const used = new Set(this.lines.flatMap((line) => Object.keys(line)));
    const columns = [...new Set([...COLUMNS.filter((name) => used.has(name)), ...used])];
    const delimiter = file.delimiter ?? (/\.tsv$/i.test(path) ? '\t' : ',');
    const rows = [columns, ...this.lines.map((line) => columns.map((name) => line[name] ?? ''))];
    try {
      writeWhole(path, renderCsv(rows, delimiter));
    } catch (error) {
      throw fileError('write', path, error);
    }
    this.text = readWhole(path);
  }

  /** A line of the file as it is written again: with the sweep's own spelling of its trial, and with its hash. */
  private keep(placed: PlacedLabel): JsonObject {
    const { line, trial, label } = placed;
    const given = Object.entries(isObject(line.row.value) ? line.row.value : {});
    const names = given.map(([name]) => name);
    // Of two names that differ only in case, just the one that is read is respelt, so that neither hides the other.
    const spellings = new Map(
      COLUMNS.map((column) => [
        names.includes(column) ? column : names.find((name) => isSameName(column, name)),
        column,
      ]),
    );
    const cells: JsonObject = Object.fromEntries(given.map(([name, cell]) => [spellings.get(name) ?? name, cell]));
    if (label !== undefined) cells.label = this.showLabel(label);
    if (!trial) return cells;
    const { variant, row, repeat } = trial;
    const place = this.target.record.start.variants.findIndex(({ name }) => name === variant);
    const output = placed.output ?? (label === undefined ? undefined : this.readOutputs(row, repeat, place)?.hash);
    Object.assign(cells, { variant, row: this.outputs.rows[row]?.id, repeat: repeat + 1, output: output ?? '' });
    if (label !== undefined) this.known.set(`${row} ${output}`, label);
    const key = `${row} ${repeat} ${place}`;
    this.byTrial.set(key, [...(this.byTrial.get(key) ?? []), { ...placed, output, cells }]);
    return cells;
  }

  /** One repeat of a row, the same for each variant. */
  private draw(row: number): void {
    const { seed, repeats, variants } = this.target.record.start;
    const own = this.outputs.rows[row] as Row;
    const repeat = deriveSeed(seed, `label/repeat/${getDrawId(own)}`) % repeats;
    const random = randomStream(seed, `label/order/${getDrawId(own)}`);
    const items = new Map<string, Item>();
    for (const variant of shuffled([...variants.keys()], random)) {
      const { scores, drawn, among } = this.draws[variant] as VariantDraw;
      const labelled = isWhole(scores[row]) && this.readOutputs(row, repeat, variant);
      if (!labelled) continue;
      drawn.push({ row, repeat });
      const { outputs, hash } = labelled;
      const item = items.get(hash) ?? {
        question: this.target.showQuestion(own),
        files: listRowFiles({ input: withoutColumn(own.input, 'shots') }),
        gold: readable(own.gold ?? ''),
        texts: outputs.map((output) => readable(output ?? '')),
        criteria: (scores[row]?.[repeat]?.criteria ?? []).map(({ text, weight }) => ({ text, weight })),
        isSwapped: outputs.length > 1 && random() < 0.5,
        label: this.known.get(`${row} ${hash}`),
        lines: [],
      };
      items.set(hash, item);
      const trial = { variant: variants[variant]?.name ?? '', row: own.id, repeat: repeat + 1, output: hash, among };
      item.lines.push(Object.assign(this.findLine(`${row} ${repeat} ${variant}`, hash, item), trial, showTexts(item)));
    }
    this.items.push(...items.values());
    if (items.size > 0) this.rows += 1;
  }

  /** A label for another output of the trial keeps its line, since it still holds for that one. */
  private findLine(key: string, hash: string, item: Item): JsonObject {
    const earlier = this.byTrial.get(key) ?? [];
    const filled = earlier.find(({ label, output }) => label !== undefined && output === hash);
    if (filled) return filled.cells;
    let cells = earlier.find(({ label }) => label === undefined)?.cells;
    if (!cells) {
      cells = {};
      if (this.lines.push(cells) > MAX_LABELS)
        throw new SimAgentError(`That would give more than the limit of ${MAX_LABELS} lines. Choose a lower --count.`);
    }
    // Only a line that is still blank gets these, so that a label keeps the scorer and the criteria that it was made for.
    const criteria = item.criteria.map((each) => `${each.text} (${each.weight})`).join('\n');
    return Object.assign(cells, {
      label: item.label === undefined ? '' : this.showLabel(item.label),
      scorer: showMark(this.target.mark),
      ...(criteria && { criteria: clip(criteria, CELL_CHARACTERS) }),
    });
  }

  private readOutputs(row: number, repeat: number, variant: number): ReturnType<TrialOutputs['read']> {
    const { described } = this.target;
    return this.outputs.read(row, repeat, [variant, described.against?.[variant] ?? []].flat(), described);
  }

  private showLabel(label: number): string {
    return asText(label).replace('.', this.target.file.decimal ?? '.');
  }
}

function showTexts({ question, gold, texts: [text = '', rival] }: Item): JsonObject {
  const cells = Object.entries({ question, gold: gold || undefined, text, rival });
  return Object.fromEntries(
    cells.flatMap(([name, cell]) => (cell === undefined ? [] : [[name, clip(cell, CELL_CHARACTERS)]])),
  );
}

function readWhole(path: string): string {
  return readText(path, Number.POSITIVE_INFINITY);
}
