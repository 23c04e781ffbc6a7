import type { RunOptions } from '../api/options.js';
import { type InputFlags, readInput } from './input.js';
import type { LiveFlags } from './live-run.js';

export interface RunFlags extends LiveFlags, InputFlags {
  seed?: number;
  set?: Record<string, string>;
  model?: string;
  journalDir?: string;
  cache?: string;
  transcripts: boolean;
}

export async function optionsFrom(plan: string | undefined, flags: RunFlags): Promise<RunOptions> {
  const { seed, set: params, model, journalDir, cache, sandbox, image } = flags;
  return {
    plan,
    input: await readInput(flags),
    seed,
    params,
    model,
    journalDir,
    cache,
    sandbox,
    image,
    transcripts: flags.transcripts ? undefined : false,
  };
}
