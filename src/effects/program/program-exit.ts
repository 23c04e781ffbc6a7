import { FatalStop, Stop } from '../../base/stop.js';
import type { Exit } from '../../sandbox/processes/trusted-process.js';
import { describeWithheld, type ProgramEnvironment } from '../../sandbox/programs/program-environment.js';

/** A shell gives 128 and the signal's number. These come from a person or from the system, as when memory runs out. */
const KILLS = new Map([
  ['SIGHUP', 129],
  ['SIGINT', 130],
  ['SIGKILL', 137],
  ['SIGTERM', 143],
]);
const SHELL_CANNOT_RUN = [126, 127];
const ASKS_TO_INSTALL = /\b(pip3?|npm|conda|gem) install\b|^ImportError: /m;
/** Each finds the name of a package or a program that is not there, as Python, Node, Ruby and shells report it. */
const MISSING = [
  /No module named '?([\w.]+)/,
  /Cannot find (?:module|package) '([^'./][^']*)'/,
  /cannot load such file -- (\S+)/,
  /in _execute_child\n.*\nFileNotFoundError: .*'([^'/]+)'$/m,
  /\bspawn(?:Sync)? ([^\s/]+) ENOENT/,
  /: ([\w.+-]+): (?:command )?not found$/m,
];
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
  /** Its input and the replies that it got, which may have named what it then missed. */
  told: string[];
  /** The names of the files that its folder lacks, and of the variables in those. */
  leftOut: string[];
  environment: ProgramEnvironment;
  /** The withheld variables that its scripts name. */
  wanted: string[];
}

/** Why a program failed, if it did. Only `program_error` is its own doing. */
export function explainExit(ended: EndedProgram): Stop | undefined {
  const { subject, exit, complaint, hasAsked, told, leftOut, environment, wanted } = ended;
  const { code, signal, how, couldStart } = exit;
  if (code === 0) return undefined;
  const blocked = (kind: typeof Stop, cure: string): Stop =>
    new kind('program_blocked', `${subject} ${how}. ${cure}${complaint}`);
  if (!couldStart) return blocked(FatalStop, 'Install it or mend PATH, and resume.');
  if (KILLS.has(signal ?? '') || [...KILLS.values()].includes(code ?? 0))
    return blocked(Stop, 'It was killed from outside, as happens when memory runs out. Resume to run it again.');
  // Before its first request, every row would meet the same.
  const kind = hasAsked ? Stop : FatalStop;
  const missing = MISSING.map((pattern) => pattern.exec(complaint)?.[1]).find(Boolean);
  const isOwnNeed =
    missing !== undefined && !leftOut.includes(missing) && !(hasAsked && told.some((text) => text.includes(missing)));
  if (isOwnNeed || (!hasAsked && (SHELL_CANNOT_RUN.includes(code ?? 0) || ASKS_TO_INSTALL.test(complaint))))
    return blocked(kind, 'Something that it needs is not installed. Install that, and resume.');
  const lack =
    environment.explainFailure(complaint, told) ?? (wanted.length > 0 ? describeWithheld(wanted) : undefined);
  if (lack) return blocked(kind, lack);
  const words = complaint.split(/[^\p{L}\p{N}_.-]+/u);
  // A variable that is set was either given to it or withheld.
  const absent = leftOut.find((name) => words.includes(name) && process.env[name] === undefined);
  if (absent)
    return blocked(
      kind,
      `A trial's copy of the folder has no ${absent}, since it never has .env, .git or a dataset. Have the program read only its input and the variables that its (env …) names, and fork the sweep.`,
    );
  if (MACHINE_FAULT.test(complaint))
    return blocked(
      Stop,
      `The network or the machine failed it. Resume to run it again. ${environment.suggestWithheld() ?? ''}`.trimEnd(),
    );
  return new Stop('program_error', `${subject} ${how}.${complaint}`);
}
