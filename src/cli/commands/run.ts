import { prepareRun } from '../../api/start.js';
import { showLiveRun } from '../live-run.js';
import { optionsFrom, type RunFlags } from '../run-flags.js';

export default async function run(plan: string, flags: RunFlags): Promise<number> {
  return showLiveRun(prepareRun(await optionsFrom(plan, flags)), flags);
}
