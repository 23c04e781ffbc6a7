import type { PlayOptions } from '../../library/play.js';
import { playPlan } from '../../library/play.js';
import type { DriveFlags } from '../drive-flags.js';
import { driveOptionsFrom } from '../drive-flags.js';
import { showLiveRun } from '../live/live-run.js';

type PlayFlags = DriveFlags & Pick<PlayOptions, 'goal' | 'arc' | 'components' | 'choose'>;

export default async function play(plan: string, campaign: string | undefined, flags: PlayFlags): Promise<number> {
  const { goal, arc, components, choose } = flags;
  const options = { ...(await driveOptionsFrom(plan, flags)), campaign, goal, arc, components, choose };
  return showLiveRun((watcher) => playPlan(options, watcher), flags);
}
