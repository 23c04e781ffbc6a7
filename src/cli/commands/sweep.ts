import type { ExperimentOptions } from '../../library/sweeps.js';
import { beginSweep } from '../../library/sweeps.js';
import { type SweepFlags, showLiveSweep } from '../live/live-sweep.js';
import { printNotice } from '../live/status-line.js';

export default async function sweep(
  file: string,
  flags: SweepFlags & Omit<ExperimentOptions, 'file'>,
): Promise<number> {
  return showLiveSweep((watcher) => beginSweep({ ...flags, file, onNotice: printNotice }, watcher), flags);
}
