import type { Effect } from '../effect.js';
import type { Effects } from '../effects.js';
import type { ProgramCall } from '../program/program-call.js';

/** Gives what the program prints. */
export function callProgram(effects: Effects, call: ProgramCall, input: string): Promise<string> {
  const key = effects.nextKey('program');
  const nested: string[] = [];
  const effect: Effect<string> = {
    kind: 'program',
    label: call.argv.join(' '),
    request: { argv: call.argv, input },
    nested,
    nestedOverlap: true,
    async perform(outside) {
      // A replay, and a plan with no program, need none of this code.
      const { runProgram } = await import('../program/run-program.js');
      return runProgram({ ...call, input, key, nested }, effects, outside);
    },
  };
  return effects.perform(effect, key);
}
