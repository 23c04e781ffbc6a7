import { mkdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { MEGABYTE } from '../../base/files.js';
import { AppendFile } from '../append-file.js';
import type { Tail } from '../format.js';
import { SCRATCH_FOLDER } from '../format.js';
import { Views } from '../views.js';
import type { JournalTarget } from '../writer.js';
import { PackedTrials } from './packed-trials.js';
import { markLine } from './stored-lines.js';

const MOST_OPEN_BYTES = MEGABYTE;

/** Appends to a sweep's store. Whoever makes one must hold the sweep's lock. */
export class TrialWriter extends PackedTrials {
  private file: { name: string; sink: AppendFile } | undefined;
  /** After a failed write the file may end in a part of a line, which no line may follow. */
  private failure: { error: unknown } | undefined;
  private mayCompress = true;

  /** Where a trial's journal goes. With a tail, it goes on after that event. */
  target(trial: number, hasViews: boolean, tail?: Tail): JournalTarget {
    const source = this.journal(trial);
    return {
      address: source.address,
      scratch: resolve(this.sweepFolder, SCRATCH_FOLDER, String(trial)),
      sink: { write: (lines) => this.append(trial, lines), sync: () => this.sync(), close: () => {} },
      views: hasViews ? new Views(source.address, {}) : undefined,
      held: tail && { source, tail },
    };
  }

  /** Takes whole lines of a trial's journal. */
  append(trial: number, lines: string[]): void {
    if (this.failure) throw this.failure.error;
    try {
      this.file ??= this.openFile();
      const marked = lines.map((line) =>
        markLine(trial, line.startsWith('{"seq":1,') ? this.shared.shorten(line) : line),
      );
      this.file.sink.write(marked);
      for (const line of marked) this.keep(line.slice(0, -1), Buffer.byteLength(line), this.file.name);
    } catch (error) {
      this.failure = { error };
      throw error;
    }
    if (this.openSize.bytes > MOST_OPEN_BYTES) this.compress();
  }

  /** With no file open, all lines are in the closed one, and synced. */
  async sync(): Promise<void> {
    await this.file?.sink.sync();
  }

  close(): void {
    if (this.openSize.lines > 0) this.compress();
    this.file?.sink.close();
    this.file = undefined;
  }

  private openFile(): { name: string; sink: AppendFile } {
    const name = this.nameOpenFile(this.closed.bytes);
    mkdirSync(this.folder, { recursive: true });
    return { name, sink: new AppendFile(name, this.openSize.bytes) };
  }

  private compress(): void {
    if (!this.mayCompress) return;
    const name = this.nameOpenFile(this.closed.bytes);
    try {
      this.closed.append(this.open);
    } catch {
      // The lines are safe where they are. If the disk is full, the next write says so.
      this.mayCompress = false;
      return;
    }
    this.file?.sink.close();
    [this.file, this.open, this.openSize] = [undefined, new Map(), { bytes: 0, lines: 0 }];
    rmSync(name);
    try {
      this.closed.writeIndex();
    } catch {
      // A reader rebuilds an index that lags behind.
    }
  }
}
