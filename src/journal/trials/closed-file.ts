// The compressed part of a sweep's store: gzip members one after the other, which `zcat` reads as one file.

import { appendFileSync, existsSync, readFileSync, truncateSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { gunzipSync, gzipSync, inflateRawSync } from 'node:zlib';
import { codeOf, damageError, JournalError } from '../../base/errors.js';
import { cleanText, MEGABYTE } from '../../base/files.js';
import { hashJson } from '../../base/hash.js';
import { writeWhole } from '../../base/whole-file.js';
import { MAX_TRIALS } from '../format.js';
import { readFrom, requirePlainFile } from '../lines.js';
import type { JournalLine } from '../source.js';
import { StoredLines } from './stored-lines.js';

/** One member: its bytes, the number of its first line, how many it has, and their trials as ranges. */
type Block = { offset: number; bytes: number; line: number; lines: number; trials: [first: number, last: number][] };

const BLOCK_BYTES = 128 * 1024;
/** One trial may bring a line of the greatest length, with others before it. */
const MAX_BLOCK_BYTES = 300 * MEGABYTE;
/** Much of a journal is hashes, which no greater effort makes smaller. */
const QUICK = { level: 1 };
const KEPT_BLOCKS = 64;
const BUCKET_TRIALS = 256;
/** The index is written whole, so a large one waits until its file has grown by this share. */
const INDEX_LAG = 1 / 64;
/** Up to the bytes that name the level and the operating system. */
const HEADER = gzipSync('').subarray(0, 8);
const [HEADER_BYTES, TRAILER_BYTES] = [10, 8];

export class ClosedFile {
  private readonly blocks: Block[] = [];
  /** The ranges that have some of each run of trials, in the order of their blocks. */
  private readonly buckets = new Map<number, { first: number; last: number; block: Block }[]>();
  /** The one that was used last stands last. */
  private readonly unpacked = new Map<Block, StoredLines>();
  private indexedBytes: number;

  /** Only its first `bytes` count. What lies beyond is from a compression that was cut short. */
  constructor(
    readonly file: string,
    private readonly indexFile: string,
    public bytes: number,
  ) {
    const indexed = this.readIndex()?.filter((block) => endOf([block]) <= bytes) ?? [];
    this.indexedBytes = endOf(indexed);
    for (const block of this.scan(indexed)) this.keep(block);
  }

  has(trial: number): boolean {
    return this.findBlocks(trial).length > 0;
  }

  lines(trial: number): JournalLine[] {
    return this.findBlocks(trial).flatMap((block) => this.unpack(block).lines(trial));
  }

  /** Adds these lines, which are on the disk for good when this returns. A failure leaves the file as it was. */
  append(lines: StoredLines): void {
    const added: Block[] = [];
    const members = [...splitIntoBlocks(lines)].map(({ parts, trials }) => {
      const member = gzipSync(Buffer.concat(parts), QUICK);
      added.push(blockAfter(added.at(-1) ?? this.blocks.at(-1), member.length, parts.length, trials));
      return member;
    });
    try {
      this.dropExcess();
      appendFileSync(this.file, Buffer.concat(members), { flush: true });
    } catch (error) {
      this.dropExcess();
      throw error;
    }
    for (const block of added) this.keep(block);
    this.bytes = endOf(this.blocks);
  }

  updateIndex(mayLag: boolean): void {
    if (this.bytes - this.indexedBytes <= (mayLag ? INDEX_LAG * this.bytes : 0)) return;
    writeWhole(this.indexFile, indexText(this.blocks));
    this.indexedBytes = this.bytes;
  }

  /** An index may lag behind its file, but what it has must be right. */
  verify(): void {
    const blocks = this.scan([]);
    if (!existsSync(this.indexFile)) return;
    const indexed = this.readIndex();
    if (indexed && isDeepStrictEqual(indexed.slice(0, blocks.length), blocks.slice(0, indexed.length))) return;
    throw new JournalError(`${this.indexFile} does not match ${this.file}. Delete the index, which is rebuilt.`);
  }

  private dropExcess(): void {
    if (existsSync(this.file)) truncateSync(this.file, this.bytes);
  }

  private keep(block: Block): void {
    this.blocks.push(block);
    for (const [first, last] of block.trials) {
      for (
        let bucket = Math.floor(first / BUCKET_TRIALS);
        bucket * BUCKET_TRIALS <= Math.min(last, MAX_TRIALS);
        bucket++
      )
        if (!this.buckets.get(bucket)?.push({ first, last, block })) this.buckets.set(bucket, [{ first, last, block }]);
    }
  }

  private findBlocks(trial: number): Block[] {
    const near = this.buckets.get(Math.floor(trial / BUCKET_TRIALS)) ?? [];
    return near.filter(({ first, last }) => first <= trial && trial <= last).map(({ block }) => block);
  }

  /** Nothing, if it is missing or was changed. */
  private readIndex(): Block[] | undefined {
    try {
      requirePlainFile(this.indexFile);
      const text = cleanText(readFileSync(this.indexFile, 'utf8'));
      const { blocks } = JSON.parse(text);
      return text === indexText(blocks) ? blocks : undefined;
    } catch {
      return undefined;
    }
  }

  /** Makes the rest of the index from the file. */
  private scan(known: Block[]): Block[] {
    const blocks = [...known];
    while (endOf(blocks) < this.bytes) {
      const block = blockAfter(blocks.at(-1), this.measureMember(endOf(blocks)), 0, []);
      const lines = this.unpack(block);
      blocks.push(blockAfter(blocks.at(-1), block.bytes, lines.count, lines.listTrials()));
    }
    return blocks;
  }

  /** A member does not state its length, so this inflates more and more of the file until one ends. */
  private measureMember(offset: number): number {
    for (let window = BLOCK_BYTES; ; window *= 4) {
      const bytes = this.read(offset, Math.min(window, this.bytes - offset));
      try {
        const inflated = inflateRawSync(bytes.subarray(HEADER_BYTES), { info: true, maxOutputLength: MAX_BLOCK_BYTES });
        return (
          HEADER_BYTES +
          (inflated as unknown as { engine: { bytesWritten: number } }).engine.bytesWritten +
          TRAILER_BYTES
        );
      } catch (error) {
        if (codeOf(error) !== 'Z_BUF_ERROR' || bytes.length < window) throw this.damaged(offset);
      }
    }
  }

  private unpack(block: Block): StoredLines {
    const lines = this.unpacked.get(block) ?? new StoredLines(this.file, this.inflate(block), block.line);
    this.unpacked.delete(block);
    this.unpacked.set(block, lines);
    if (this.unpacked.size > KEPT_BLOCKS) this.unpacked.delete(this.unpacked.keys().next().value as Block);
    return lines;
  }

  private inflate({ offset, bytes }: Block): Buffer {
    const member = this.read(offset, bytes);
    if (!member.subarray(0, HEADER.length).equals(HEADER)) throw this.damaged(offset);
    try {
      return gunzipSync(member, { maxOutputLength: MAX_BLOCK_BYTES });
    } catch {
      throw this.damaged(offset);
    }
  }

  private read(position: number, length: number): Buffer {
    if (!existsSync(this.file)) throw damageError(this.file, 'this file is missing');
    requirePlainFile(this.file);
    return readFrom(this.file, position, length);
  }

  private damaged(offset: number): JournalError {
    return damageError(this.file, `the part from byte ${offset} on cannot be unpacked`);
  }
}

/** In the order of the trials, so that most of them lie in one block. */
function* splitIntoBlocks(lines: StoredLines): Generator<{ parts: Uint8Array[]; trials: number[] }> {
  let block = { parts: [] as Uint8Array[], bytes: 0, trials: [] as number[] };
  for (const trial of lines.listTrials()) {
    for (const line of lines.bytes(trial)) {
      block.parts.push(line);
      block.bytes += line.length;
      if (block.trials.at(-1) !== trial) block.trials.push(trial);
      if (block.bytes < BLOCK_BYTES) continue;
      yield block;
      block = { parts: [], bytes: 0, trials: [] };
    }
  }
  if (block.bytes > 0) yield block;
}

function blockAfter(last: Block | undefined, bytes: number, lines: number, trials: number[]): Block {
  const ranges: Block['trials'] = [];
  for (const trial of trials) {
    const range = ranges.at(-1);
    if (range?.[1] === trial - 1) range[1] = trial;
    else ranges.push([trial, trial]);
  }
  return {
    offset: last ? last.offset + last.bytes : 0,
    bytes,
    line: last ? last.line + last.lines : 1,
    lines,
    trials: ranges,
  };
}

function endOf(blocks: Block[]): number {
  const last = blocks.at(-1);
  return last ? last.offset + last.bytes : 0;
}

function indexText(blocks: Block[]): string {
  return `${JSON.stringify({ check: hashJson(blocks), blocks })}\n`;
}
