import { createHash } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { damageError, JournalError, SimAgentError } from '../../base/errors.js';
import { fileError } from '../../base/files.js';
import { deriveSeed } from '../../base/random.js';
import { isSweep } from '../../journal/folders.js';
import { ROWS_FILE } from '../../journal/format.js';
import { locateTrial, trialNumber, trialPath } from '../../journal/grid.js';
import { readLines } from '../../journal/lines.js';
import type { Branch } from '../../journal/schemas/branch.js';
import type { SweepEvent, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { getDrawId, type Row } from './row.js';

const BATCH_CHARACTERS = 64 * 1024;

/** What it takes to find a sweep's rows. */
export type SweepPlace = { folder: string; start: SweepEvent };

/** One run of one variant on one row, for one repeat. */
export interface Trial {
  /** Its place in the sweep's journal, from 0. */
  number: number;
  variant: number;
  row: Row;
  /** From 1. */
  repeat: number;
  seed: number;
  /** Relative to the sweep's folder. */
  path: string;
  /** Only for a rerun. */
  branch?: Branch;
}

/** The folder with the rows and the trials. A rescoring lies inside it. */
export function findHome({ folder, start }: SweepPlace): string {
  return start.parent === null ? folder : join(folder, '..');
}

/** The sweep keeps its own copy of the rows, so that it needs the dataset no more. */
export async function writeRows(
  folder: string,
  rows: AsyncIterable<Row> | Row[],
): Promise<Pick<SweepEvent, 'rows' | 'rowsHash'>> {
  const hash = createHash('sha256');
  let count = 0;
  let batch = '';
  const write = (): void => {
    try {
      appendFileSync(join(folder, ROWS_FILE), batch);
    } catch (error) {
      throw fileError('write to', folder, error);
    }
    hash.update(batch);
    batch = '';
  };
  for await (const row of rows) {
    count += 1;
    batch += `${JSON.stringify(row)}\n`;
    if (batch.length > BATCH_CHARACTERS) write();
  }
  write();
  return { rows: count, rowsHash: hash.digest('hex') };
}

/** The trials in their order, in groups that have the same row, repeat and seed. */
export function* readGroups(record: SweepPlace): Generator<Trial[]> {
  let position = 0;
  for (const row of readRows(record)) yield* groupsOfRow(record.start, row, position++);
}

/** The trials with the same row and repeat as this one. */
export function findTrialGroup(record: SweepPlace, trial: number): Trial[] {
  for (const group of readGroups(record)) if (group.some(({ number }) => number === trial)) return group;
  return [];
}

/** One for each repeat. `position` counts from 0. */
export function groupsOfRow(start: SweepEvent, row: Row, position: number): Trial[][] {
  return Array.from({ length: start.repeats }, (_, before) => {
    const repeat = before + 1;
    const seed = start.why?.subjects[position]?.seed ?? deriveSeed(start.seed, `trial/${getDrawId(row)}/${repeat}`);
    return start.variants.map((_, variant) => {
      const number = trialNumber(start, { row: position, repeat: before, variant });
      return { number, variant, row, repeat, seed, path: trialPath(start, number) };
    });
  });
}

/** The ids of the first few rows that these trials belong to. */
export function readRowIds(record: SweepPlace, trials: TrialEvent[], most: number): Row['id'][] {
  return readIdsAt(record, new Set(trials.map(({ trial }) => locateTrial(record.start, trial).row)), most);
}

/** The ids of the first few rows at these positions. */
export function readIdsAt(record: SweepPlace, positions: Set<number>, most: number): Row['id'][] {
  const ids: Row['id'][] = [];
  let position = 0;
  for (const line of rowLines(record)) {
    if (positions.has(position++)) ids.push((JSON.parse(line) as Row).id);
    if (ids.length >= Math.min(most, positions.size)) break;
  }
  return ids;
}

export function* readRows(record: SweepPlace): Generator<Row> {
  for (const line of rowLines(record)) yield JSON.parse(line);
}

function* rowLines(record: SweepPlace): Generator<string> {
  for (const { text } of readLines(join(findHome(record), ROWS_FILE))) if (text.trim() !== '') yield text.trim();
}

export function checkRows(record: SweepPlace): void {
  const hash = createHash('sha256');
  let rows = 0;
  const home = findHome(record);
  if (home !== record.folder && !isSweep(home))
    throw new SimAgentError(
      `${record.folder} is a rescoring, and its rows and trials are in its sweep. Copy the whole sweep, with this folder in it.`,
    );
  const file = join(home, ROWS_FILE);
  if (!existsSync(file)) throw damageError(file, 'this file is missing');
  for (const line of rowLines(record)) hash.update(`${line}\n`) && rows++;
  if (hash.digest('hex') !== record.start.rowsHash || rows !== record.start.rows)
    throw new JournalError(`${file} was changed after the sweep began. Restore it from an intact copy.`);
}
