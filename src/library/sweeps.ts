import { SimAgentError } from '../base/errors.js';
import { isSweep } from '../journal/folders.js';
import { readSweepStart } from '../journal/reader.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import type { QueueOptions } from '../queue/options.js';
import { withQueue } from '../queue/placement.js';
import type { AnyReport } from '../records/reports/load-report.js';
import type { OptimizeReport } from '../records/reports/optimize-report.js';
import type { SweepReport } from '../records/reports/report-types.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { ReplayOptions } from '../runs/options.js';
import type { Reproduction } from '../runs/replay.js';
import { startFork } from '../sweep/fork-sweep.js';
import { replaySweep } from '../sweep/replay-sweep.js';
import type { SweepResumption } from '../sweep/resume-sweep.js';
import { resumeSweep } from '../sweep/resume-sweep.js';
import type { StartSweepOptions } from '../sweep/start-sweep.js';
import { startSweep } from '../sweep/start-sweep.js';
import type { SweepWatcher } from '../sweep/sweep.js';
import type { SweepKind } from '../sweep/sweep-kind.js';
import { GRID } from '../sweep/sweep-kind.js';

export interface ExperimentOptions extends StartSweepOptions, QueueOptions {}
export interface ResumeSweepOptions extends SweepResumption, QueueOptions {}
export type ForkSweepOptions = Partial<ExperimentOptions>;
export type OptimizeOptions = Omit<ExperimentOptions, 'limitRows'>;

export function beginSweep(options: ExperimentOptions, watcher?: SweepWatcher): Promise<SweepReport> {
  return withQueue(options, (place) => startSweep(GRID, options, place, watcher));
}

export async function beginOptimization(options: OptimizeOptions, watcher?: SweepWatcher): Promise<OptimizeReport> {
  const { OPTIMIZATION } = await import('../optimize/optimization.js');
  return withQueue(options, (place) => startSweep(OPTIMIZATION, options, place, watcher));
}

export async function finishSweep(
  folder: string,
  options: ResumeSweepOptions,
  watcher?: SweepWatcher,
): Promise<AnyReport> {
  if (findStart(folder)?.basis && (options.queue ?? 'none') !== 'none')
    throw new SimAgentError(`${folder} is from a why, whose trials run only on this machine. Leave out --queue.`);
  const kind = await kindOf(folder);
  return withQueue(options, (place) => resumeSweep(kind, folder, options, place, watcher));
}

export async function forkSweep(folder: string, options: ForkSweepOptions, watcher?: SweepWatcher): Promise<AnyReport> {
  if (findStart(folder)?.basis)
    throw new SimAgentError(
      `${folder} is from a why, and is not forked. Run "sim-agent why" again, which reuses its calls. If a file has changed, fork its sweep first, and ask about that fork.`,
    );
  const kind = await kindOf(folder);
  if (kind !== GRID && options.limitRows)
    throw new SimAgentError('An optimisation takes its rows from (split …). Change that, and leave out --limit-rows.');
  const collect = async (parent: SweepRecord): Promise<void> =>
    (await import('../queue/left-sweep.js')).collectForFork(parent, options);
  return withQueue(options, (place) => startFork(kind, folder, options, place, watcher, collect));
}

export async function replayAnySweep(
  folder: string,
  options: Pick<ReplayOptions, 'expect' | 'strict'>,
): Promise<Reproduction & AnyReport> {
  return replaySweep(folder, await kindOf(folder), options);
}

async function kindOf(folder: string): Promise<SweepKind<AnyReport>> {
  const { optimize, basis, why, repeats = 1 } = findStart(folder) ?? {};
  if (basis && why) return (await import('../why/reruns.js')).makeRerunKind(basis, repeats);
  if (basis) return (await import('../why/upgrade.js')).makeUpgradeKind(basis, repeats);
  return optimize ? (await import('../optimize/optimization.js')).OPTIMIZATION : GRID;
}

function findStart(folder: string): SweepEvent | undefined {
  return isSweep(folder) ? readSweepStart(folder) : undefined;
}
