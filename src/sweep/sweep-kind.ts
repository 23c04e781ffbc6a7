import type { Stop } from '../base/stop.js';
import { lowestRanked, seededRank } from '../dataset/sample.js';
import { MAX_TRIALS } from '../journal/format.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { Model } from '../models/model.js';
import type { SweepReport } from '../records/report-types.js';
import type { Row } from '../records/row.js';
import type { SweepRecord } from '../records/sweep-record.js';
import { computeSweepReport } from '../records/sweep-report.js';
import { writeTables } from '../records/tables.js';
import type { ScoringSetup } from '../scoring/score-trial.js';
import { checkedRows } from '../study/checked-rows.js';
import type { Study } from '../study/study.js';
import type { Stages, TaskSetup } from './stages.js';
import { planStages } from './stages.js';

/** What the report of any kind of sweep has. */
export type SweepOutcome = Pick<SweepReport, 'status' | 'error' | 'digest' | 'journal'>;

/** A source of trials, and what is made of their scores. All kinds share one life cycle, one engine and one record. */
export interface SweepKind<Report extends SweepOutcome> {
  /** The start of its folder's name. */
  prefix: string;
  /** Checks what it needs of a study, before any call. */
  strategy(study: Study): SweepStrategy;
  report(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): Report;
}

/** One kind's way through one study. */
export interface SweepStrategy {
  /** Those that it calls outside the trials and their scoring. */
  models: Model[];
  /** The rows in the order in which they are recorded. */
  rows(seed: number, limitRows?: number): Promise<AsyncIterable<Row> | Row[]>;
  /** Completes the first event, once the rows are written. */
  opening?(record: SweepRecord): SweepEvent;
  stages(record: SweepRecord, tasks: TaskSetup, outside: Pick<ScoringSetup, 'journal' | 'services'>): Stages;
  /** Writes the files that show the result. */
  writeViews(record: SweepRecord, report: SweepOutcome): Promise<void>;
}

/** Every variant on every row, or as many of those as a race needs. */
export const GRID: SweepKind<SweepReport> = {
  prefix: 'sweep',
  report: computeSweepReport,
  strategy: (study) => ({
    models: [],
    async rows(seed, limitRows) {
      const rows = checkedRows(study, seed, limitRows);
      if (!study.analysis.race) return rows;
      // A file may have all its easy rows first.
      return (await lowestRanked(rows, MAX_TRIALS, ({ id }) => seededRank(seed, 'race', id))).map(({ item }) => item);
    },
    stages: planStages,
    writeViews: writeTables,
  }),
};
