import { closeSync, fdatasync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { codeOf, Stop } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { tell } from '../base/listener.js';
import { ChainedLines } from './chained-lines.js';
import type { Event, JournalEvent } from './events.js';
import { EVENTS_FILE } from './format.js';
import type { Tail } from './reader.js';
import type { Views } from './views.js';

export type EventListener = (event: JournalEvent) => void;

export interface Listeners {
  /** Gets its own copy of each event, once that is written. */
  onEvent?: EventListener;
  /** Is for the command line's display, which need not wait, and changes nothing. */
  onAppend?: (event: Event) => void;
}

/** What a journal that is reopened holds already. */
export interface Written {
  tail: Tail;
  /** Those of its messages and settings. */
  ids: Set<string>;
}

const BUFFER_BYTES = 32 * 1024;
const IDLE_MS = 50;

/** Appends to `events.jsonl`, and keeps its readable views up to date. */
export class JournalWriter {
  readonly folder: string;
  private readonly events: number;
  private readonly storedIds: Set<string>;
  private readonly lines: ChainedLines;
  private unwritten: Event[] = [];
  private broken: Stop | undefined;
  private readonly idleTimer = setTimeout(() => this.flushIfIdle(), IDLE_MS).unref();
  /** The last event when the timer was started, or nothing while it rests. */
  private timedFrom: number | undefined = 0;

  constructor(
    private readonly views: Views,
    private readonly listeners: Listeners = {},
    written?: Written,
  ) {
    this.folder = views.folder;
    this.storedIds = written?.ids ?? new Set();
    this.lines = new ChainedLines(written?.tail.seq, written?.tail.hash);
    this.events = openSync(join(this.folder, EVENTS_FILE), 'a');
    if (written) ftruncateSync(this.events, written.tail.bytes);
    if (written && !written.tail.endsInNewline) writeSync(this.events, '\n');
  }

  get isWatched(): boolean {
    return this.listeners.onEvent !== undefined;
  }

  /** Whether the message or the settings with this id are in the journal. */
  holds(id: string): boolean {
    return this.storedIds.has(id);
  }

  /** The event waits for the next `write`, so that a whole call costs one system call. Sorted keys are fastest. */
  append(event: Event): void {
    this.lines.add(event);
    this.unwritten.push(event);
    if (this.timedFrom === undefined) this.startTimer();
    tell(this.listeners.onAppend, event);
    if (event.type === 'message' || event.type === 'settings') this.storedIds.add(event.id);
    if (this.lines.size > BUFFER_BYTES) this.write();
  }

  /** Hands the waiting events to the system, after which they survive the death of this process. */
  write(): void {
    if (this.broken) throw this.broken;
    const { unwritten } = this;
    if (unwritten.length === 0) return;
    this.unwritten = [];
    const bytes = this.lines.take();
    try {
      for (let written = 0; written < bytes.length; ) written += writeSync(this.events, bytes, written);
      let seq = this.lines.seq - unwritten.length;
      for (const event of unwritten) this.views.add(event, ++seq);
    } catch (error) {
      throw this.breakOff(error);
    }
    if (this.isWatched)
      for (const line of bytes.toString().slice(0, -1).split('\n')) tell(this.listeners.onEvent, JSON.parse(line));
  }

  /** Makes the events survive a loss of power too. Other trials go on meanwhile. */
  async sync(): Promise<void> {
    this.write();
    await promisify(fdatasync)(this.events).catch((error: unknown) => {
      throw this.breakOff(error);
    });
  }

  /** Brings every file up to date. */
  flush(): void {
    this.write();
    try {
      this.views.flush();
    } catch (error) {
      throw this.breakOff(error);
    }
  }

  close(): void {
    clearTimeout(this.idleTimer);
    closeSync(this.events);
    this.broken ??= CLOSED;
  }

  private startTimer(): void {
    this.timedFrom = this.lines.seq;
    this.idleTimer.refresh();
  }

  /** While a run waits for something slow, its folder shows how far it has come. */
  private flushIfIdle(): void {
    if (this.timedFrom !== this.lines.seq) {
      this.startTimer();
      return;
    }
    this.timedFrom = undefined;
    try {
      this.flush();
    } catch {
      // The run hears of it at its next write.
    }
  }

  /** Nothing may follow a line that was written in part, or it would be damage rather than a torn end. */
  private breakOff(error: unknown): Stop {
    this.broken = writeFailure(this.folder, error);
    return this.broken;
  }
}

const CLOSED = new Stop('failed', 'journal_error', 'The run has ended, and its journal is closed.');

export function writeFailure(folder: string, error: unknown): Stop {
  const full = ['ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '');
  return new Stop('failed', full ? 'disk_full' : 'journal_error', fileError('write to', folder, error).message, error);
}
