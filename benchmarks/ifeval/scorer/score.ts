import { Arguments } from './arguments.js';
import { type Check, KINDS } from './kinds.js';

type Instruction = { kind: string; check: Check };
type Score = { score: boolean; answer: string; reason: string };

/** Scores an output by its row's instructions. One counts as followed if any version of the reply follows it. */
export function scoreOutput(output: unknown, gold: unknown, listVersions: (reply: string) => string[]): Score {
  const instructions = readInstructions(gold);
  const reply = typeof output === 'string' ? output : (JSON.stringify(output) ?? '');
  const trimmed = listVersions(reply.replaceAll('\r\n', '\n')).map((version) => version.trim());
  // A blank version would follow every instruction that only forbids something.
  const versions = [...new Set(trimmed)].filter((version) => version !== '');
  const faults = instructions.flatMap(({ kind, check }) => {
    const fault = findFault(check, versions);
    return fault === null ? [] : [`${kind}: ${fault}.`];
  });
  return {
    score: faults.length === 0,
    answer: `${instructions.length - faults.length} of ${instructions.length}`,
    reason: faults.join(' ') || 'Every instruction is followed.',
  };
}

/** Null if any version passes, else the fault of the first, which is the reply as it was given. */
function findFault(check: Check, [first, ...others]: string[]): string | null {
  if (first === undefined) return 'the reply is blank';
  const fault = check(first);
  return fault === null || others.some((version) => check(version) === null) ? null : fault;
}

function readInstructions(gold: unknown): Instruction[] {
  const { instruction_id_list: kinds, kwargs } = (gold ?? {}) as Record<string, unknown>;
  if (!Array.isArray(kinds) || kinds.length === 0) {
    throw new Error('The gold needs instruction_id_list, a list of kinds. Use (gold instruction_id_list kwargs).');
  }
  if (!Array.isArray(kwargs) || kwargs.length !== kinds.length) {
    throw new Error('The gold needs kwargs, a list with one object for each member of instruction_id_list.');
  }
  return kinds.map((kind: string, at) => {
    const makeCheck = KINDS.get(kind);
    if (!makeCheck) throw new Error(`IFEval has no instruction of the kind ${JSON.stringify(kind)}.`);
    return { kind, check: makeCheck(new Arguments(kind, kwargs[at] ?? {})) };
  });
}
