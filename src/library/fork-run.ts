import { findFirstTrial } from '../journal/ancestors.js';
import type { RunResult } from '../records/runs/result.js';
import { forkRun } from '../runs/fork.js';
import type { ForkOptions } from '../runs/options.js';
import { isSigned } from '../runs/trust/signature.js';
import type { Watcher } from '../runs/watch.js';
import { findScoring } from './fork-scoring.js';

/** A fork of a trial is scored by its study, and its one call may go to a model that the study declares. */
export async function forkRunOrTrial(address: string, options: ForkOptions, watcher?: Watcher): Promise<RunResult> {
  let { model } = options;
  const trial = options.at === undefined ? undefined : findFirstTrial(address);
  if (typeof model === 'string' && trial && isSigned(trial.start)) {
    const { findStudyModel } = await import('../sweep/study-model.js');
    model = findStudyModel({ folder: trial.sweep, start: trial.start }, model);
  }
  return forkRun(address, { ...options, model }, findScoring, watcher);
}
