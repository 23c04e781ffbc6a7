import { SimAgentError } from '../base/errors.js';
import type { RunResult } from '../records/runs/result.js';
import type { Watcher } from '../runs/watch.js';
import { scenarioOf } from '../scenario/load.js';
import { readPersona } from '../scenario/probe/persona.js';
import type { Probe } from '../scenario/probe/probe.js';
import { readPaperPlan } from '../scenario/probe/research.js';
import type { DriveOptions } from './drive.js';
import { drive } from './drive.js';

export interface ProbeOptions extends DriveOptions {
  /** What to find out. */
  goal: string;
  /** A ready persona's name, or a file. The default is `adversarial`, or for research `researcher`. */
  persona?: string;
  /** Goes on until `max_calls`, which must then be set. */
  continuous?: boolean;
  /** Keeps a log of experiments, and writes a reviewed paper. */
  research?: boolean;
}

const DEFAULT_TURNS = 20;

/** `canCancel` says that a person is there to end a probe that has no last turn. */
export function probePlan(options: ProbeOptions, watcher?: Watcher, canCancel = false): Promise<RunResult> {
  const { goal, continuous = false, research, turns = continuous ? null : DEFAULT_TURNS } = options;
  if (goal === undefined) throw new SimAgentError('Give the option goal, which says what to find out.');
  if (research && turns === null && !canCancel)
    throw new SimAgentError('Nobody can cancel this probe here, so it would never come to its paper. Give --turns.');
  const warnings: string[] = [];
  const persona = readPersona(options.persona ?? (research ? 'researcher' : 'adversarial'), warnings);
  const config: Probe = { goal, persona, turns, continuous, paper: research ? readPaperPlan() : null };
  return drive(scenarioOf('probe', goal, config), options, watcher, warnings);
}
