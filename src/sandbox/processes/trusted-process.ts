import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { codeOf } from '../../base/errors.js';
import { StreamRedactor } from '../../base/secrets/redaction.js';
import type { Launch } from '../backend.js';
import { superviseGroup } from './process-group.js';

const KEPT_CHARACTERS = 2000;
/** Waits for its input to close, which happens however this process dies, and then ends the group. */
const WATCHDOG = 'read _; kill -KILL "-$0"';

export type Exit = { code: number | null; signal?: string | null; how: string; couldStart: boolean };

/** A user's own program, outside the sandbox. It has a process group, none of which outlives it or sim-agent. */
export class TrustedProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Says how it ended, once its output is read. It never rejects. */
  readonly ended: Promise<Exit>;
  readonly kill: () => void;
  private errorText = '';
  /** Its errors are redacted before they are cut, since the rest of a secret may be too short to tell. */
  private readonly redactor = new StreamRedactor();

  constructor({ argv: [program = '', ...args], ...options }: Launch) {
    const child = spawn(program, args, { ...options, detached: process.platform !== 'win32' });
    this.child = child;
    this.kill = superviseGroup(child);
    const watchdog =
      child.pid === undefined
        ? undefined
        : spawn('/bin/sh', ['-c', WATCHDOG, String(child.pid)], {
            detached: true,
            env: {},
            stdio: ['pipe', 'ignore', 'ignore'],
          });
    // Windows has neither a shell nor groups.
    watchdog?.on('error', () => {});
    // A program need not read its input.
    child.stdin.on('error', () => {});
    child.stderr
      .setEncoding('utf8')
      .on('data', (text: string) => this.keep(this.redactor.push(text)))
      .on('end', () => this.keep(this.redactor.flush()));
    this.ended = new Promise((resolve) => {
      child.on('error', (error) =>
        resolve({
          code: null,
          couldStart: false,
          how: `cannot be started (${codeOf(error) === 'ENOENT' ? 'there is no such program' : error.message})`,
        }),
      );
      child.on('exit', () => watchdog?.kill('SIGKILL'));
      child.on('close', (code, signal) =>
        resolve({ code, signal, couldStart: true, how: signal ? `was ended by ${signal}` : `exited with ${code}` }),
      );
    });
  }

  /** The end of its standard error, to follow a sentence. */
  get complaint(): string {
    this.keep(this.redactor.release());
    return this.errorText.trim() === '' ? '' : ` The end of its standard error:\n${this.errorText.trim()}`;
  }

  private keep(text: string): void {
    this.errorText = (this.errorText + text).slice(-KEPT_CHARACTERS);
  }
}
