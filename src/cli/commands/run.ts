import { compileFor, startRun } from '../../api/start.js';
import { type InputFlags, readInput } from '../input.js';
import { type LiveFlags, showLiveRun } from '../live-run.js';

export interface RunFlags extends LiveFlags, InputFlags {
  seed?: number;
  set?: Record<string, string>;
  model?: string;
  journalDir?: string;
  transcripts: boolean;
}

export default async function run(plan: string, flags: RunFlags): Promise<number> {
  const compiled = compileFor({ plan, params: flags.set, model: flags.model });
  const input = await readInput(flags);
  return showLiveRun(compiled, flags, (live) => startRun(compiled, { ...flags, ...live, input }));
}
