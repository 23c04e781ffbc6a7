import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Event } from '../events.js';
import type { Tail } from '../format.js';
import { LOG_FILE } from '../format.js';
import type { JournalSource } from '../source.js';
import { eventsReadBefore } from '../source.js';
import { logLine } from './log-line.js';
import type { ViewFile } from './transcripts.js';
import { renderPatch, Transcripts } from './transcripts.js';

const BUFFER_CHARACTERS = 32 * 1024;

/** Writes the readable views of a journal into a folder, from its first event on. */
export class Views {
  private readonly log: number | undefined;
  private readonly folders = new Set<string>();
  private transcripts: Transcripts | undefined;
  private unwritten = '';

  constructor(
    private readonly folder: string,
    private readonly wanted: { log?: boolean; transcripts?: boolean } = { log: true },
  ) {
    this.log = wanted.log ? openSync(join(folder, LOG_FILE), 'w') : undefined;
  }

  add(event: Event, seq: number): void {
    if (event.type === 'start' && (this.wanted.transcripts ?? event.transcripts)) this.transcripts = new Transcripts();
    for (const file of [...(this.transcripts?.render(event) ?? []), ...renderPatch(event)]) this.write(file);
    if (this.log === undefined) return;
    this.unwritten += `${seq} ${logLine(event)}\n`;
    if (this.unwritten.length > BUFFER_CHARACTERS) this.flush();
  }

  flush(): void {
    if (this.log !== undefined && this.unwritten !== '') writeFileSync(this.log, this.unwritten);
    this.unwritten = '';
  }

  close(): void {
    if (this.log !== undefined) closeSync(this.log);
  }

  private write([path, text]: ViewFile): void {
    const file = join(this.folder, path);
    if (!this.folders.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
    this.folders.add(dirname(file));
    writeFileSync(file, text);
  }
}

/** Writes the views of a journal that has just been read. */
export function rewriteViews({ source, tail }: { source: JournalSource; tail: Tail }, views: Views): void {
  try {
    for (const event of eventsReadBefore(source, tail)) views.add(event, event.seq);
    views.flush();
  } finally {
    views.close();
  }
}
