import { createHash } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { JournalError, SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { isObject, jsonOrText } from '../base/json.js';
import { deriveSeed } from '../base/random.js';
import type { EndEvent, JournalEvent } from '../journal/events.js';
import type { Tail } from '../journal/format.js';
import { EVENTS_FILE } from '../journal/format.js';
import { readLines } from '../journal/lines.js';
import { readEvents } from '../journal/reader.js';
import type { CandidateEvent, QueueEvent, SweepEvent, TrialEvent } from '../journal/sweep-events.js';
import type { Row } from './row.js';

const ROWS_FILE = 'rows.jsonl';
const BATCH_CHARACTERS = 64 * 1024;

/** A sweep's own journal. The trials' journals stay on disk. */
export interface SweepRecord {
  folder: string;
  start: SweepEvent;
  /** The latest of each, by its number. */
  trials: (TrialEvent | undefined)[];
  /** In an optimisation, by their places among the variants. */
  candidates?: (CandidateEvent | undefined)[];
  end?: EndEvent;
}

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
}

/** A sweep's journal, with what a resume needs besides. */
export interface StoredSweep extends SweepRecord {
  tail: Tail;
  /** As the last resume left it. */
  maxCostUsd: number;
  /** The digest of each model that has one. */
  digests: Map<string, string>;
  queue: QueueEvent | undefined;
}

export function readSweep(folder: string, visit?: (event: JournalEvent) => void): StoredSweep {
  let queue: QueueEvent | undefined;
  let raisedCostUsd: number | undefined;
  const digests = new Map<string, string>();
  let start: SweepEvent | undefined;
  let end: EndEvent | undefined;
  const trials: SweepRecord['trials'] = [];
  const candidates: CandidateEvent[] = [];
  const tail = readEvents(folder, (event) => {
    if (event.type === 'start')
      throw new SimAgentError(`${folder} is a run, not a sweep. Name a sweep's folder, or use "sim-agent show".`);
    if (event.type === 'sweep') start = event;
    else if (event.type === 'trial') trials[event.trial] = event;
    else if (event.type === 'candidate') candidates[event.place] = event;
    else if (event.type === 'end') end = event;
    else if (event.type === 'queue') queue = event;
    else if (event.type === 'model') digests.set(event.model, event.digest);
    else if (event.type === 'resume') {
      end = undefined;
      raisedCostUsd = event.raisedLimits.max_cost_usd ?? raisedCostUsd;
      forgetLiveCalls({ trials, candidates });
    }
    visit?.(event);
  });
  const maxCostUsd = raisedCostUsd ?? (start as SweepEvent).maxCostUsd;
  const record = { folder, start: start as SweepEvent, trials, candidates, end, tail, maxCostUsd, digests, queue };
  const hash = createHash('sha256');
  let rows = 0;
  for (const line of rowLines(record)) hash.update(`${line}\n`) && rows++;
  if (hash.digest('hex') === record.start.rowsHash && rows === record.start.rows) return record;
  throw new JournalError(
    `${join(findHome(record), ROWS_FILE)} was changed after the sweep began. Restore it from an intact copy.`,
  );
}

/** A report counts as live only what the process that makes it has sent. */
export function forgetLiveCalls({ trials, candidates = [] }: Pick<SweepRecord, 'trials' | 'candidates'>): void {
  for (const candidate of candidates) if (candidate) candidate.proposing.liveCalls = 0;
  trials.forEach((trial) => {
    if (trial) [trial.usage.liveCalls, trial.scoring.liveCalls] = [0, 0];
  });
}

/** The folder with the rows and the trials. A rescoring lies inside it. */
export function findHome({ folder, start }: SweepRecord): string {
  return start.parent === null ? folder : dirname(folder);
}

export function trialCount({ rows, repeats, variants }: SweepEvent): number {
  return rows * repeats * variants.length;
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
export function* readGroups(record: SweepRecord): Generator<Trial[]> {
  let position = 0;
  for (const row of readRows(record)) yield* groupsOfRow(record.start, row, position++);
}

/** One for each repeat. `position` counts from 0. */
export function groupsOfRow({ seed: sweepSeed, repeats, variants }: SweepEvent, row: Row, position: number): Trial[][] {
  return Array.from({ length: repeats }, (_, before) => {
    const repeat = before + 1;
    const seed = deriveSeed(sweepSeed, `trial/${row.id}/${repeat}`);
    const first = (position * repeats + before) * variants.length;
    return variants.map(({ folder }, variant) => ({
      number: first + variant,
      variant,
      row,
      repeat,
      seed,
      path: `trials/${folder}/${position + 1}-${repeat}`,
    }));
  });
}

/** The ids of the first few rows that these trials belong to. */
export function readRowIds(record: SweepRecord, trials: TrialEvent[], most: number): Row['id'][] {
  const { repeats, variants } = record.start;
  const positions = new Set(trials.map(({ trial }) => Math.floor(trial / (repeats * variants.length))));
  const ids: Row['id'][] = [];
  let position = 0;
  for (const line of rowLines(record)) {
    if (positions.has(position++)) ids.push((JSON.parse(line) as Row).id);
    if (ids.length >= Math.min(most, positions.size)) break;
  }
  return ids;
}

export function* readRows(record: SweepRecord): Generator<Row> {
  for (const line of rowLines(record)) yield JSON.parse(line);
}

function* rowLines(record: SweepRecord): Generator<string> {
  for (const { text } of readLines(join(findHome(record), ROWS_FILE))) if (text.trim() !== '') yield text.trim();
}

export function refuseOptimisation({ folder, start }: SweepRecord): void {
  if (start.optimize)
    throw new SimAgentError(
      `${folder} is an optimisation, and this takes a sweep. For one of its test rows, run "sim-agent sweep ${join(folder, 'test.sexpr')}".`,
    );
}

/** Reads only the first event. */
export function startOfSweep(folder: string): SweepEvent | undefined {
  for (const { text, whole } of readLines(join(folder, EVENTS_FILE))) {
    const event = whole ? jsonOrText(text) : null;
    return isObject(event) && event.type === 'sweep' ? (event as unknown as SweepEvent) : undefined;
  }
  return undefined;
}
