// A program that runs `(in environment)`. It can reach its endpoint, and nothing else of this machine.

import { basename, dirname, join, posix, resolve } from 'node:path';
import { findStats } from '../../base/files.js';
import { findCommonFolder, isInside } from '../../base/paths.js';
import { FatalStop, Stop } from '../../base/stop.js';
import type { Environment } from '../../sandbox/environment/environment.js';
import { findProgram } from '../../sandbox/processes/process.js';
import { TrustedProcess } from '../../sandbox/processes/trusted-process.js';
import { turnTracingOff } from '../../sandbox/programs/tracing.js';
import { portablePath } from '../../syntax/sources.js';
import { describeTimeLimit } from '../environment/commands.js';
import type { RunEnvironment } from '../environment/run-environment.js';
import type { ProgramRun } from './program-call.js';
import type { EndedProgram } from './program-exit.js';

/** Its own files lie here, out of the working folder, and are no part of what the agents changed. */
const PROGRAM_FOLDER = '/run/sim-agent/program';
const TICK_MS = 50;
/** Each finds what a program missed: a module of Python, a relative one of Node, and any path among its own files. */
const MISSED_MODULE = /No module named '?([\w.]+)|cannot import name '(\w+)' from '([\w.]+)' \((?:unknown|.*__init__)/;
const MISSED_RELATIVE = /Cannot find module '(\.[^']*)'/;
const MISSED_PATH = new RegExp(`${PROGRAM_FOLDER}/([^\\s'":,)]+)`, 'g');

export interface Watcher {
  /** Whether a model's reply is awaited. That time is not the program's. */
  isWaiting(): boolean;
  fail(error: unknown): void;
}

/** `addEndpoint` gives the variables that point it to its endpoint. */
export async function startInEnvironment(
  run: RunEnvironment,
  program: ProgramRun,
  addEndpoint: (variables: NodeJS.ProcessEnv) => NodeJS.ProcessEnv,
  { isWaiting, fail }: Watcher,
): Promise<TrustedProcess> {
  const live = run.live as Environment;
  const [name = '', ...args] = await putFiles(live, program);
  // Its own command comes from its mounts, but the commands that it runs for a model get the task's programs first.
  const ofMounts = live.makePath(program.inEnvironment?.mounted ?? [], '').replace(/:$/, '');
  const argv = [(ofMounts && !name.includes('/') && findProgram(name, ofMounts)) || name, ...args];
  const PATH = [live.makePath([]), ofMounts].filter(Boolean).join(':');
  const named = Object.fromEntries((program.env ?? []).map((name) => [name, process.env[name]]));
  const variables = addEndpoint(turnTracingOff(named));
  const { close, ...launch } = await live.machine.connect(
    { argv, variables: { PATH } },
    variables,
    Number(new URL(variables.OPENAI_BASE_URL ?? '').port),
  );
  const running = new TrustedProcess(launch);
  let last = performance.now();
  const timer = setInterval(() => {
    const now = performance.now();
    if (!isWaiting()) run.usedMs += now - last;
    last = now;
    if (run.usedMs > live.setup.limits.timeoutS * 1000) fail(describeTimeLimit(live));
  }, TICK_MS);
  running.ended.then(() => {
    clearInterval(timer);
    close();
  });
  return running;
}

/**
 * Once a model has had a say, a full disk, a missing package or a kill may all be the agent's own work.
 * Before that, `crash` stands as it would outside.
 */
export function blameInEnvironment(
  { live }: RunEnvironment,
  program: ProgramRun,
  crash: Stop | undefined,
  { subject, exit, complaint, hasAsked, leftOut }: EndedProgram,
): Stop | undefined {
  if (!crash) return undefined;
  if (!live?.machine.isAlive)
    return new Stop('environment_error', `${subject} ended, since its environment was killed from outside.`);
  const left = findLeftBehind(program, complaint, leftOut);
  const cure = left
    ? ` The environment gets only the files that it names. Add (depends-on "${left}") to it, and fork.`
    : '';
  const message = `${subject} ${exit.how}.${cure}${complaint}`;
  if (hasAsked) return new Stop('program_error', message);
  if (left) return new FatalStop('program_blocked', message);
  if (!complaint.includes('bwrap: execvp')) return crash;
  return new FatalStop(
    'program_blocked',
    `${subject} cannot be started in the environment. Put it into the image, or (mount "DIR") its folder, and that of its Python.${complaint}`,
  );
}

/** A file or a folder that a program missed, and that lies beside it on this machine. It is from the plan's folder. */
function findLeftBehind({ files, folder }: ProgramRun, complaint: string, leftOut: string[]): string | undefined {
  const given = files.map(({ file }) => file);
  const [, module, member, from] = MISSED_MODULE.exec(complaint) ?? [];
  const python = (module ?? (member && `${from}.${member}`))?.replaceAll('.', '/');
  const node = MISSED_RELATIVE.exec(complaint)?.[1];
  const names = [...(python ? [`${python}.py`, python] : []), ...(node ? [node, `${node}.js`] : [])];
  const top = findCommonFolder(folder, given);
  const missed = [
    ...given.flatMap((file) => names.map((name) => join(dirname(file), name))),
    ...[...complaint.matchAll(MISSED_PATH)].map(([, path = '']) => join(top, path)),
  ].find((path) => findStats(path) && !given.some((file) => file === path || isInside(path, file)));
  // A dataset or a .env is kept from it on purpose.
  return missed && !leftOut.includes(basename(missed)) ? portablePath(folder, missed) : undefined;
}

/** Gives its command, with the paths that its scripts have there. */
async function putFiles(live: Environment, { argv, files, folder }: ProgramRun): Promise<string[]> {
  const paths = files.map(({ file }) => file);
  const top = findCommonFolder(folder, paths);
  const locate = (file: string): string => posix.join(PROGRAM_FOLDER, portablePath(top, file));
  if (files.length > 0)
    await live.put({ copies: files.map(({ file }) => ({ source: file, target: locate(file) })), files: [] });
  return argv.map((word) => (paths.includes(resolve(folder, word)) ? locate(resolve(folder, word)) : word));
}
