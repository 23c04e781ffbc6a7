import { startFork } from '../experiment/fork-sweep.js';
import type { SweepReport } from '../experiment/report-types.js';
import type { SweepResumption } from '../experiment/resume-sweep.js';
import { resumeSweep } from '../experiment/resume-sweep.js';
import type { StartSweepOptions } from '../experiment/start-sweep.js';
import { startSweep } from '../experiment/start-sweep.js';
import type { SweepWatcher } from '../experiment/sweep.js';
import type { QueueOptions } from '../queue/options.js';
import { withQueue } from '../queue/placement.js';

export interface ExperimentOptions extends StartSweepOptions, QueueOptions {}

export interface ResumeSweepOptions extends SweepResumption, QueueOptions {}

export type ForkSweepOptions = Partial<ExperimentOptions>;

export function beginSweep(options: ExperimentOptions, watcher?: SweepWatcher): Promise<SweepReport> {
  return withQueue(options, (place) => startSweep(options, place, watcher));
}

export function finishSweep(folder: string, options: ResumeSweepOptions, watcher?: SweepWatcher): Promise<SweepReport> {
  return withQueue(options, (place) => resumeSweep(folder, options, place, watcher));
}

export function forkSweep(folder: string, options: ForkSweepOptions, watcher?: SweepWatcher): Promise<SweepReport> {
  return withQueue(options, (place) => startFork(folder, options, place, watcher));
}
