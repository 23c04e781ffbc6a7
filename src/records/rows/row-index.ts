import { join } from 'node:path';
import { ROWS_FILE } from '../../journal/format.js';
import { readFrom, readLines } from '../../journal/lines.js';
import type { Row } from './row.js';
import { findHome, type SweepPlace } from './sweep-rows.js';

const WINDOW_BYTES = 16 * 1024;

/** Reads a sweep's rows by their positions, and keeps only where each one lies. */
export class RowIndex {
  private readonly file: string;
  /** Where each row starts, and then where the last one ends. */
  private readonly starts = [0];
  private window: { start: number; bytes: Buffer } = { start: 0, bytes: Buffer.alloc(0) };

  /** Only the first `count` rows can be read. */
  constructor(record: SweepPlace, count = record.start.rows) {
    this.file = join(findHome(record), ROWS_FILE);
    let end = 0;
    for (const { text, bytes } of readLines(this.file)) {
      end += bytes;
      if (text.trim() !== '' && this.starts.push(end) > count) break;
    }
  }

  read(position: number): Row {
    const [start = 0, end = 0] = this.starts.slice(position, position + 2);
    if (start < this.window.start || end > this.window.start + this.window.bytes.length)
      this.window = { start, bytes: readFrom(this.file, start, Math.max(end - start, WINDOW_BYTES)) };
    return JSON.parse(this.window.bytes.toString('utf8', start - this.window.start, end - this.window.start).trim());
  }
}
