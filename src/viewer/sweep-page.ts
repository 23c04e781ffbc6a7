import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { MEGABYTE } from '../base/files.js';
import { asText, isObject } from '../base/json.js';
import { clip } from '../base/text.js';
import { recordedReport } from '../experiment/replay-sweep.js';
import { GRID } from '../experiment/sweep-kind.js';
import type { Trial } from '../experiment/sweep-record.js';
import { groupsOf, homeOf, readSweep } from '../experiment/sweep-record.js';
import { outputOf } from '../experiment/tables.js';
import { isJournal } from '../journal/folders.js';
import { EVENTS_FILE } from '../journal/format.js';
import { readTrace } from '../report/read-trace.js';
import { recordCompiler } from '../runs/replay.js';
import { packed, pageOf } from './html.js';
import type { Line } from './page-data.js';
import { shownOf } from './run-page.js';

const MAX_TRANSCRIPT_MEGABYTES = 32;
const PART_CHARACTERS = 512 * 1024;
/** The table shows the start of an input and of an output. A transcript has them whole. */
const CELL_CHARACTERS = 200;

export async function sweepPage(folder: string): Promise<string> {
  const record = readSweep(folder);
  const home = homeOf(record);
  const name = basename(resolve(home));
  const lines: Line[] = [];
  for (const group of groupsOf(record)) {
    const trials: Line['trials'] = [];
    for (const { number, path } of group) {
      const { status, scores } = record.trials[number] ?? {};
      const output = status ? clip(asText(await outputOf(join(home, path))), CELL_CHARACTERS) : '';
      trials.push(
        status
          ? { status, scores: scores?.map(({ score }) => score) ?? null, output, journal: `${name}/${path}` }
          : null,
      );
    }
    const { row, repeat } = group[0] as Trial;
    const input = isObject(row.input)
      ? Object.values(row.input).map(asText).join(' · ')
      : asText(row.scenario?.name ?? row.input);
    lines.push({ row: String(row.id), repeat, input: clip(input, CELL_CHARACTERS), gold: row.gold, trials });
  }
  const parts = await transcriptsOf(lines, dirname(resolve(home)));
  const leftOut = lines.flatMap(({ trials }) => trials).filter((cell) => cell && !cell.trace).length;
  const report = { ...recordedReport(record, GRID), journal: name };
  const opening = { title: record.start.plan.file ?? name, report, leftOut, maxMegabytes: MAX_TRANSCRIPT_MEGABYTES };
  return pageOf({ kind: 'sweep', ...opening }, [packed(JSON.stringify(lines)), ...parts]);
}

/** Packs traces until there is no more room, and notes in each cell where its own went. Rows with a disagreement go first. */
async function transcriptsOf(lines: Line[], journalDir: string): Promise<string[]> {
  const isDisputed = ({ trials }: Line): number => Number(new Set(trials.map((cell) => String(cell?.scores))).size > 1);
  const cells = lines
    .toSorted((left, right) => isDisputed(right) - isDisputed(left))
    .flatMap(({ trials }) => trials.filter((cell) => cell !== null));
  const planOf = recordCompiler();
  const parts: string[][] = [];
  let [room, roomInPart] = [MAX_TRANSCRIPT_MEGABYTES * MEGABYTE, 0];
  for (const cell of cells) {
    const journal = join(journalDir, cell.journal);
    // A trace is about the size of its journal, so one that cannot fit is never read.
    if (!isJournal(journal) || statSync(join(journal, EVENTS_FILE)).size > room) continue;
    const json = shownOf(await readTrace(journal, planOf));
    if (json.length > room) continue;
    if (roomInPart <= 0) roomInPart = parts.push([]) && PART_CHARACTERS;
    cell.trace = [parts.length, (parts.at(-1) as string[]).push(json) - 1];
    [room, roomInPart] = [room - json.length, roomInPart - json.length];
  }
  return parts.map((traces) => packed(`[${traces.join()}]`));
}
