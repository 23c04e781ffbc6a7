import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { MEGABYTE } from '../base/files.js';
import { clip } from '../base/text.js';
import { EVENTS_FILE } from '../journal/format.js';
import type { Schedule } from '../journal/sweep-events.js';
import { withoutColumn } from '../records/columns.js';
import { groupOf } from '../records/row.js';
import type { SweepRecord, Trial } from '../records/sweep-record.js';
import { findHome, readGroups, readSweep } from '../records/sweep-record.js';
import { readTrace } from '../report/read-trace.js';
import { recordCompiler } from '../runs/replay.js';
import { recordedReport } from '../sweep/replay-sweep.js';
import { GRID } from '../sweep/sweep-kind.js';
import { packed, pageOf } from './html.js';
import { Judging } from './judging.js';
import { optimizeOpening } from './optimize-opening.js';
import type { Calls, Cell, Line, Opening, TrialsSummary } from './page-data.js';
import { readable } from './readable.js';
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
  const { start } = record;
  const home = resolve(findHome(record));
  const name = basename(home);
  const cells = new TrialCells(record, name);
  const { lines, numbers, cutAt } = await linesOfTable(record, cells);
  const parts = await transcriptsOf(lines, dirname(home), (cell) => judging.of(numbers.get(cell) as number));
  const begun = [...numbers.keys()].filter(({ status }) => status !== 'dropped');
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
    unreported: cells.unreported,
  };
  const title = start.plan.file ?? name;
  const opening: Opening = start.optimize
    ? optimizeOpening(record, title, trials)
    : { kind: 'sweep', title, trials, report: { ...recordedReport(record, GRID), journal: name } };
  return pageOf(opening, [packed(JSON.stringify(lines)), ...parts]);
}

async function linesOfTable(
  record: SweepRecord,
  cells: TrialCells,
): Promise<{ lines: Line[]; numbers: Map<Cell, number>; cutAt?: number }> {
  const { start } = record;
  const texts = start.rows * start.repeats + record.trials.filter(Boolean).length;
  const room = Math.max(CELL_CHARACTERS.least, Math.min(CELL_CHARACTERS.most, Math.floor(TABLE_CHARACTERS / texts)));
  let cutAt: number | undefined;
  const fitted = (text: string): string => {
    if (text.length > room) cutAt = room;
    return clip(text, room);
  };
  const lines: Line[] = [];
  const numbers = new Map<Cell, number>();
  for (const group of readGroups(record)) {
    const trials: Line['trials'] = [];
    for (const trial of group) {
      const cell = await cells.cellOf(trial);
      if (cell) numbers.set(Object.assign(cell, { output: fitted(cell.output) }), trial.number);
      trials.push(cell);
    }
    const { row, repeat } = group[0] as Trial;
    const marks = (start.by ?? []).map((column) => `${column}:${groupOf(row, column, start.goldColumns)}`);
    if (start.optimize) marks.push(`split:${partOf(Math.floor(lines.length / start.repeats), start.optimize)}`);
    // Shots are the same in every row, and would match every search.
    const input = fitted(readable(row.scenario?.name ?? withoutColumn(row.input, 'shots')));
    lines.push({ row: String(row.id), repeat, input, gold: row.gold, marks, trials });
  }
  return { lines, numbers, cutAt };
}

function partOf(position: number, { split }: Schedule): string {
  return position < split.feedback ? 'feedback' : position < split.feedback + split.selection ? 'selection' : 'test';
}

/** Packs transcripts until there is no more room, and notes in each cell where its own went. Rows with a disagreement or a fault go first. */
async function transcriptsOf(lines: Line[], journalDir: string, judgingOf: (cell: Cell) => Calls): Promise<string[]> {
  const isTelling = ({ trials }: Line): number =>
    Number(
      trials.some((cell) => cell?.error) ||
        new Set(trials.map((cell) => String(cell?.scores?.map(({ score }) => score)))).size > 1,
    );
  const cells = lines
    .toSorted((left, right) => isTelling(right) - isTelling(left))
    .flatMap(({ trials }) => trials.filter((cell) => cell !== null));
  const planOf = recordCompiler();
  const parts: string[][] = [];
  let [room, roomInPart] = [MAX_TRANSCRIPT_MEGABYTES * MEGABYTE, 0];
  for (const cell of cells) {
    const journal = join(journalDir, cell.journal);
    // A trace is about the size of its journal, so one that cannot fit is never read.
    if (cell.status === 'dropped' || (cell.damage && !cell.output) || statSync(join(journal, EVENTS_FILE)).size > room)
      continue;
    const json = `{"trace":${shownOf(await readTrace(journal, planOf))},"judging":${JSON.stringify(judgingOf(cell))}}`;
    if (json.length > room) continue;
    if (roomInPart <= 0) roomInPart = parts.push([]) && PART_CHARACTERS;
    cell.trace = [parts.length, (parts.at(-1) as string[]).push(json) - 1];
    [room, roomInPart] = [room - json.length, roomInPart - json.length];
  }
  return parts.map((traces) => packed(`[${traces.join()}]`));
}
