import type { DriveOptions } from '../api/driven-run.js';
import { prepareDriven } from '../api/driven-run.js';
import type { Scenario } from '../journal/events.js';
import { findJournal } from '../journal/folders.js';
import { checkSaveTarget } from '../scenario/saving.js';
import { showLiveRun } from './live-run.js';
import { Output } from './output.js';
import type { ScenarioFlags } from './run-flags.js';
import { limitsFrom, scenarioOptionsFrom } from './run-flags.js';

export type DriveFlags = ScenarioFlags & { turns?: number; continue?: string; limit?: Record<string, string> };

/** Runs a driver, from its flags to its exit code. */
export async function drive(
  plan: string,
  scenario: Scenario,
  flags: DriveFlags,
  warnings: string[] = [],
): Promise<number> {
  for (const warning of warnings) new Output(flags).note(warning, 'yellow');
  return showLiveRun(await prepareDriven(scenario, await driveOptionsFrom(plan, flags)), flags);
}

export async function driveOptionsFrom(plan: string | undefined, flags: DriveFlags): Promise<DriveOptions> {
  checkSaveTarget(flags.save, flags.force);
  return {
    ...(await scenarioOptionsFrom(plan, flags)),
    limits: limitsFrom(flags.limit),
    continue: flags.continue === undefined ? undefined : findJournal(flags.continue, flags.journalDir, 'run'),
  };
}
