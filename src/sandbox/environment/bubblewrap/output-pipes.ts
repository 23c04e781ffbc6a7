// Node gives a child sockets, which a script cannot open again as /dev/stderr. These are real pipes.

import { closeSync, constants, openSync, readSync } from 'node:fs';
import { Socket } from 'node:net';
import { codeOf } from '../../../base/errors.js';
import { type Holder, OWN } from './holder.js';

const BATCH = 64;
/** The most that a pipe can hold, in pieces. A process in the background may go on writing for ever. */
const [PIECE_BYTES, MOST_PIECES] = [64 * 1024, 16];

interface OutputPipe {
  /** For the child, as both of its streams, so that their order is the same in each run. Close it once that has started. */
  descriptor: number;
  /** Takes what is in the pipe now. Whatever comes later is read and dropped, so that no server in the background blocks. */
  finish(): void;
}

export class OutputPipes {
  private readonly ready: string[] = [];
  private made = 0;

  constructor(private readonly holder: Holder) {}

  async open(onData: (chunk: Buffer) => void): Promise<OutputPipe> {
    while (this.ready.length === 0) await this.makeMore();
    const file = this.holder.reach(this.ready.pop() as string);
    const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const descriptor = openSync(file, constants.O_WRONLY);
    const socket = new Socket({ fd, readable: true, writable: false });
    socket.on('data', onData).on('error', () => {});
    const finish = (): void => {
      for (let chunk = socket.read(); chunk !== null; chunk = socket.read());
      socket.off('data', onData).resume();
      for (let pieces = 0; pieces < MOST_PIECES && !socket.destroyed; pieces++) {
        const chunk = readPiece(fd);
        if (chunk.length === 0) break;
        onData(chunk);
      }
    };
    return { descriptor, finish };
  }

  static release({ descriptor }: OutputPipe): void {
    closeSync(descriptor);
  }

  private async makeMore(): Promise<void> {
    const paths = Array.from({ length: BATCH }, () => `${OWN}/pipe-${this.made++}`);
    await this.holder.runScript('make a pipe', 'exec mkfifo "$@"', paths);
    this.ready.push(...paths);
  }
}

function readPiece(fd: number): Buffer {
  const piece = Buffer.allocUnsafe(PIECE_BYTES);
  try {
    return piece.subarray(0, readSync(fd, piece));
  } catch (error) {
    if (codeOf(error) !== 'EAGAIN') throw error;
    return piece.subarray(0, 0);
  }
}
