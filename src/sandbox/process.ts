import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '../base/errors.js';
import { MEGABYTE } from '../base/files.js';
import { type CommandResult, SandboxError } from './backend.js';
import { superviseGroup } from './process-group.js';

const MAX_OUTPUT_MEGABYTES = 8;
const KEPT_BYTES = 16 * 1024;

export interface ProcessStart {
  argv: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
  timeoutS: number;
  signal?: AbortSignal;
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
}: ProcessStart): Promise<CommandResult & { status: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, cwd, detached: true, stdio: ['ignore', 'pipe', 'pipe', 'pipe'] });
    let tail = Buffer.alloc(0);
    let bytes = 0;
    let status = '';
    let stopped: CommandResult['stopped'];
    const kill = superviseGroup(child);
    const stop = (why: CommandResult['stopped']): void => {
      stopped ??= why;
      kill();
    };
    const timer = setTimeout(stop, timeoutS * 1000, 'timeout');
    signal?.addEventListener('abort', kill);
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk: Buffer) => {
        tail = Buffer.concat([tail, chunk]).subarray(-KEPT_BYTES);
        bytes += chunk.length;
        if (bytes > MAX_OUTPUT_MEGABYTES * MEGABYTE) stop('output');
      });
    }
    (child.stdio[3] as Readable).on('data', (chunk: Buffer) => {
      status = (status + chunk).slice(-1000);
    });
    child.on('error', (error) => reject(new SandboxError(`Cannot start ${program}: ${messageOf(error)}.`)));
    child.on('exit', () => clearTimeout(timer));
    child.on('close', (exitCode) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', kill);
      resolve({ exitCode: stopped ? null : exitCode, output: tail.toString(), ...(stopped && { stopped }), status });
    });
    if (signal?.aborted) kill();
  });
}
