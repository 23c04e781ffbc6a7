import type { Json } from '../base/json.js';
import { trialNumber } from '../journal/grid.js';
import type { DescribedScorer } from '../journal/schemas/score-shapes.js';
import { listEntries } from '../journal/trial-scores.js';
import type { Row } from '../records/rows/row.js';
import type { Trial } from '../records/rows/sweep-rows.js';
import { groupsOfRow, readRows } from '../records/rows/sweep-rows.js';
import { foldResult, getScoredOutput } from '../records/runs/result.js';
import { readTrial } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { hashLabelled } from '../scoring/label-source.js';

/** What a label is for: a trial's output, and under a pairwise judge its rival's after it. */
type Labelled = { outputs: Json[]; hash: string };

/** Reads the outputs of a sweep's trials. */
export class TrialOutputs {
  readonly rows: Row[];

  constructor(readonly record: SweepRecord) {
    this.rows = [...readRows(record)];
  }

  /** `variants` has the trial's own, and then any rival. Gives nothing unless all of them have run to their end. */
  read(row: number, repeat: number, variants: number[], { inEnvironment }: DescribedScorer): Labelled | undefined {
    const { record } = this;
    const [{ start }, own] = [record, this.rows[row] as Row];
    const hasEnded = (variant: number): boolean =>
      variant >= 0 && listEntries(record.trials[trialNumber(start, { row, repeat, variant })]) !== undefined;
    if (repeat >= start.repeats || !variants.every(hasEnded)) return undefined;
    const group = groupsOfRow(start, own, row)[repeat] as Trial[];
    const results = variants.map((variant) => foldResult(readTrial(record, group[variant] as Trial)));
    const outputs = results.map(getScoredOutput);
    return { outputs, hash: hashLabelled(own, outputs, inEnvironment && results[0]?.digest) };
  }
}
