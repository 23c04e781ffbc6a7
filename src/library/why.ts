import { SimAgentError } from '../base/errors.js';
import { isSweep } from '../journal/folders.js';
import type { SweepReport } from '../records/reports/report-types.js';
import type { WhyReport } from '../records/reports/why-report.js';
import type { SweepWatcher } from '../sweep/sweep.js';
import { diagnose } from '../why/diagnose.js';
import type { Diagnosis } from '../why/diagnosis-types.js';
import { explainFailures, type RerunOptions, upgradeAgents } from '../why/start-why.js';
import { drawFailures, findFailedRun, findTarget } from '../why/subjects.js';

export interface WhyOptions extends RerunOptions {
  /** The default is every variant, but `explain` and `upgrade` need one if there are several. */
  variant?: string;
  /** The default is the first. */
  scorer?: string;
  /** For a sweep: runs its rows again once for each agent, with only that agent on this model. */
  upgrade?: string;
  /** For a sweep: finds the call at fault in so many of its failures. */
  explain?: number;
}

/** A `why` that makes no call, or one that waits to be started. */
type WhyLaunch =
  { diagnose(): Promise<Diagnosis> } | { sweep(watcher?: SweepWatcher): Promise<WhyReport | SweepReport> };

export function prepareWhy(address: string, options: WhyOptions): WhyLaunch {
  const { upgrade, explain, reruns, seed } = options;
  if (!isSweep(address)) {
    if ((upgrade ?? explain) !== undefined)
      throw new SimAgentError(
        `${address} is one run, and --upgrade and --explain take a sweep. Leave them out, or name its sweep.`,
      );
    const { failed, ...target } = findFailedRun(address, options);
    return { sweep: (watcher) => explainFailures(target, [failed], options, watcher) };
  }
  if (explain !== undefined) {
    if (upgrade !== undefined)
      throw new SimAgentError('--explain and --upgrade are two experiments. Give one at a time.');
    const target = findTarget(address, options);
    const failures = drawFailures(target, explain, seed ?? target.record.start.seed);
    return { sweep: (watcher) => explainFailures(target, failures, options, watcher) };
  }
  if ((reruns ?? seed) !== undefined)
    throw new SimAgentError(`--reruns and --seed are for the reruns of a trial. Name one, or add --explain N.`);
  if (upgrade === undefined) return { diagnose: () => diagnose(address, options) };
  const target = findTarget(address, options);
  return { sweep: (watcher) => upgradeAgents(target, upgrade, options, watcher) };
}
