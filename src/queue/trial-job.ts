import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { scorerInputOf } from '../records/rows/row.js';
import { listLabelColumns } from '../scoring/score-trial.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { makeTrialInputs } from '../sweep/engine/live-trials.js';
import type { TrialTask } from '../sweep/engine/trial-engine.js';
import type { TrialJob } from './manifest.js';

/** All that a worker is told of one trial. */
export function makeTrialJob(
  start: SweepEvent,
  { variants, scorers }: Study,
  { trial, inherited, related, groupStore }: TrialTask,
  shared: Pick<TrialJob, 'sweep' | 'retries' | 'addedAt' | 'files'>,
): TrialJob {
  const { input, seed, transcripts, oracle = null, scenario = null } = makeTrialInputs(start, trial);
  const { edit } = variants[trial.variant] as Variant;
  return {
    ...shared,
    trial: trial.number,
    variant: edit?.variant ?? trial.variant,
    edit,
    inherited,
    related,
    ...(scorers.list.some(({ method }) => method.inEnvironment) && {
      scored: { gold: trial.row.gold, input: scorerInputOf(trial.row, listLabelColumns(scorers)) },
    }),
    shares: groupStore !== undefined,
    input,
    seed,
    transcripts,
    oracle,
    scenario,
  };
}
