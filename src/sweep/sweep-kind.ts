import { describeDifference, findDifference } from '../base/difference.js';
import { DivergenceError } from '../base/errors.js';
import { seededRank } from '../base/random.js';
import type { Stop } from '../base/stop.js';
import { lowestRanked } from '../dataset/sample.js';
import { MAX_TRIALS } from '../journal/format.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import type { ViewFile } from '../journal/views/transcripts.js';
import type { Model } from '../models/model.js';
import type { SweepOutcome, SweepReport } from '../records/reports/report-types.js';
import { computeSweepReport } from '../records/reports/sweep-report.js';
import { getDrawId, type Row } from '../records/rows/row.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { ScoringSetup } from '../scoring/score-trial.js';
import { followRace } from '../stats/race.js';
import type { RowChoice } from '../study/checked-rows.js';
import { checkedRows } from '../study/checked-rows.js';
import type { Study } from '../study/study.js';
import type { Stages, TaskSetup } from './engine/stages.js';
import { planStages } from './engine/stages.js';

/** A source of trials, and what is made of their scores. All kinds share one life cycle, one engine and one record. */
export interface SweepKind<Report extends SweepOutcome> {
  /** The start of its folder's name. */
  prefix: string;
  /** Gives the study that it runs in place of the one that the file has. */
  adapt?(study: Study): Study;
  /** Checks what it needs of a study, before any call. */
  strategy(study: Study): SweepStrategy;
  report(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): Report;
  /** For a replay: throws a `DivergenceError` unless today's rules decide, from its scores, what the record says was decided. */
  checkDecisions(record: SweepRecord): void;
}

/** One kind's way through one study. */
export interface SweepStrategy {
  /** Those that it calls outside the trials and their scoring. */
  models: Model[];
  /** The rows in the order in which they are recorded. */
  rows(choice: RowChoice & { seed: number }): Promise<AsyncIterable<Row> | Row[]>;
  /** Completes the first event, once the rows are written. */
  opening?(record: SweepPlace): SweepEvent | Promise<SweepEvent>;
  /** For a resume: refuses a record that holds a plan which this study could not have led to. */
  checkRecord?(record: SweepRecord): void;
  stages(record: SweepRecord, tasks: TaskSetup, outside: Pick<ScoringSetup, 'journal' | 'services'>): Stages;
  /** Those that it leaves besides the report and the tables. */
  makeFiles?(record: SweepRecord): ExtraFiles | undefined;
}

/** `finish` does what is left once they are written. */
export type ExtraFiles = { files: ViewFile[]; finish(): void };

/** Every variant on every row, or as many of those as a race needs. */
export const GRID: SweepKind<SweepReport> = {
  prefix: 'sweep',
  report: computeSweepReport,
  checkDecisions(record) {
    if (!record.start.race || record.start.race.result) return;
    const { dropped } = followRace(record);
    // A sweep that stopped may not have come to its last drops.
    const due = record.end?.status === 'completed' ? dropped : dropped.slice(0, record.drops.length);
    const difference = findDifference({ dropped: record.drops }, { dropped: due });
    if (difference)
      throw new DivergenceError(`The race diverges: ${describeDifference(difference, 'in the record', 'now')}.`);
  },
  strategy: (study) => ({
    models: [],
    async rows(choice) {
      const { seed } = choice;
      const rows = checkedRows(study, choice);
      if (!study.analysis.race) return rows;
      // A file may have all its easy rows first.
      return (await lowestRanked(rows, MAX_TRIALS, (row) => seededRank(seed, 'race', getDrawId(row)))).map(
        ({ item }) => item,
      );
    },
    stages: planStages,
  }),
};
