import type { AnyLaunch } from '../../library/any-record.js';
import type { LiveFlags } from './live-run.js';
import { showLiveRun } from './live-run.js';

/** Shows a run or a sweep as it goes, and gives the exit code. */
export async function showLaunch(launch: AnyLaunch, flags: LiveFlags): Promise<number> {
  return 'run' in launch
    ? showLiveRun(launch.run, flags)
    : (await import('./live-sweep.js')).showLiveSweep(launch.sweep, flags);
}
