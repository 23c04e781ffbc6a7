import type { Scenario } from '../journal/events.js';
import { type Row, scorerInputOf } from '../records/rows/row.js';
import { readRows, type SweepPlace } from '../records/rows/sweep-rows.js';
import type { Scorers } from '../scoring/score-trial.js';
import type { Scorer } from '../scoring/scorer.js';
import type { Study } from './study.js';

/** What a study's bound needs to know of its rows. */
export class RowTally {
  readonly scenarios: Scenario[] = [];
  private readonly calls = new Map<Scorer, number>();

  /** `rows` counts those that are not looked at. */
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

/** Reads a sweep's rows only if its bound depends on what they hold. */
export function tallyRecordedRows({ dataset, scorers }: Study, record: SweepPlace): RowTally {
  if (!dataset.isScenarios && !scorers.list.some(({ method }) => method.rowNeeds))
    return new RowTally(scorers, record.start.rows);
  const tally = new RowTally(scorers);
  for (const row of readRows(record)) tally.add(row);
  return tally;
}
