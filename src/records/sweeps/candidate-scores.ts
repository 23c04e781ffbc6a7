import { listRepeats } from '../../journal/grid.js';
import type { Schedule, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { findScore, isGap, isLasting, listEntries } from '../../journal/trial-scores.js';
import { mean } from '../../stats/statistics.js';
import { findBest } from './sweep-digest.js';
import type { SweepRecord } from './sweep-record.js';

/** An optimisation's trials by candidate and row. Candidates go by their places, and rows by their positions. */
export class CandidateScores {
  protected readonly schedule: Schedule;
  private readonly scorer: number;

  constructor(protected readonly record: SweepRecord) {
    this.schedule = record.start.optimize as Schedule;
    this.scorer = record.start.scorers.findIndex(({ name }) => name === this.schedule.scorer);
  }

  rowsOf(part: keyof Schedule['split']): number[] {
    const { split } = this.schedule;
    const first = { feedback: 0, selection: split.feedback, test: split.feedback + split.selection }[part];
    return Array.from({ length: split[part] }, (_, at) => first + at);
  }

  trialsOf(candidate: number, rows: number[]): (TrialEvent | undefined)[] {
    const { start, trials } = this.record;
    return rows.flatMap((row) => listRepeats(start, row, candidate).map((trial) => trials[trial]));
  }

  /** Its mean over the repeats of a row, or nothing if it has not run that. */
  scoreOf(candidate: number, row: number): number | undefined {
    const score = mean(
      this.trialsOf(candidate, [row]).map((trial) => findScore(trial, this.scorer)?.score ?? Number.NaN),
    );
    return Number.isNaN(score) ? undefined : score;
  }

  /** Whether a trial has the score that the search goes by, and a resume could add nothing to it. */
  readonly isSettled = (trial: TrialEvent | undefined): boolean =>
    findScore(trial, this.scorer) !== undefined && (listEntries(trial) ?? []).filter(isGap).every(isLasting);

  /** Whether the winner is chosen, and it and the baseline have run every test row. */
  get isComplete(): boolean {
    const trials = [0, findBest(this.record)].flatMap((candidate) => this.trialsOf(candidate, this.rowsOf('test')));
    return this.record.choices.at(-1)?.what === 'winner' && trials.every(this.isSettled);
  }
}
