// The commands of a live environment.

import { Stop } from '../../base/stop.js';
import type { CommandVerdict } from '../../journal/schemas/environment-event.js';
import { type CommandResult, noSuchProgram } from '../../sandbox/backend.js';
import type { Environment } from '../../sandbox/environment/environment.js';
import type { MachineCommand } from '../../sandbox/environment/machine.js';
import { loadApartCommand } from '../../sandbox/environment/requests.js';
import type { ApartCommand, ApartRequest } from '../../sandbox/environment/spec.js';
import { applyEdit, type EditOutcome, type TextEdit, WRITE_SCRIPT } from '../../sandbox/files/text-edit.js';
import { MAX_OUTPUT_BYTES } from '../../sandbox/processes/output-tail.js';
import type { EffectEnvironment } from '../effect.js';
import { untilInterrupted } from '../until-interrupted.js';
import type { RunEnvironment } from './run-environment.js';
import { requireUnchanged } from './unchanged.js';

const CURE = 'Give the environment an image that has it, or (mount "DIR") a folder that has it in bin/.';
/** Any other module may be one that the agents have to write. */
const MISSING_RUNNER = /^\S*python[\d.]*: No module named (pytest|tox|nose2?|coverage|mypy|ruff|pylint|flake8)\n$/;

/** A command of the agents, which counts against their time. */
export async function runForAgents(
  run: RunEnvironment,
  command: MachineCommand,
  outside: EffectEnvironment,
): Promise<CommandResult> {
  const live = run.live as Environment;
  const leftS = live.setup.limits.timeoutS - run.usedMs / 1000;
  if (leftS <= 0) throw describeTimeLimit(live);
  const timeoutS = Math.min(command.timeoutS, leftS);
  const onTime = (ms: number): void => {
    run.usedMs += ms;
  };
  const result = await untilInterrupted(outside, (signal) => live.run({ ...command, timeoutS }, signal, onTime));
  if (result.stopped === 'timeout' && timeoutS < command.timeoutS) throw describeTimeLimit(live);
  requireProgram(command.argv, result, live);
  return result;
}

export async function editForAgents(
  run: RunEnvironment,
  { path, timeoutS, ...edit }: TextEdit & { path: string; timeoutS: number },
  outside: EffectEnvironment,
): Promise<EditOutcome> {
  const read = await runForAgents(run, { argv: ['cat', '--', path], timeoutS, keptBytes: MAX_OUTPUT_BYTES }, outside);
  if (read.exitCode !== 0) return { ...read, output: read.output.slice(-500) };
  const edited = applyEdit(read.output, edit);
  if (typeof edited !== 'string') return edited;
  return runForAgents(run, { argv: ['sh', '-c', WRITE_SCRIPT, 'sh', path], input: edited, timeoutS }, outside);
}

export function runCritic(
  { live }: RunEnvironment,
  request: ApartRequest,
  folder: string,
  outside: EffectEnvironment,
): Promise<CommandVerdict> {
  requireUnchanged(request, folder, outside);
  return runApart(live as Environment, loadApartCommand(request, folder), outside);
}

export async function runApart(
  live: Environment,
  command: ApartCommand,
  outside: EffectEnvironment,
  leavesNoTrace = false,
): Promise<CommandVerdict> {
  const verdict = await untilInterrupted(outside, (signal) => live.runApart(command, signal, leavesNoTrace));
  requireProgram(command.argv, verdict, live);
  const runner = verdict.exitCode === 1 && MISSING_RUNNER.exec(verdict.output)?.[1];
  if (runner && command.argv.join(' ').includes(`-m ${runner}`)) throw noSuchProgram(runner, CURE);
  return verdict;
}

export function describeTimeLimit({ setup }: Environment): Stop {
  return new Stop(
    'environment_timeout',
    `The agents' commands have used up the environment's ${setup.limits.timeoutS} s. Raise its (limits (timeout_s N)), and fork the run.`,
  );
}

/** A program that the environment never had is no fault of the agents. One that they removed is. */
function requireProgram([program = '']: string[], { exitCode, output }: CommandResult, live: Environment): void {
  if (exitCode === 127 && output === `${program}: not found\n` && !program.includes('/') && !live.hadProgram(program))
    throw noSuchProgram(program, CURE);
}
