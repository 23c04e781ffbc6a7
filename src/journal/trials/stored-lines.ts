// In a sweep's store, each line of a trial's journal starts with the trial's number.

import { damageError } from '../../base/errors.js';
import type { JournalLine } from '../source.js';

const PREFIX = /^\{"trial":(\d+),/;
const LONGEST_PREFIX = 32;
const LINE_END = 10;

export function markLine(trial: number, line: string): string {
  return `{"trial":${trial},${line.slice(1)}`;
}

export function unmarkLine(text: string): string {
  return text.replace(PREFIX, '{');
}

/** A stretch of one of the store's files, by trial. It is kept as bytes, since so much text would swell the heap. */
export class StoredLines {
  private data: Buffer;
  /** Where each line starts, and then where the last one ends. */
  private readonly starts = [0];
  /** The places of each trial's lines among all. */
  private readonly places = new Map<number, number[]>();

  constructor(
    private readonly file: string,
    given: Uint8Array = Buffer.alloc(0),
    private readonly firstNumber = 1,
  ) {
    this.data = Buffer.from(given.buffer, given.byteOffset, given.length);
    this.index(given.length);
  }

  get count(): number {
    return this.starts.length - 1;
  }

  has(trial: number): boolean {
    return this.places.has(trial);
  }

  listTrials(): number[] {
    return [...this.places.keys()].sort((left, right) => left - right);
  }

  /** Takes whole lines, and gives their length in bytes. */
  add(text: string): number {
    const bytes = Buffer.byteLength(text);
    const end = this.end + bytes;
    if (end > this.data.length) this.data = Buffer.concat([this.data], 2 * end);
    this.data.write(text, this.end);
    this.index(end);
    return bytes;
  }

  /** Each with its line end. */
  bytes(trial: number): Uint8Array[] {
    return (this.places.get(trial) ?? []).map((at) => this.data.subarray(this.starts[at], this.starts[at + 1]));
  }

  lines(trial: number): JournalLine[] {
    return (this.places.get(trial) ?? []).map((at) => {
      const [start = 0, end = 0] = this.starts.slice(at, at + 2);
      const text = this.data.toString('utf8', start, end - 1);
      return { text, bytes: end - start, whole: true, file: this.file, number: this.firstNumber + at };
    });
  }

  private get end(): number {
    return this.starts[this.count] ?? 0;
  }

  private index(upTo: number): void {
    while (this.end < upTo) {
      const start = this.end;
      const end = this.data.indexOf(LINE_END, start) + 1;
      const trial = Number(
        PREFIX.exec(this.data.toString('latin1', start, Math.min(end, start + LONGEST_PREFIX)))?.[1],
      );
      if (Number.isNaN(trial))
        throw damageError(`${this.file}:${this.firstNumber + this.count}`, 'this line belongs to no trial');
      if (!this.places.get(trial)?.push(this.count)) this.places.set(trial, [this.count]);
      this.starts.push(end);
    }
  }
}
