import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { codeOf } from '../../base/errors.js';
import { isObject, jsonOrText } from '../../base/json.js';
import { TRIALS_FOLDER } from '../format.js';
import type { Grid } from '../grid.js';
import { trialPath } from '../grid.js';
import { readLines } from '../lines.js';
import type { JournalSource } from '../source.js';
import { ClosedFile } from './closed-file.js';
import { SharedStarts } from './shared-starts.js';
import { StoredLines, unmarkLine } from './stored-lines.js';
import type { TrialStore } from './trial-store.js';

const OPEN_FILE = /^open-(\d+)\.jsonl$/;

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
    this.closed = new ClosedFile(closedFile, join(this.folder, 'index.json'), this.readOpenFile(closedFile));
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

  /** Gives how many bytes of the closed file count. A writer may be moving lines meanwhile. */
  private readOpenFile(closedFile: string): number {
    const measure = (): number => statSync(closedFile, { throwIfNoEntry: false })?.size ?? 0;
    const size = measure();
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    const offsets = names.flatMap((name) => OPEN_FILE.exec(name)?.[1] ?? []).map(Number);
    if (offsets.length === 0) return measure() === size ? size : this.readOpenFile(closedFile);
    const open = this.beginOpenFile(Math.max(...offsets));
    try {
      for (const { text, bytes, whole } of readLines(open.file)) {
        if (!whole) break;
        open.lines.add(`${text.trimEnd()}\n`);
        open.bytes += bytes;
      }
    } catch (error) {
      if (codeOf((error as Error).cause) !== 'ENOENT' || measure() === 0 || !names.includes(basename(open.file)))
        throw error;
      this.open = undefined;
      return this.readOpenFile(closedFile);
    }
    return Math.max(...offsets);
  }
}
