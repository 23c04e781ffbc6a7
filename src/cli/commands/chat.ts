import { drive } from '../../library/drive.js';
import { scenarioOf } from '../../scenario/load.js';
import type { DriveFlags } from '../drive-flags.js';
import { driveOptionsFrom } from '../drive-flags.js';
import { showLiveRun } from '../live/live-run.js';

export default async function chat(plan: string, flags: DriveFlags): Promise<number> {
  const options = await driveOptionsFrom(plan, flags);
  const scenario = scenarioOf('chat', 'chat', { turns: flags.turns ?? 100 });
  return showLiveRun((watcher) => drive(scenario, options, watcher), flags);
}
