// What a trial's own journal says of each sample of its pool.

import { isObject, type Json } from '../../base/json.js';
import { Key } from '../../journal/key.js';
import type { RunRecord } from '../../journal/record.js';
import { type RecordedBallots, recordedBallots } from '../../journal/schemas/ballots.js';
import type { SampleCosts, Sampling } from '../../journal/schemas/sweep-events.js';
import { Spending } from '../../journal/spending.js';
import { findOutputEvent } from './outputs.js';

/** Null is an abstention. `answer` is what the vote would output if this were the first of its group, and that won. */
export type CastBallot = { group: number; answer: Json } | null;

/** `other` is how a vote of only the first ballots reads them, for each of `sizes`. */
export type CastBallots = { ballots: CastBallot[]; other?: { sizes: number[]; ballots: CastBallot[] } };

export type PoolSamples = CastBallots & { costs: SampleCosts };

/** Nothing, unless the vote has counted one ballot for each sample. */
export function readPoolSamples(record: RunRecord, { vote, samples }: Sampling): PoolSamples | undefined {
  const event = findOutputEvent(record, `${vote}/1`);
  const { data } = recordedBallots.safeParse(event?.view);
  const tally = isObject(event?.details) ? event.details.tally : undefined;
  if (data?.ballots.length !== samples || !Array.isArray(tally)) return undefined;
  const spell = (ballots: RecordedBallots['ballots']): CastBallot[] =>
    ballots.map((ballot) => {
      const count = ballot && tally[ballot.group];
      return (
        ballot && { group: ballot.group, answer: ballot.answer ?? (isObject(count) ? (count.answer ?? null) : null) }
      );
    });
  const { ballots, other } = data;
  return {
    ballots: spell(ballots),
    ...(other && { other: { sizes: other.sizes, ballots: spell(other.ballots) } }),
    costs: computeSampleCosts(record, samples),
  };
}

/** Of the replies alone. A try that gave none is an accident of this run, and would not recur in another. */
function computeSampleCosts({ effects }: RunRecord, samples: number): SampleCosts {
  const spent = Array.from({ length: samples }, () => new Spending());
  for (const event of effects.values())
    if (event.type === 'outcome' && event.usage)
      spent[Key.parse(event.key).outerSample ?? -1]?.addCharge(event.usage, 1);
  return {
    calls: spent.map(({ calls }) => calls),
    costUsd: spent.map(({ costUsd }) => costUsd),
    tokens: spent.map(({ tokens }) => tokens),
  };
}
