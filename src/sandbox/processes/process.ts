import { type ChildProcess, spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '../../base/errors.js';
import { type CommandResult, SandboxError } from '../backend.js';
import { OutputTail } from './output-tail.js';
import { superviseGroup } from './process-group.js';

interface ProcessStart {
  argv: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
  timeoutS: number;
  signal?: AbortSignal;
  input?: string;
  /** How much of the end of its output is kept. */
  keptBytes?: number;
}

export function findProgram(name: string, path = process.env.PATH ?? ''): string | undefined {
  return path
    .split(delimiter)
    .flatMap((folder) => [join(folder, name), join(folder, `${name}.exe`)])
    .find(existsSync);
}

/** Runs a program in a process group of its own, and ends that whole group. `status` is what it wrote to descriptor 3. */
export function runProcess({
  argv: [program = '', ...args],
  env,
  cwd,
  timeoutS,
  signal,
  input,
  keptBytes,
}: ProcessStart): Promise<CommandResult & { status: string }> {
  return new Promise((resolve, reject) => {
    const stdin = input === undefined ? 'ignore' : 'pipe';
    const child = spawn(program, args, { env, cwd, detached: true, stdio: [stdin, 'pipe', 'pipe', 'pipe'] });
    child.stdin?.on('error', () => {}).end(input);
    let status = '';
    const kill = superviseGroup(child);
    const tail = new OutputTail(kill, keptBytes);
    const timer = setTimeout(() => tail.stop('timeout'), timeoutS * 1000);
    signal?.addEventListener('abort', kill);
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', tail.add);
    (child.stdio[3] as Readable).on('data', (chunk: Buffer) => {
      status = (status + chunk).slice(-1000);
    });
    child.on('error', (error) => reject(new SandboxError(`Cannot start ${program}: ${messageOf(error)}.`)));
    child.on('exit', () => clearTimeout(timer));
    child.on('close', (exitCode) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', kill);
      resolve({ ...tail.toResult(exitCode), status });
    });
    if (signal?.aborted) kill();
  });
}

/** Settles with the exit code, or with the error if it could not start. It never rejects. */
export function waitForEnd(child: ChildProcess): Promise<unknown> {
  return new Promise((resolve) => child.on('error', resolve).on('close', resolve));
}
