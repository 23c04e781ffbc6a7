import { join, resolve } from 'node:path';
import { codeOf } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { JsonObject } from '../base/json.js';
import { canonicalJson } from '../base/json.js';
import { tell } from '../base/listener.js';
import { redactMessage } from '../base/secrets/redaction.js';
import { Stop } from '../base/stop.js';
import type { Sink } from './append-file.js';
import { AppendFile } from './append-file.js';
import type { Event, JournalEvent } from './events.js';
import { identifyFile } from './files/file-content.js';
import type { FileRef } from './files/file-ref.js';
import { FileStore } from './files/file-store.js';
import type { Tail } from './format.js';
import { EVENTS_FILE, SCRATCH_FOLDER } from './format.js';
import { chainHash } from './hashing.js';
import type { JournalSource } from './source.js';
import { eventsReadBefore, folderSource } from './source.js';
import { Views } from './views/views.js';

export type EventListener = (event: JournalEvent) => void;

export interface Listeners {
  /** Gets its own copy of each event, once that is written. */
  onEvent?: EventListener;
  /** Sees each event at once, for the command line's display. */
  onAppend?: (event: Event) => void;
}

const BUFFER_CHARACTERS = 32 * 1024;
const IDLE_MS = 50;

const CLOSED = new Stop('journal_error', 'The run has ended, and its journal is closed.');

/** Where a journal is written, and from where on. */
export interface JournalTarget {
  address: string;
  /** Holds its run's private copies. */
  scratch: string;
  files: FileStore;
  sink: Sink;
  views?: Views;
  /** What it holds already. */
  held?: { source: JournalSource; tail: Tail };
}

/** Appends events to a chain, and keeps its readable views up to date. */
export class JournalWriter {
  readonly folder: string;
  readonly scratch: string;
  readonly files: FileStore;
  private readonly sink: Sink;
  private readonly views: Views | undefined;
  private last: Pick<Tail, 'seq' | 'hash'>;
  private readonly storedIds = new Set<string>();
  private unwritten: { event: Event; seq: number; line: string }[] = [];
  private unwrittenCharacters = 0;
  private seqAtLastLook = 0;
  private viewFailure: Stop | undefined;
  private broken: Stop | undefined;
  /** While a run waits for something slow, its folder shows how far it has come. */
  private readonly timer: NodeJS.Timeout | undefined;

  /** The views are written anew, since a kill may have left them behind. */
  constructor(
    { address, scratch, files, sink, views, held }: JournalTarget,
    private readonly listeners: Listeners = {},
  ) {
    [this.folder, this.scratch, this.sink, this.views] = [address, scratch, sink, views];
    this.files = files;
    this.timer = views && setInterval(() => this.flushIfIdle(), IDLE_MS).unref();
    this.last = held?.tail ?? { seq: 0, hash: '' };
    try {
      if (held && !held.tail.endsInNewline) sink.write(['\n']);
      for (const event of held ? eventsReadBefore(held.source, held.tail) : []) {
        this.noteStored(event);
        views?.add(event, event.seq);
      }
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Writes a folder's `events.jsonl`. With a tail, it goes on after that event. */
  static inFolder(folder: string, tail?: Tail, listeners?: Listeners): JournalWriter {
    const views = new Views(folder);
    const sink = new AppendFile(join(folder, EVENTS_FILE), tail?.bytes);
    const held = tail && { source: folderSource(folder), tail };
    return new JournalWriter(
      { address: folder, scratch: resolve(folder, SCRATCH_FOLDER), files: FileStore.open(folder), sink, views, held },
      listeners,
    );
  }

  get hasViews(): boolean {
    return this.views !== undefined;
  }

  get isWatched(): boolean {
    return this.listeners.onEvent !== undefined;
  }

  /** Whether the message or the settings with this id are in the journal. */
  holds(id: string): boolean {
    return this.storedIds.has(id);
  }

  /** Keeps a file that an event is about to name. */
  keepFile(bytes: Uint8Array): FileRef {
    const file = identifyFile(bytes);
    try {
      return this.files.put(bytes, file);
    } catch (error) {
      throw writeFailure(this.folder, error);
    }
  }

  /** The event waits for the next `write`, so that a whole call costs one system call. */
  append(given: Event): void {
    // No replay reads a warning, and it may quote a server.
    const event = given.type === 'warning' ? { ...given, text: redactMessage(given.text) } : given;
    const seq = this.last.seq + 1;
    const { json, canonical } = serialise(event);
    const hash = chainHash(this.last.hash, seq, canonical);
    const line = `{"seq":${seq},${json.slice(1, -1)},"hash":"${hash}"}\n`;
    this.last = { seq, hash };
    this.unwritten.push({ event, seq, line });
    this.unwrittenCharacters += line.length;
    this.noteStored(event);
    tell(this.listeners.onAppend, event);
    if (this.unwrittenCharacters > BUFFER_CHARACTERS) this.write();
  }

  /** Hands the waiting events to the system, after which they survive the death of this process. */
  write(): void {
    if (this.broken) throw this.broken;
    const { unwritten } = this;
    if (unwritten.length === 0) return;
    this.unwritten = [];
    this.unwrittenCharacters = 0;
    try {
      this.sink.write(unwritten.map(({ line }) => line));
    } catch (error) {
      throw this.breakOff(error);
    }
    if (this.isWatched) for (const { line } of unwritten) tell(this.listeners.onEvent, JSON.parse(line));
    this.updateViews(() => {
      for (const { event, seq } of unwritten) this.views?.add(event, seq);
    });
  }

  /** Makes the events survive a loss of power too. Other trials go on meanwhile. */
  async sync(): Promise<void> {
    this.write();
    await this.sink.sync().catch((error: unknown) => {
      throw this.breakOff(error);
    });
  }

  /** Brings every file up to date. */
  flush(): void {
    this.write();
    this.updateViews(() => this.views?.flush());
  }

  close(): void {
    clearInterval(this.timer);
    this.sink.close();
    try {
      this.views?.flush();
    } catch {
      // Whoever needed the log whole has flushed it, and has heard of any failure.
    }
    this.views?.close();
    this.broken ??= CLOSED;
  }

  /** A failure here stops the run, but leaves the journal open for the replies that are still in flight. */
  private updateViews(update: () => void): void {
    if (this.viewFailure) throw this.viewFailure;
    try {
      update();
    } catch (error) {
      this.viewFailure = writeFailure(this.folder, error);
      throw this.viewFailure;
    }
  }

  private noteStored(event: Event): void {
    if (event.type === 'message' || event.type === 'settings') this.storedIds.add(event.id);
  }

  private flushIfIdle(): void {
    const isIdle = this.seqAtLastLook === this.last.seq;
    this.seqAtLastLook = this.last.seq;
    if (!isIdle) return;
    try {
      this.flush();
    } catch {
      // The run hears of it at its next write.
    }
  }

  /** Refuses further writes, since a reader accepts a partial line only at the end of the file. */
  private breakOff(error: unknown): Stop {
    this.broken = writeFailure(this.folder, error);
    return this.broken;
  }
}

/** A line keeps the order of an event's keys, which templates can see. Its hash is of the keys in sorted order. */
function serialise(event: Event): { json: string; canonical: string } {
  const json = JSON.stringify(event);
  return { json, canonical: hasSortedKeys(event) ? json : canonicalJson(event) };
}

function hasSortedKeys(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return true;
  if (Array.isArray(value)) return value.every(hasSortedKeys);
  let previous = '';
  for (const key in value) {
    if (key < previous || !hasSortedKeys((value as JsonObject)[key])) return false;
    previous = key;
  }
  return true;
}

export function writeFailure(folder: string, error: unknown): Stop {
  const isFull = ['ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '');
  return new Stop(isFull ? 'disk_full' : 'journal_error', fileError('write to', folder, error).message, error);
}
