import type { OptimizeOptions } from '../../library/sweeps.js';
import { beginOptimization } from '../../library/sweeps.js';
import type { SweepFlags } from '../live-sweep.js';
import { showLiveSweep } from '../live-sweep.js';
import { printNotice } from '../status-line.js';

export default async function optimize(file: string, flags: SweepFlags & OptimizeOptions): Promise<number> {
  return showLiveSweep((watcher) => beginOptimization({ ...flags, file, onNotice: printNotice }, watcher), flags);
}
