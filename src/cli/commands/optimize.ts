import type { OptimizeOptions } from '../../library/sweeps.js';
import { beginOptimization } from '../../library/sweeps.js';
import type { SweepFlags } from '../live/live-sweep.js';
import { showLiveSweep } from '../live/live-sweep.js';
import { printNotice } from '../live/status-line.js';

export default async function optimize(file: string, flags: SweepFlags & OptimizeOptions): Promise<number> {
  return showLiveSweep((watcher) => beginOptimization({ ...flags, file, onNotice: printNotice }, watcher), flags);
}
