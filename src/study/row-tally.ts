import type { Scenario } from '../journal/events.js';
import { type Row, scorerInputOf } from '../records/row.js';
import type { Scorers } from '../scoring/score-trial.js';
import type { Scorer } from '../scoring/scorer.js';

/** What a study's bound needs to know of its rows. */
export class RowTally {
  readonly scenarios: Scenario[] = [];
  private readonly calls = new Map<Scorer, number>();

  /** `rows` counts those that cannot be looked at. */
  constructor(
    private readonly scorers: Scorers,
    public rows = 0,
  ) {}

  add(row: Row): void {
    this.rows += 1;
    if (row.scenario) this.scenarios.push(row.scenario);
    for (const scorer of this.scorers.list) {
      const calls = scorer.method.rowNeeds?.countCalls(scorerInputOf(row, []));
      if (calls !== undefined) this.calls.set(scorer, (this.calls.get(scorer) ?? 0) + calls);
    }
  }

  /** The most that a scorer takes for one output, in the mean over the rows. */
  countCalls(scorer: Scorer): number {
    const calls = this.calls.get(scorer);
    return calls === undefined ? scorer.method.calls : calls / this.rows;
  }
}
