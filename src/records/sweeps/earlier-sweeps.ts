// Before format 3, a sweep's report was only in `report.json`, and what a race or a search decided was nowhere.

import { join } from 'node:path';
import { isObject, type Json, jsonOrText } from '../../base/json.js';
import type { EndEvent } from '../../journal/events.js';
import { REPORT_FILE, RESULT_FILE, TABLE_FILES } from '../../journal/format.js';
import { listRepeats, trialPath } from '../../journal/grid.js';
import { readLines } from '../../journal/lines.js';
import { race } from '../../journal/schemas/report-shapes.js';
import type { RaceState } from '../../journal/schemas/sweep-events.js';
import { Spending } from '../../journal/spending.js';
import { followRace } from '../../stats/race.js';
import { isPlainFileInside, readRecordJson } from '../record-files.js';
import { findHome } from '../rows/sweep-rows.js';
import { computeSweepDigest } from './sweep-digest.js';
import type { SweepRecord } from './sweep-record.js';

/** Gives such a record what today's would have. Says whether its figures cover the trials that were under way. */
export function upgradeSweep(record: SweepRecord): boolean {
  const { start, end, trials, candidates } = record;
  if (start.parent !== null || start.format < 3) record.readTabledOutput = makeTableReader(record);
  if (start.format >= 3) return true;

  if (start.format === 1) recallInvalidReplies(record);
  if (start.race && !start.race.result) record.drops.push(...(readStoredDrops(record) ?? followRace(record).dropped));
  if (!end) return true;
  if (start.optimize) recoverBest(record, end);
  // A resume journalled a judge's replies once more, so only these totals count each once.
  record.spending = new Spending();
  for (const usage of [
    ...trials.map((trial) => trial?.scoring),
    ...candidates.map((candidate) => candidate?.proposing),
  ])
    if (usage) record.spending.addUsage(usage);
  return false;
}

/** An earlier rescoring's tables show unfinished trials too, which their sweep may have gone on with since. */
export function hasLastingTables({ start, trials }: SweepRecord): boolean {
  return start.format >= 3 || start.parent === null || trials.every((trial) => trial?.scores !== null);
}

/** Says whether a column of today's tables belongs in those of this sweep. Earlier ones may lack the later columns. */
export function makeColumnTest({ folder, start }: SweepRecord): (name: string) => boolean {
  if (start.format >= 3) return () => true;
  const heads = Object.values(TABLE_FILES).map((name) => {
    const [first] = isPlainFileInside(folder, name) ? readLines(join(folder, name)) : [];
    return first?.text ?? '';
  });
  const isInHead = (name: string): boolean =>
    heads.some((head) => head.includes(`,${JSON.stringify(name)}:`) || head.trimEnd().split(',').includes(name));
  return (name) => !/^(gold$|answer\.|reason\.|input\.|steps\.)/.test(name) || isInHead(name);
}

/** Format 1 has this count only in each trial's own result. */
function recallInvalidReplies(record: SweepRecord): void {
  record.trials.forEach((event, trial) => {
    const result = readRecordJson(join(findHome(record), trialPath(record.start, trial)), RESULT_FILE);
    const count = isObject(result) && isObject(result.usage) ? result.usage.invalidReplies : undefined;
    if (event && typeof count === 'number') event.invalidReplies ??= count;
  });
}

/** Nothing, unless each dropped variant ran just the rows that the report says. */
function readStoredDrops(record: SweepRecord): RaceState['dropped'] | undefined {
  const { start, trials } = record;
  const report = record.end && readRecordJson(record.folder, REPORT_FILE);
  const placeOf = (name: string): number => start.variants.findIndex((variant) => variant.name === name);
  const drops = race
    .safeParse(isObject(report) && report.race)
    .data?.dropped.map(({ variant, rows, by }) => ({ variant: placeOf(variant), rows, by: placeOf(by) }));
  const hasRun = (variant: number, row: number): boolean =>
    listRepeats(start, row, variant).some((trial) => trials[trial]);
  const isSound = drops?.every(
    ({ variant, rows, by }) => variant >= 0 && by >= 0 && hasRun(variant, rows - 1) && !hasRun(variant, rows),
  );
  return isSound ? drops : undefined;
}

/** The digest covers the best candidate, so that is the one which gives it. */
function recoverBest(record: SweepRecord, end: EndEvent): void {
  const best = record.start.variants.findIndex((_, place) => computeSweepDigest(record, place) === end.digest);
  const what = end.status === 'completed' ? 'winner' : 'best';
  if (best > 0 || (best === 0 && what === 'winner'))
    record.choices.push({ type: 'choice', generation: 0, what, candidates: [best] });
}

function makeTableReader(record: SweepRecord): (trial: number) => Json | undefined {
  const home = findHome(record);
  let outputs: Map<Json | undefined, Json | undefined> | undefined;
  return (trial) => {
    const lines =
      outputs || !isPlainFileInside(home, TABLE_FILES.jsonl) ? [] : readLines(join(home, TABLE_FILES.jsonl));
    outputs ??= new Map(
      Array.from(lines, ({ text }) => jsonOrText(text))
        .filter(isObject)
        .map(({ journal, output }) => [journal, output]),
    );
    return outputs.get(trialPath(record.start, trial));
  };
}
