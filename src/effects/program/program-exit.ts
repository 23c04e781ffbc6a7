import { FatalStop, Stop } from '../../base/stop.js';
import type { Exit } from '../../sandbox/trusted-process.js';

/** A shell gives 128 and the signal's number. These come from a person or from the system, as when memory runs out. */
const KILLS = new Map([
  ['SIGHUP', 129],
  ['SIGINT', 130],
  ['SIGKILL', 137],
  ['SIGTERM', 143],
]);
const SHELL_CANNOT_RUN = [126, 127];
const MISSING_PACKAGE = /\b(ModuleNotFoundError|No module named|(ERR_)?MODULE_NOT_FOUND|LoadError)\b/;
/** As Node and Python report them. */
const MACHINE_FAULT =
  /code: '(ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|ENOSPC|EMFILE|EADDRINUSE)'|^[\w.]*(Connect(ion)?\w*Error|ConnectTimeout|gaierror|URLError)\b|^OSError: \[Errno \d+\] (No space left|Too many open|Address already)/m;

export interface EndedProgram {
  /** Names it at the start of a message. */
  subject: string;
  exit: Exit;
  /** The end of its standard error, to follow a sentence. */
  complaint: string;
  hasAsked: boolean;
  /** The names of the files that its folder lacks. */
  leftOut: string[];
}

/** Why a program failed, if it did. Only `program_error` is its own doing. */
export function explainExit({ subject, exit, complaint, hasAsked, leftOut }: EndedProgram): Stop | undefined {
  const { code, signal, how, couldStart } = exit;
  if (code === 0) return undefined;
  const blocked = (kind: typeof Stop, cure: string): Stop =>
    new kind('program_blocked', `${subject} ${how}. ${cure}${complaint}`);
  if (!couldStart) return blocked(FatalStop, 'Install it or mend PATH, and resume.');
  if (KILLS.has(signal ?? '') || [...KILLS.values()].includes(code ?? 0))
    return blocked(Stop, 'It was killed from outside, as happens when memory runs out. Resume to run it again.');
  // After a reply, these may come from what the model wrote.
  if (!hasAsked && (SHELL_CANNOT_RUN.includes(code ?? 0) || MISSING_PACKAGE.test(complaint)))
    return blocked(FatalStop, 'Something that it needs is not installed. Install that, and resume.');
  const wanted = leftOut.find((name) => complaint.split(/[\s'"/\\:,]+/).includes(name));
  if (wanted)
    return blocked(
      hasAsked ? Stop : FatalStop,
      `A trial's copy of the folder has no ${wanted}, since it never has .env or a dataset. Have the program read its input and its environment, and fork the sweep.`,
    );
  if (MACHINE_FAULT.test(complaint))
    return blocked(Stop, 'The network or the machine failed it. Resume to run it again.');
  return new Stop('program_error', `${subject} ${how}.${complaint}`);
}
