import { asText, type Json } from '../../base/json.js';
import { replaceFiles, toDataAddress } from '../../journal/files/file-ref.js';
import type { Effect } from '../effect.js';
import type { Effects } from '../effects.js';
import type { ProgramCall } from '../program/program-call.js';

/** Gives what the program prints. */
export function callProgram(effects: Effects, call: ProgramCall, given: Json): Promise<string> {
  const key = effects.nextKey('program');
  const nested: string[] = [];
  const effect: Effect<string> = {
    kind: 'program',
    label: call.argv.join(' '),
    request: { argv: call.argv, input: asText(given) },
    nested,
    nestedOverlap: true,
    async perform(outside) {
      // A replay, and a plan with no program, need none of this code.
      const { runProgram } = await import('../program/run-program.js');
      const files = outside.journal?.files;
      // A data address can go straight into the program's own request.
      const input = asText(
        replaceFiles(given, (file) => (files?.has(file) ? toDataAddress(files.withData(file)) : file)),
      );
      return runProgram({ ...call, input, key, nested }, effects, outside);
    },
  };
  return effects.perform(effect, key);
}
