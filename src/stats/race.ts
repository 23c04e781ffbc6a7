import { listRepeats } from '../journal/grid.js';
import type { RaceState, SweepEvent, TrialEvent } from '../journal/sweep-events.js';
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

  /** Takes the next batch, unless a score of it is missing. */
  advance(): boolean {
    const batch = Array.from({ length: this.batchRows }, (_, at) =>
      this.alive.map((variant) => this.scoreOf(this.rows + at, variant)),
    );
    if (batch.flat().some(Number.isNaN)) return false;
    for (const scores of batch) this.bet(scores);
    this.rows += batch.length;
    const losers = this.alive.flatMap((variant) => {
      const wealths = this.alive.map((other) => this.wealth(other, variant));
      const most = Math.max(...wealths);
      return most >= (this.count - 1) / RISK
        ? { variant, rows: this.rows, by: this.alive[wealths.indexOf(most)] as number }
        : [];
    });
    this.dropped.push(...losers);
    this.alive = this.alive.filter((place) => !losers.some(({ variant }) => variant === place));
    return true;
  }

  private scoreOf(row: number, variant: number): number {
    const { start, trials } = this.record;
    const at = start.scorers.findIndex(({ name }) => name === start.race?.scorer);
    const scores = listRepeats(start, row, variant).map((trial) => trials[trial]?.scores?.[at]?.score ?? Number.NaN);
    const outside = scores.find((score) => score < 0 || score > 1);
    if (outside === undefined) return mean(scores);
    this.problem = `A race needs scores from 0 to 1, and ${start.race?.scorer} gave ${outside}. Put it on that scale, and fork the sweep.`;
    return Number.NaN;
  }

  private bet(scores: number[]): void {
    for (const [i, winner] of this.alive.entries()) {
      for (const [j, loser] of this.alive.entries()) {
        const lead = (scores[i] as number) - (scores[j] as number);
        if (lead === 0) continue;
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
