import type { DriveOptions } from '../library/drive.js';
import { checkSaveTarget } from '../scenario/saving.js';
import type { ScenarioFlags } from './run-flags.js';
import { limitsFrom, scenarioOptionsFrom } from './run-flags.js';

export type DriveFlags = ScenarioFlags & { turns?: number; continue?: string; limit?: Record<string, string> };

export async function driveOptionsFrom(plan: string | undefined, flags: DriveFlags): Promise<DriveOptions> {
  checkSaveTarget(flags.save, flags.force);
  const { turns, limit, continue: earlier } = flags;
  return { ...(await scenarioOptionsFrom(plan, flags)), turns, limits: limitsFrom(limit), continue: earlier };
}
