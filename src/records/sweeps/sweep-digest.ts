// What goes into these digests is part of the journal format.

import { createHash } from 'node:crypto';
import { canonicalJson } from '../../base/json.js';
import { trialCount } from '../../journal/grid.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { isGap, listEntries } from '../../journal/trial-scores.js';
import type { SweepRecord } from './sweep-record.js';

/** `best` counts only in an optimisation. */
export function computeSweepDigest(record: SweepRecord, best = findBest(record)): string {
  return record.start.optimize ? digestOptimisation(record, best) : digestGrid(record);
}

/** An optimisation's best candidate so far. */
export function findBest({ choices }: SweepRecord): number {
  return choices.findLast(({ what }) => what === 'best' || what === 'winner')?.candidates[0] ?? 0;
}

export function scoresText(trial: TrialEvent): string {
  const scores = listEntries(trial)?.map((entry) => {
    const games = entry.games ? [canonicalJson(entry.games)] : [];
    if (isGap(entry)) return games[0] ?? null;
    if (entry.class !== undefined) return entry.class;
    return [entry.score, ...(entry.steps ?? []), ...(entry.pool ? [canonicalJson(entry.pool)] : []), ...games];
  });
  return JSON.stringify(scores ?? null);
}

/** Covers the rows with their gold, the variants, any labels, and each trial's digest and scores, in the trials' own order. */
function digestGrid({ start, trials }: SweepRecord): string {
  const { rowsHash, repeats, variants, scorers } = start;
  const hash = createHash('sha256').update(
    JSON.stringify([
      rowsHash,
      repeats,
      variants.map(({ name, oracles }) => [name, oracles]),
      scorers.map(({ name, labelLines }) => (labelLines?.length ? [name, canonicalJson(labelLines)] : name)),
    ]),
  );
  for (let number = 0; number < trialCount(start); number++) {
    const trial = trials[number];
    hash.update(`\n${trial && listEntries(trial) ? `${trial.digest} ${scoresText(trial)}` : 'unfinished'}`);
  }
  return hash.digest('hex');
}

function digestOptimisation({ start, candidates, trials }: SweepRecord, best: number): string {
  const hash = createHash('sha256').update(JSON.stringify([start.rowsHash, start.repeats, best]));
  for (const { place, parent, change, edit, rejected } of candidates.filter((event) => event !== undefined))
    hash.update(`\n${canonicalJson([place, parent, change, edit, rejected])}`);
  for (const trial of trials)
    if (trial && listEntries(trial)) hash.update(`\n${trial.trial} ${trial.digest} ${scoresText(trial)}`);
  return hash.digest('hex');
}
