import { closeSync, existsSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fse from 'fs-extra';
import type { Event, OutcomeEvent } from './events.js';
import { sweepAround } from './folders.js';
import type { Tail } from './format.js';
import { Key } from './key.js';
import { eventsReadBefore } from './lines.js';
import { logLine } from './log-line.js';
import { Transcripts } from './transcripts.js';

const BUFFER_CHARACTERS = 32 * 1024;

/** Writes the readable views of a journal, from its first event on. */
export class Views {
  private readonly log: number | undefined;
  private transcripts: Transcripts | undefined;
  private unwritten = '';

  constructor(private readonly folder: string) {
    const log = join(folder, 'journal.log');
    // A sweep may have a million trials, so they get no log. One from an older release is kept up to date.
    this.log = sweepAround(folder) && !existsSync(log) ? undefined : openSync(log, 'w');
  }

  add(event: Event, seq: number): void {
    if (event.type === 'start' && event.transcripts) this.transcripts = new Transcripts(this.folder);
    this.transcripts?.add(event);
    if (event.type === 'outcome' && event.kind === 'patch') this.writePatch(event);
    if (this.log === undefined) return;
    this.unwritten += `${seq} ${logLine(event)}\n`;
    if (this.unwritten.length > BUFFER_CHARACTERS) this.writeLog();
  }

  flush(): void {
    this.writeLog();
    this.transcripts?.flush();
  }

  private writeLog(): void {
    if (this.log !== undefined && this.unwritten !== '') writeFileSync(this.log, this.unwritten);
    this.unwritten = '';
  }

  private writePatch({ key, value }: OutcomeEvent): void {
    const parsed = Key.parse(key);
    const name = `${parsed.agent.replace(/[./\\]/g, '_')}-${parsed.activation}-${parsed.numberOf('patch') ?? 1}.patch`;
    fse.outputFileSync(join(this.folder, 'patches', name), String(value));
  }

  close(): void {
    try {
      this.flush();
    } catch {
      // Whoever needed the log whole has flushed it, and has heard of any failure.
    }
    if (this.log !== undefined) closeSync(this.log);
    this.transcripts?.close();
  }
}

/** Writes the views of a journal that has just been read. */
export function rewriteViews(folder: string, tail: Tail): void {
  const views = new Views(folder);
  try {
    for (const event of eventsReadBefore(folder, tail)) views.add(event, event.seq);
    views.flush();
  } finally {
    views.close();
  }
}
