import { SimAgentError } from '../base/errors.js';
import type { Json, JsonObject } from '../base/json.js';
import { asText, isObject } from '../base/json.js';
import { randomStream, seededRank } from '../base/random.js';
import { clip, suggest } from '../base/text.js';
import { KINDS_IN_WORDS, MAX_FILE_MEGABYTES } from '../journal/files/file-content.js';
import { listFiles } from '../journal/files/file-ref.js';
import { findColumn, isSameName, withoutColumn } from '../records/rows/columns.js';
import { getDrawId, type Row } from '../records/rows/row.js';
import { hasBytes } from './bytes.js';
import type { ChoiceColumns, GoldCell, Offered } from './choices.js';
import { GoldReader, labelled, offeredIn } from './choices.js';
import { findClassNames, isWithheld, listAccepted, nameClasses } from './class-labels.js';
import { type Dataset, hasWholeRows } from './dataset.js';
import type { FileRow } from './files.js';
import { isTable } from './files.js';
import { NO_HEADER_CURE } from './formats/table-header.js';

/** Parts the rows of a dataset's files into input, gold and hidden columns. */
export class RowMaker {
  readonly goldReader: GoldReader;

  constructor(
    private readonly dataset: Dataset,
    private readonly seed: number,
    /** By its id, for each row that has moved. */
    private readonly drawIds = new Map<Row['id'], Row['id']>(),
  ) {
    this.goldReader = new GoldReader(dataset.choices?.goldIs);
  }

  /** Whether it has to see all the rows before it makes one, to learn how the gold names a choice. */
  get hasToLearn(): boolean {
    const { choices, gold, isRecorded } = this.dataset;
    return !isRecorded && choices !== undefined && choices.goldIs === undefined && gold.length > 0;
  }

  learn(row: FileRow): void {
    const { choices } = this.dataset;
    if (!choices || !this.hasToLearn) return;
    const offered = this.offered(row, choices);
    for (const gold of this.goldReader.split(offered, this.readChoiceGold(row))) this.goldReader.learn(offered, gold);
  }

  /** A row's place in a seeded order. Every row is ranked before any is drawn, so this learns from it too. */
  rank(row: FileRow, purpose: string): string {
    this.learn(row);
    return seededRank(this.seed, purpose, this.drawIds.get(row.id) ?? this.idOf(row));
  }

  idOf(row: FileRow): Row['id'] {
    const id = this.dataset.isRecorded ? 'id' : this.dataset.id;
    const given = id === undefined ? row.id : this.cell(row, id, 'id');
    if (typeof given === 'object' || asText(given).trim() === '')
      throw new SimAgentError(`${row.place}: this row's ${id} is no id. Give it a text or a number.`);
    return typeof given === 'number' ? given : String(given).trim();
  }

  /** A gold that `isShown` to a model, as a shot's is, has only the name of its class. */
  make(row: FileRow, isShown = false): Row {
    const { gold: goldColumns, hidden: hiddenColumns, choices } = this.dataset;
    if (hasWholeRows(this.dataset)) return row.value as Row;
    if (this.dataset.isRecorded) return this.recorded(row);
    const named = nameClasses(row.value, row.classes);
    const golds = goldColumns.map((column): [string, Json] => [column, this.readGold(row, column, isShown)]);
    const hidden = hiddenColumns.flatMap((column): [string, Json][] => {
      const cell = findColumn(this.isScore(column) ? row.value : named, column);
      return cell === undefined ? [] : [[column, cell]];
    });
    const made: Row = {
      id: this.idOf(row),
      ...(this.drawIds.has(row.id) && { drawId: this.drawIds.get(row.id) }),
      input: [...goldColumns, ...hiddenColumns, ...(choices?.columns ?? [])].reduce(withoutColumn, named),
      gold: golds.length > 1 ? Object.fromEntries(golds) : (golds[0]?.[1] ?? null),
      ...(hidden.length > 0 && { hidden: Object.fromEntries(hidden) }),
    };
    for (const [column, cell] of isObject(made.input) ? Object.entries(made.input) : [])
      if (hasBytes(cell))
        throw new SimAgentError(
          `${row.place}: the column "${column}" holds bytes that are not ${KINDS_IN_WORDS}, of at most ${MAX_FILE_MEGABYTES} MB. If the task can do without it, add (hide ${quoteName(column)}).`,
        );
    return choices ? this.withChoices(made, row, choices) : made;
  }

  private isScore(column: string): boolean {
    return this.dataset.labels?.some((label) => isSameName(label, column)) ?? false;
  }

  private readGold(row: FileRow, column: string, isShown: boolean): Json {
    const cell = this.readUsableCell(row, column, 'gold');
    const names = findClassNames(row.classes, column);
    if (!names) return row.classes ? (findColumn(nameClasses(row.value, row.classes), column) ?? null) : cell;
    if (isWithheld(cell))
      throw new SimAgentError(
        `${row.place}: this row's ${column} is -1, which means that it is withheld. If every row's is, this split has no labels: use another, such as validation. Otherwise keep the rows that have one, with (where ${quoteName(column)} ${clip(names.map(quoteName).join(' '), 200)}).`,
      );
    if (this.isScore(column)) return cell;
    return isShown ? nameClasses(cell, names) : listAccepted(cell, names);
  }

  private readChoiceGold(row: FileRow): GoldCell {
    const [column = ''] = this.dataset.gold;
    const [value, named] = [this.cell(row, column, 'gold'), this.readGold(row, column, true)];
    return { value, className: typeof named === 'string' && named !== value ? named : undefined };
  }

  private readUsableCell(row: FileRow, column: string, kind: string): Json {
    const cell = this.cell(row, column, kind);
    if (!hasBytes(cell) && listFiles(cell).length === 0) return cell;
    throw new SimAgentError(
      `${row.place}: the ${kind} column "${column}" holds bytes, such as an image. Name a column of text or numbers.`,
    );
  }

  private recorded(row: FileRow): Row {
    const hidden = findColumn(row.value, 'hidden');
    const [input = null, gold = null] = ['input', 'gold'].map((part) => this.cell(row, part, 'recorded'));
    const drawId = findColumn(row.value, 'drawId');
    const moved = (typeof drawId === 'string' || typeof drawId === 'number') && { drawId };
    return { id: this.idOf(row), ...moved, input, gold, ...(isObject(hidden) && { hidden }) };
  }

  private withChoices(made: Row, row: FileRow, columns: ChoiceColumns): Row {
    const offered = this.offered(row, columns);
    const golds = this.dataset.gold.length > 0 ? this.goldReader.split(offered, this.readChoiceGold(row)) : [];
    const right = golds.map((gold) => this.goldReader.read(offered, gold, row.place));
    const random = columns.shuffles ? randomStream(this.seed, `choices/${getDrawId(made)}`) : undefined;
    const { choices, gold } = labelled(offered, right, random);
    return { ...made, input: { ...(made.input as JsonObject), choices }, gold };
  }

  private offered(row: FileRow, columns: ChoiceColumns): Offered[] {
    const named = { ...row, value: nameClasses(row.value, row.classes) };
    return offeredIn((column) => this.readUsableCell(named, column, 'choice'), columns, row.place);
  }

  private cell({ place, value }: FileRow, column: string, kind: string): Json {
    if (!isObject(value))
      throw new SimAgentError(
        `${place}: this row is not an object, so it has no columns. Write it as {"name": value}; an array of rows goes in a .json file.`,
      );
    const cell = findColumn(value, column);
    if (cell !== undefined) return cell;
    throw new SimAgentError(
      `${place}: this row has no ${kind} column "${column}".${suggest(column, Object.keys(value))}${headerHint(this.dataset)}`,
    );
  }
}

/** A name as an experiment's file would have it. */
function quoteName(name: string): string {
  return /^[\w.-]+$/.test(name) ? name : JSON.stringify(name);
}

/** To end a message about a column that is missing. */
export function headerHint({ name, columns }: Dataset): string {
  return !columns && isTable(name) ? ` ${NO_HEADER_CURE}` : '';
}
