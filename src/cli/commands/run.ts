import { runPlan } from '../../runs/start.js';
import { showLiveRun } from '../live/live-run.js';
import { optionsFrom, type RunFlags } from '../run-flags.js';

export default async function run(plan: string, flags: RunFlags): Promise<number> {
  const options = await optionsFrom(plan, flags);
  return showLiveRun((watcher) => runPlan(options, watcher), flags);
}
