import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Event, OutcomeEvent } from './events.js';
import { ownerOf } from './format.js';
import { logLine } from './log-line.js';
import { Transcripts } from './transcripts.js';

const BUFFER_CHARACTERS = 32 * 1024;

/** Writes the readable views of a journal, from its first event on. */
export class Views {
  private readonly log: number;
  private readonly transcripts: Transcripts | undefined;
  private unwritten = '';

  constructor(
    readonly folder: string,
    transcripts: boolean,
  ) {
    this.log = openSync(join(folder, 'journal.log'), 'w');
    this.transcripts = transcripts ? new Transcripts(folder) : undefined;
  }

  add(event: Event, seq: number): void {
    this.transcripts?.add(event);
    if (event.type === 'outcome' && event.kind === 'patch') this.writePatch(event);
    this.unwritten += `${seq} ${logLine(event)}\n`;
    if (this.unwritten.length > BUFFER_CHARACTERS) this.writeLog();
  }

  flush(): void {
    this.writeLog();
    this.transcripts?.flush();
  }

  private writeLog(): void {
    if (this.unwritten !== '') writeFileSync(this.log, this.unwritten);
    this.unwritten = '';
  }

  private writePatch({ key, value }: OutcomeEvent): void {
    mkdirSync(join(this.folder, 'patches'), { recursive: true });
    const { agent, activation } = ownerOf(key);
    const finalist = /patch\.(\d+)$/.exec(key)?.[1] ?? 1;
    writeFileSync(
      join(this.folder, 'patches', `${agent.replace(/[./\\]/g, '_')}-${activation}-${finalist}.patch`),
      String(value),
    );
  }

  close(): void {
    try {
      this.flush();
    } catch {
      // Whoever needed the log whole has flushed it, and has heard of any failure.
    }
    closeSync(this.log);
    this.transcripts?.close();
  }
}
