import { mkdirSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { MEGABYTE } from '../../base/files.js';
import { AppendFile } from '../append-file.js';
import { FileStore } from '../files/file-store.js';
import type { Tail } from '../format.js';
import { SCRATCH_FOLDER } from '../format.js';
import { Views } from '../views/views.js';
import type { JournalTarget } from '../writer.js';
import { PackedTrials } from './packed-trials.js';
import { markLine } from './stored-lines.js';

const MOST_OPEN_BYTES = MEGABYTE;

/** Appends to a sweep's store. Whoever makes one must hold the sweep's lock. */
export class TrialWriter extends PackedTrials {
  private sink: AppendFile | undefined;
  /** After a failed write the file may end in a part of a line, which no line may follow. */
  private failure: { error: unknown } | undefined;
  private mayCompress = true;

  /** Where a trial's journal goes. With a tail, it goes on after that event. */
  target(trial: number, hasViews: boolean, tail?: Tail): JournalTarget {
    const source = this.journal(trial);
    return {
      address: source.address,
      scratch: resolve(this.sweepFolder, SCRATCH_FOLDER, String(trial)),
      files: new FileStore([this.sweepFolder]),
      sink: { write: (lines) => this.append(trial, lines), sync: () => this.sync(), close: () => {} },
      views: hasViews ? new Views(source.address, {}) : undefined,
      held: tail && { source, tail },
    };
  }

  /** Takes whole lines of a trial's journal. */
  append(trial: number, lines: string[]): void {
    if (this.failure) throw this.failure.error;
    const open = this.open ?? this.beginOpenFile(this.closed.bytes);
    try {
      this.sink ??= this.openSink(open.file, open.bytes);
      const text = lines
        .map((line) => markLine(trial, line.startsWith('{"seq":1,') ? this.shared.shorten(line) : line))
        .join('');
      this.sink.write([text]);
      open.bytes += open.lines.add(text);
    } catch (error) {
      this.failure = { error };
      throw error;
    }
    if (open.bytes <= MOST_OPEN_BYTES) return;
    this.compress();
    this.updateIndex(true);
  }

  /** With no file open, all lines are in the closed one, and synced. */
  async sync(): Promise<void> {
    await this.sink?.sync();
  }

  close(): void {
    this.compress();
    this.updateIndex(false);
    this.closeSink();
  }

  private openSink(file: string, keptBytes: number): AppendFile {
    mkdirSync(this.folder, { recursive: true });
    return new AppendFile(file, keptBytes);
  }

  private closeSink(): void {
    this.sink?.close();
    this.sink = undefined;
  }

  private compress(): void {
    const { open } = this;
    if (!open?.lines.count || !this.mayCompress) return;
    try {
      this.closed.append(open.lines);
    } catch {
      // The lines are safe where they are. If the disk is full, the next write says so.
      this.mayCompress = false;
      return;
    }
    this.closeSink();
    this.open = undefined;
    // An earlier one that was left would count again, so those go first.
    for (const offset of this.listOpenOffsets().sort((left, right) => left - right))
      rmSync(join(this.folder, `open-${offset}.jsonl`));
  }

  private updateIndex(mayLag: boolean): void {
    try {
      this.closed.updateIndex(mayLag);
    } catch {
      // A reader rebuilds an index that lags behind.
    }
  }
}
