// A program that runs `(in environment)`. It can reach its endpoint, and nothing else of this machine.

import { posix, resolve } from 'node:path';
import { findCommonFolder } from '../../base/paths.js';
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
  crash: Stop | undefined,
  { subject, exit, complaint, hasAsked }: Pick<EndedProgram, 'subject' | 'exit' | 'complaint' | 'hasAsked'>,
): Stop | undefined {
  if (!crash) return undefined;
  if (!live?.machine.isAlive)
    return new Stop('environment_error', `${subject} ended, since its environment was killed from outside.`);
  if (hasAsked) return new Stop('program_error', `${subject} ${exit.how}.${complaint}`);
  if (!complaint.includes('bwrap: execvp')) return crash;
  return new FatalStop(
    'program_blocked',
    `${subject} cannot be started in the environment. Put it into the image, or (mount "DIR") its folder, and that of its Python.${complaint}`,
  );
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
