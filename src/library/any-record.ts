// What a command does with a record that may be a run or a sweep. The code for sweeps is loaded only for one.

import { SimAgentError } from '../base/errors.js';
import { isSweep } from '../journal/folders.js';
import type { QueueOptions } from '../queue/options.js';
import type { AnyReport } from '../records/reports/load-report.js';
import type { ForkOptions, ResumeOptions } from '../runs/options.js';
import { resumeRun } from '../runs/resume.js';
import type { Launch } from '../runs/watch.js';
import type { SweepWatcher } from '../sweep/sweep.js';
import { forkRunOrTrial } from './fork-run.js';
import { findScoring } from './fork-scoring.js';

/** A run or a sweep that waits to be started. */
export type AnyLaunch = { run: Launch } | { sweep(watcher?: SweepWatcher): Promise<AnyReport> };

type AnyResumeOptions = Omit<ResumeOptions, 'limits'> & QueueOptions & { limits: Record<string, number> };
type AnyForkOptions = ForkOptions & QueueOptions & { limitRows?: number };

export function prepareAnyResume(address: string, options: AnyResumeOptions): AnyLaunch {
  if (isSweep(address) && (options.startOver ?? options.stateKept))
    throw new SimAgentError(
      `${address} is a sweep, whose trials start over by themselves where they must. Leave out --start-over and --state-kept.`,
    );
  if (isSweep(address)) refuseRunsChoices(address, options);
  if (isSweep(address))
    return {
      sweep: async (watcher) =>
        (await import('./sweeps.js')).finishSweep(address, { ...options, file: options.plan }, watcher),
    };
  if (options.queue ?? options.priority)
    throw new SimAgentError(`${address} is a run, and only a sweep goes on a queue. Leave out --queue and --priority.`);
  return { run: (watcher) => resumeRun(address, options, findScoring, watcher) };
}

export function prepareAnyFork(address: string, options: AnyForkOptions): AnyLaunch {
  if (!isSweep(address)) {
    if (options.limitRows ?? options.queue ?? options.priority)
      throw new SimAgentError(
        `${address} is a run, so --limit-rows, --queue and --priority do not apply. Name a sweep's folder.`,
      );
    return { run: (watcher) => forkRunOrTrial(address, options, watcher) };
  }
  refuseRunsChoices(address, options);
  if ((options.at ?? options.reply) !== undefined)
    throw new SimAgentError(
      `${address} is a sweep, and --at changes one call of one run. Name a trial, as the column journal of its trials.csv does.`,
    );
  return {
    sweep: async (watcher) =>
      (await import('./sweeps.js')).forkSweep(address, { ...options, file: options.plan }, watcher),
  };
}

function refuseRunsChoices(address: string, { params, input, policy, driverModel, roundup }: ForkOptions): void {
  if ([params, input, policy].some((given) => given !== undefined))
    throw new SimAgentError(
      `${address} is a sweep, so --set, --input and --policy do not apply. Edit the experiment, and leave them out.`,
    );
  if ((driverModel ?? roundup) !== undefined)
    throw new SimAgentError(`${address} is a sweep, which has no driver. Leave out --driver-model and --roundup.`);
}
