import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, JournalError } from '../../base/errors.js';
import { fileError } from '../../base/files.js';
import { isObject, jsonOrText } from '../../base/json.js';
import { TRIALS_FOLDER } from '../format.js';
import type { Grid } from '../grid.js';
import { trialPath } from '../grid.js';
import { readLines, requirePlainFile } from '../lines.js';
import type { JournalSource } from '../source.js';
import { ClosedFile } from './closed-file.js';
import { SharedStarts } from './shared-starts.js';
import { StoredLines, unmarkLine } from './stored-lines.js';
import type { TrialStore } from './trial-store.js';

const OPEN_FILE = /^open-(0|[1-9]\d{0,14})\.jsonl$/;

/** Its whole lines, and how many of its bytes they are. */
type OpenFile = { file: string; lines: StoredLines; bytes: number };

/**
 * Reads a sweep's store. New lines lie in `open-N.jsonl`, and move from there to the end of `closed.jsonl.gz`.
 * N is how many bytes of the closed file came before them, so a move counts only once the open file is gone.
 */
export class PackedTrials implements TrialStore {
  protected readonly folder: string;
  protected readonly shared: SharedStarts;
  protected readonly closed: ClosedFile;
  protected open: OpenFile | undefined;

  constructor(
    protected readonly sweepFolder: string,
    protected readonly grid: Grid,
  ) {
    this.folder = join(sweepFolder, TRIALS_FOLDER);
    const closedFile = join(this.folder, 'closed.jsonl.gz');
    const readClosed = (bytes: number): ClosedFile =>
      new ClosedFile(closedFile, join(this.folder, 'index.json'), bytes);
    const { counted, size } = this.readOpenFile(closedFile);
    const whole = size > counted ? this.findOvertaking(() => readClosed(size)) : undefined;
    if (whole) this.open = undefined;
    this.closed = whole ?? readClosed(counted);
    // A writer adds to this file first, so it is read last.
    this.shared = new SharedStarts(join(this.folder, 'shared.jsonl'));
  }

  has(trial: number): boolean {
    return this.open?.lines.has(trial) || this.closed.has(trial);
  }

  journal(trial: number): JournalSource {
    return {
      address: join(this.sweepFolder, trialPath(this.grid, trial)),
      file: this.closed.file,
      lines: () =>
        [...this.closed.lines(trial), ...(this.open?.lines.lines(trial) ?? [])].map((line) => ({
          ...line,
          text: this.shared.restore(unmarkLine(line.text)),
        })),
    };
  }

  lacksEnd(trial: number): boolean {
    const last = this.open?.lines.lines(trial).at(-1);
    const event = last && jsonOrText(last.text);
    return isObject(event) && event.type !== 'end';
  }

  verify(): void {
    this.closed.verify();
  }

  protected beginOpenFile(closedBytes: number): OpenFile {
    const file = join(this.folder, `open-${closedBytes}.jsonl`);
    this.open = { file, lines: new StoredLines(file), bytes: 0 };
    return this.open;
  }

  /** The N of each open file. Only the greatest counts. */
  protected listOpenOffsets(): number[] {
    const names = unlessMissing(this.folder, () => readdirSync(this.folder)) ?? [];
    return names.flatMap((name) => OPEN_FILE.exec(name)?.[1] ?? []).map(Number);
  }

  /**
   * The whole closed file, if it has all the open file's lines. A copy that is brought up to date, as by rsync, keeps an
   * open file that has long been moved, and going by that would hide all the later trials.
   */
  private findOvertaking(readWhole: () => ClosedFile): ClosedFile | undefined {
    try {
      const [whole, open] = [readWhole(), (this.open as OpenFile).lines];
      const isMoved = (trial: number): boolean =>
        whole.lines(trial).some(({ text }) => text === open.lines(trial).at(-1)?.text);
      return open.listTrials().every(isMoved) ? whole : undefined;
    } catch (error) {
      // A move was cut short.
      if (error instanceof JournalError) return undefined;
      throw error;
    }
  }

  /** Gives the closed file's size, and how much of it came before the open file. A writer may be moving lines meanwhile. */
  private readOpenFile(closedFile: string): { counted: number; size: number } {
    const measure = (): number =>
      unlessMissing(closedFile, () => {
        requirePlainFile(closedFile);
        return lstatSync(closedFile).size;
      }) ?? 0;
    const size = measure();
    const offsets = this.listOpenOffsets();
    if (offsets.length === 0) return measure() === size ? { counted: size, size } : this.readOpenFile(closedFile);
    const open = this.beginOpenFile(Math.max(...offsets));
    try {
      for (const { text, bytes, whole } of readLines(open.file)) {
        if (!whole) break;
        open.lines.add(`${text.trimEnd()}\n`);
        open.bytes += bytes;
      }
    } catch (error) {
      if (codeOf((error as Error).cause) !== 'ENOENT' || measure() === 0) throw error;
      this.open = undefined;
      return this.readOpenFile(closedFile);
    }
    return { counted: Math.max(...offsets), size };
  }
}

function unlessMissing<Value>(path: string, read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw fileError('read', path, error);
  }
}
