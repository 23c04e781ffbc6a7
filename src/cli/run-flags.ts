import { dirname } from 'node:path';
import type { Policy } from '../journal/format.js';
import type { ScenarioOptions } from '../library/subject.js';
import type { Annotations, RunOptions } from '../runs/options.js';
import { numberIn } from '../syntax/form.js';
import { type InputFlags, readInput } from './input.js';
import type { LiveFlags } from './live/live-run.js';

export interface RunFlags extends LiveFlags, InputFlags, Annotations {
  seed?: number;
  set?: Record<string, string>;
  model?: string;
  allowHosts?: string[];
  journalDir?: string;
  cache?: string;
  transcripts: boolean;
  policy?: Policy;
}

export type ScenarioFlags = RunFlags & Pick<ScenarioOptions, 'driverModel' | 'roundup'>;

export async function optionsFrom(
  plan: string | undefined,
  flags: RunFlags,
): Promise<RunOptions & Pick<RunFlags, 'allowHosts'>> {
  const { seed, set: params, model, allowHosts, journalDir, cache, sandbox, image, policy, tags, note } = flags;
  return {
    plan,
    policy,
    input: await readInput(flags),
    inputFolder: flags.inputFile && dirname(flags.inputFile),
    seed,
    params,
    model,
    allowHosts,
    journalDir,
    cache,
    sandbox,
    image,
    tags,
    note,
    transcripts: flags.transcripts ? undefined : false,
  };
}

export async function scenarioOptionsFrom(plan: string | undefined, flags: ScenarioFlags): Promise<ScenarioOptions> {
  return { ...(await optionsFrom(plan, flags)), driverModel: flags.driverModel, roundup: flags.roundup };
}

export function limitsFrom(assigned: Record<string, string> = {}): Record<string, number> {
  return Object.fromEntries(
    Object.entries(assigned).map(([name, text]) => [
      name.toLowerCase().replaceAll('-', '_'),
      numberIn(text.trim()) ?? Number.NaN,
    ]),
  );
}
