import { lstatSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import type { JournalEvent } from '../../journal/events.js';
import { ChainReader } from '../../journal/reader.js';
import { folderSource } from '../../journal/source.js';
import { checkRows } from '../rows/sweep-rows.js';
import { beginRecord, completeRecord } from './read-sweep.js';
import type { SweepRecord } from './sweep-record.js';

/** Where a line lies in a journal's file. */
export type Span = { offset: number; bytes: number };

const EVENTS_IN_A_TURN = 1000;

/** Reads a sweep that may be growing, and each of its events only once. It takes no lock, and writes nothing. */
export class SweepFollower {
  private readonly reader = new ChainReader();
  private folded: SweepRecord | undefined;
  private seen: { ino: number; size: number; mtimeMs: number } | undefined;

  constructor(
    private readonly folder: string,
    private readonly visit: (event: JournalEvent, span: Span) => void,
  ) {}

  /** Whether the journal has changed in another way than by growing, so that it must be read from its start. */
  get isOutdated(): boolean {
    const { seen } = this;
    const now = lstatSync(folderSource(this.folder).file);
    return seen !== undefined && (now.ino !== seen.ino || (now.mtimeMs !== seen.mtimeMs && now.size <= seen.size));
  }

  /** The sweep as it stands now. Calls must not overlap. */
  async readOn(): Promise<SweepRecord> {
    const { tail } = this.reader;
    const source = folderSource(this.folder, tail);
    this.seen = lstatSync(source.file);
    let offset = tail.bytes;
    for (const event of this.reader.read(source)) {
      if (!this.folded) {
        this.folded = beginRecord(this.folder, event);
        checkRows(this.folded);
      }
      this.folded.add(event);
      this.visit(event, { offset, bytes: tail.bytes - offset });
      offset = tail.bytes;
      if (event.seq % EVENTS_IN_A_TURN === 0) await setImmediate();
    }
    return completeRecord(Object.assign((this.folded as SweepRecord).copy(), { tail: { ...tail } }));
  }
}
