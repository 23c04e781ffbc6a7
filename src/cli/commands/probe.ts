import type { ProbeOptions } from '../../library/probe.js';
import { probePlan } from '../../library/probe.js';
import type { DriveFlags } from '../drive-flags.js';
import { driveOptionsFrom } from '../drive-flags.js';
import { showLiveRun } from '../live/live-run.js';

type ProbeFlags = DriveFlags & Pick<ProbeOptions, 'goal' | 'persona' | 'continuous' | 'research'>;

export default async function probe(plan: string, flags: ProbeFlags): Promise<number> {
  const { goal, persona, continuous, research } = flags;
  const options = { ...(await driveOptionsFrom(plan, flags)), goal, persona, continuous, research };
  return showLiveRun((watcher) => probePlan(options, watcher, process.stdin.isTTY), flags);
}
