import { SimAgentError } from '../base/errors.js';
import { openJournal } from '../journal/address.js';
import type { Scenario } from '../journal/events.js';
import { findJournal } from '../journal/folders.js';
import { readRun } from '../records/runs/read-run.js';
import type { RunResult } from '../records/runs/result.js';
import { foldExperiences } from '../runs/memory.js';
import { deriveConclusions } from '../runs/run-again.js';
import type { Watcher } from '../runs/watch.js';
import { NO_DRIVER_MODEL } from '../scenario/session.js';
import type { ScenarioOptions } from './subject.js';
import { compileSubject } from './subject.js';

export interface DriveOptions extends ScenarioOptions {
  /** The most turns that the subject takes. */
  turns?: number;
  /** Run-wide limits above the plan's own, or where it has none. */
  limits?: Record<string, number>;
  /** A run to take the memory and the findings from. */
  continue?: string;
}

/** Runs a plan as the subject of a driver other than a script. */
export async function drive(
  scenario: Scenario,
  options: DriveOptions,
  watcher?: Watcher,
  warnings?: string[],
): Promise<RunResult> {
  const earlier =
    options.continue === undefined
      ? undefined
      : await deriveConclusions(readRun(openJournal(findJournal(options.continue, options.journalDir, 'run'))));
  const { plan, launch } = compileSubject(options);
  if (!plan.drivers.has('driver') && ['probe', 'story'].includes(scenario.driver))
    throw new SimAgentError(NO_DRIVER_MODEL);
  if (scenario.config.continuous && plan.limits.max_calls === null) {
    throw new SimAgentError(
      '--continuous needs max_calls, so that it is bounded. Give --limit max_calls=N, or set it in the plan.',
    );
  }
  const memory = earlier ? foldExperiences(earlier) : [];
  const findings = earlier?.result?.scenario?.findings ?? earlier?.start.scenario?.findings ?? [];
  return launch({ ...scenario, memory, findings }, warnings)(watcher);
}
