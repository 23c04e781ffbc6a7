import { basename, resolve } from 'node:path';
import { MEGABYTE } from '../base/files.js';
import { clip } from '../base/text.js';
import { locateTrial } from '../journal/grid.js';
import type { Schedule } from '../journal/sweep-events.js';
import { withoutColumn } from '../records/columns.js';
import { loadReport } from '../records/load-report.js';
import { listRowFiles } from '../records/named-files.js';
import { readSweep } from '../records/read-sweep.js';
import { readable } from '../records/readable.js';
import type { SweepReport } from '../records/report-types.js';
import { groupOf } from '../records/row.js';
import { refuseReruns, type SweepRecord } from '../records/sweep-record.js';
import type { Trial } from '../records/sweep-rows.js';
import { findHome, readGroups } from '../records/sweep-rows.js';
import { foldTrace, listTraceFiles } from '../report/read-trace.js';
import { packed, pageOf } from './html.js';
import { Judging } from './judging.js';
import { optimizeOpening } from './optimize-opening.js';
import type { Cell, Line, Opening, TrialsSummary } from './page-data.js';
import { PageFiles } from './page-files.js';
import { shownOf } from './run-page.js';
import { TrialCells } from './trial-cells.js';

const MAX_TRANSCRIPT_MEGABYTES = 32;
const PART_CHARACTERS = 512 * 1024;
/** The table's inputs and outputs share this room, so that a search finds all of them in any but a huge sweep. */
const TABLE_CHARACTERS = 128 * MEGABYTE;
const CELL_CHARACTERS = { least: 200, most: 100_000 };

export async function sweepPage(folder: string): Promise<string> {
  const judging = new Judging();
  const record = readSweep(folder, judging.add);
  refuseReruns(record);
  const { start } = record;
  const home = resolve(findHome(record));
  const name = basename(home);
  const cells = new TrialCells(record, name);
  const { lines, owners, cutAt } = await linesOfTable(record, cells);
  const files = new PageFiles();
  const parts = await transcriptsOf(lines, async (cell) => {
    const trial = owners.get(cell) as Trial;
    const run = await cells.load(trial);
    if (!run) return undefined;
    const [trace, judged] = [foldTrace(run), judging.of(trial.number)];
    files.add(folder, [...listTraceFiles(trace), ...listTraceFiles({ ...judged, input: null })]);
    return `{"trace":${shownOf(trace)},"judging":${JSON.stringify(judged)}}`;
  });
  files.add(
    folder,
    lines.flatMap((line) => line.files ?? []),
  );
  const begun = [...owners.keys()].filter(({ status }) => status !== 'dropped');
  const variants = start.variants.map((variant) => variant.name);
  const trials: TrialsSummary = {
    variants,
    scorers: start.scorers.map((scorer) => scorer.name),
    repeats: start.repeats,
    sides: (start.comparisons[0] ?? [0, 1]).flatMap((place) => variants[place] ?? []),
    leftOut: begun.filter(({ trace, damage }) => !trace && !damage).length,
    maxMegabytes: MAX_TRANSCRIPT_MEGABYTES,
    damaged: begun.filter(({ damage }) => damage).length,
    cutAt,
  };
  const title = start.plan.file ?? name;
  const opening: Opening = start.optimize
    ? optimizeOpening(record, title, trials)
    : { kind: 'sweep', title, trials, report: { ...(loadReport(record) as SweepReport), journal: name } };
  return pageOf(opening, [packed(JSON.stringify(lines)), ...parts], files);
}

async function linesOfTable(
  record: SweepRecord,
  cells: TrialCells,
): Promise<{ lines: Line[]; owners: Map<Cell, Trial>; cutAt?: number }> {
  const { start } = record;
  const texts = start.rows * start.repeats + record.trials.filter(Boolean).length;
  const room = Math.max(CELL_CHARACTERS.least, Math.min(CELL_CHARACTERS.most, Math.floor(TABLE_CHARACTERS / texts)));
  let cutAt: number | undefined;
  const fitted = (text: string): string => {
    if (text.length > room) cutAt = room;
    return clip(text, room);
  };
  const lines: Line[] = [];
  const owners = new Map<Cell, Trial>();
  const leftOut = new Set(start.leftOut);
  for (const group of readGroups(record)) {
    const { row, repeat, number } = group[0] as Trial;
    const position = locateTrial(start, number).row;
    if (leftOut.has(position)) continue;
    const trials: Line['trials'] = [];
    for (const trial of group) {
      const cell = await cells.cellOf(trial);
      if (cell) owners.set(Object.assign(cell, { output: fitted(cell.output) }), trial);
      trials.push(cell);
    }
    const marks = (start.by ?? []).map((column) => `${column}:${groupOf(row, column, start.goldColumns)}`);
    if (start.optimize) marks.push(`split:${partOf(position, start.optimize)}`);
    // Shots are the same in every row, and would match every search.
    const input = fitted(readable(row.scenario?.name ?? withoutColumn(row.input, 'shots')));
    const files = listRowFiles({ input: withoutColumn(row.input, 'shots') });
    lines.push({
      row: String(row.id),
      repeat,
      input,
      gold: row.gold,
      marks,
      trials,
      ...(files.length > 0 && { files }),
    });
  }
  return { lines, owners, cutAt };
}

function partOf(position: number, { split }: Schedule): string {
  return position < split.feedback ? 'feedback' : position < split.feedback + split.selection ? 'selection' : 'test';
}

/** Packs transcripts until there is no more room, and notes in each cell where its own went. Rows with a disagreement or a fault go first. */
async function transcriptsOf(lines: Line[], render: (cell: Cell) => Promise<string | undefined>): Promise<string[]> {
  const isTelling = ({ trials }: Line): number =>
    Number(
      trials.some((cell) => cell?.error) ||
        new Set(trials.map((cell) => String(cell?.scores?.map((each) => each?.score)))).size > 1,
    );
  const cells = lines
    .toSorted((left, right) => isTelling(right) - isTelling(left))
    .flatMap(({ trials }) => trials.filter((cell) => cell !== null));

  const parts: string[][] = [];
  let [room, roomInPart] = [MAX_TRANSCRIPT_MEGABYTES * MEGABYTE, 0];
  for (const cell of cells) {
    const json = cell.status === 'dropped' ? undefined : await render(cell);
    // Once the room is nearly full, reading more trials would be for nothing.
    if (json === undefined || json.length > room) {
      if (json !== undefined && room < PART_CHARACTERS) break;
      continue;
    }
    if (roomInPart <= 0) roomInPart = parts.push([]) && PART_CHARACTERS;
    cell.trace = [parts.length, (parts.at(-1) as string[]).push(json) - 1];
    [room, roomInPart] = [room - json.length, roomInPart - json.length];
  }
  return parts.map((traces) => packed(`[${traces.join()}]`));
}
