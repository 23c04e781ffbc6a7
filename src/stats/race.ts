import { listRepeats } from '../journal/grid.js';
import type { RaceState, SweepEvent, TrialEvent } from '../journal/schemas/sweep-events.js';
import { findScore, isGap, isLasting, listEntries } from '../journal/trial-scores.js';
import type { Interval } from './statistics.js';
import { mean } from './statistics.js';

/** A sweep's trials, by their numbers. */
type RaceScores = { start: SweepEvent; trials: (TrialEvent | undefined)[] };

const BATCH_ROWS = 20;
const STAKES = [0.05, 0.1, 0.2, 0.4, 0.7];
/** The most often that the best variant may be dropped. */
const RISK = 0.05;

/**
 * Drops the variants that have clearly lost. For each pair, it bets a share of its wealth on one beating the other in
 * every row. By Ville's inequality, a bet on one that is no better seldom grows much, however often one looks.
 * It goes by the recorded scores alone, so neither jobs, a resume nor a queue changes it.
 */
export class Race implements RaceState {
  readonly dropped: RaceState['dropped'] = [];
  rows = 0;
  alive: number[];
  /** Why it cannot go on, whatever is run. */
  problem: string | undefined;
  private readonly logWealth: Float64Array;
  private readonly count: number;

  constructor(private readonly record: RaceScores) {
    this.alive = record.start.variants.map((_, place) => place);
    this.count = this.alive.length;
    this.logWealth = new Float64Array(this.count ** 2 * STAKES.length);
  }

  get isOver(): boolean {
    return this.alive.length === 1 || this.batchRows === 0;
  }

  get batchRows(): number {
    return Math.min(BATCH_ROWS, this.record.start.rows - this.rows);
  }

  /** Takes the next batch, unless a score of it is still to come. */
  advance(): boolean {
    const batch = Array.from({ length: this.batchRows }, (_, at) =>
      this.alive.map((variant) => this.findRange(this.rows + at, variant)),
    );
    if (batch.flat(2).some(Number.isNaN)) return false;
    for (const scores of batch) this.bet(scores);
    this.rows += batch.length;
    const nameAt = (place: number): string => this.record.start.variants[place]?.name ?? '';
    const losers = this.alive.flatMap((variant) => {
      const most = Math.max(...this.alive.map((other) => this.wealth(other, variant)));
      if (most < (this.count - 1) / RISK) return [];
      // A tie goes by name, so that the order of the variants plays no part.
      const [by] = this.alive
        .filter((other) => this.wealth(other, variant) === most)
        .sort((left, right) => (nameAt(left) < nameAt(right) ? -1 : 1));
      return { variant, rows: this.rows, by: by as number };
    });
    this.dropped.push(...losers);
    this.alive = this.alive.filter((place) => !losers.some(({ variant }) => variant === place));
    return true;
  }

  /** The least and the greatest mean of a row's repeats. They differ if a score is missing for good. */
  private findRange(row: number, variant: number): Interval {
    const { start, trials } = this.record;
    const at = start.scorers.findIndex(({ name }) => name === start.race?.scorer);
    const own = listRepeats(start, row, variant).map((trial) => trials[trial]);
    const outside = own.map((trial) => findScore(trial, at)?.score ?? 0).find((score) => score < 0 || score > 1);
    if (outside !== undefined) {
      this.problem = `A race needs scores from 0 to 1, and ${start.race?.scorer} gave ${outside}. Put it on that scale, and fork the sweep.`;
      return [Number.NaN, Number.NaN];
    }
    const entries = own.map((trial) => listEntries(trial)?.[at]);
    const fillWith = (filler: number): number =>
      mean(
        entries.map((entry) =>
          entry && !isGap(entry) ? entry.score : entry && isLasting(entry) ? filler : Number.NaN,
        ),
      );
    return [fillWith(0), fillWith(1)];
  }

  /** A missing score counts against each bet, so it never drops a variant. */
  private bet(scores: Interval[]): void {
    for (const [i, winner] of this.alive.entries()) {
      for (const [j, loser] of this.alive.entries()) {
        const lead = (scores[i] as Interval)[0] - (scores[j] as Interval)[1];
        if (lead === 0 || i === j) continue;
        const first = this.indexOf(winner, loser);
        for (const [at, stake] of STAKES.entries())
          this.logWealth[first + at] = (this.logWealth[first + at] as number) + Math.log1p(stake * lead);
      }
    }
  }

  private wealth(winner: number, loser: number): number {
    const first = this.indexOf(winner, loser);
    return mean(STAKES.map((_, at) => Math.exp(this.logWealth[first + at] as number)));
  }

  private indexOf(winner: number, loser: number): number {
    return (winner * this.count + loser) * STAKES.length;
  }
}

/** Takes a race as far as these scores go. */
export function followRace(record: RaceScores): Race {
  const race = new Race(record);
  while (!race.isOver && race.advance());
  return race;
}
