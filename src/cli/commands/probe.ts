import { SimAgentError } from '../../base/errors.js';
import { scenarioOf } from '../../scenario/load.js';
import { readPersona } from '../../scenario/probe/persona.js';
import type { Probe } from '../../scenario/probe/probe.js';
import { readPaperPlan } from '../../scenario/probe/research.js';
import type { DriveFlags } from '../drive.js';
import { drive } from '../drive.js';

type ProbeFlags = DriveFlags & { goal: string; persona?: string; continuous?: boolean; research?: boolean };

export default function probe(plan: string, flags: ProbeFlags): Promise<number> {
  const { goal, continuous = false, research, turns = continuous ? null : 20 } = flags;
  if (research && turns === null && !process.stdin.isTTY)
    throw new SimAgentError('Nobody can cancel this probe here, so it would never come to its paper. Give --turns.');
  const warnings: string[] = [];
  const persona = readPersona(flags.persona ?? (research ? 'researcher' : 'adversarial'), warnings);
  const config: Probe = { goal, persona, turns, continuous, paper: research ? readPaperPlan() : null };
  return drive(plan, scenarioOf('probe', goal, config), flags, warnings);
}
