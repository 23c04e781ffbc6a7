import { MEGABYTE } from '../../base/files.js';
import type { CommandResult } from '../backend.js';

export const MAX_OUTPUT_BYTES = 8 * MEGABYTE;
const KEPT_BYTES = 16 * 1024;

/** Keeps the end of what a command prints, and why it was stopped. */
export class OutputTail {
  private tail = Buffer.alloc(0);
  private bytes = 0;
  private stopped: CommandResult['stopped'];

  constructor(
    private readonly kill: () => void,
    private readonly keptBytes = KEPT_BYTES,
  ) {}

  readonly add = (chunk: Buffer): void => {
    this.tail = Buffer.concat([this.tail, chunk]).subarray(-this.keptBytes);
    this.bytes += chunk.length;
    if (this.bytes > MAX_OUTPUT_BYTES) this.stop('output');
  };

  stop(why: CommandResult['stopped']): void {
    this.stopped ??= why;
    this.kill();
  }

  toResult(exitCode: number | null): CommandResult {
    const { stopped } = this;
    return { exitCode: stopped ? null : exitCode, output: this.tail.toString(), ...(stopped && { stopped }) };
  }
}
