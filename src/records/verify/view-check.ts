import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { JournalError } from '../../base/errors.js';
import { cleanText } from '../../base/files.js';
import type { EndEvent, JournalEvent } from '../../journal/events.js';
import { EVENTS_FILE, LOG_FILE } from '../../journal/format.js';
import { readLines } from '../../journal/lines.js';
import { logLine } from '../../journal/views/log-line.js';
import { renderPatch, Transcripts } from '../../journal/views/transcripts.js';
import { changedFileError, isPlainFileInside, readRecordFile } from '../record-files.js';

/** Holds `journal.log`, the transcripts and the patches to the events, as those are read. */
export class ViewCheck {
  private readonly log: Iterator<{ text: string; whole: boolean }, undefined> | undefined;
  private readonly transcripts: Transcripts | undefined;
  /** The first line or file that is wrong. */
  private changed: JournalError | undefined;
  /** The first that is only too short, as a kill may leave it. */
  private cutShort: { error: JournalError; seq: number } | undefined;

  private lastSeq = 0;

  constructor(private readonly folder: string) {
    this.log = isPlainFileInside(folder, LOG_FILE) ? readLines(join(folder, LOG_FILE)) : undefined;
    this.transcripts = existsSync(join(folder, 'agents')) ? new Transcripts() : undefined;
  }

  readonly add = (event: JournalEvent): void => {
    for (const [path, text] of [...(this.transcripts?.render(event) ?? []), ...renderPatch(event)]) {
      const found = readRecordFile(this.folder, path);
      if (found !== undefined) this.compare(path, found, text, event.seq, true);
    }
    const skipped = event.seq - this.lastSeq - 1;
    this.lastSeq = event.seq;
    if (!this.log) return;
    let line = this.log.next().value;
    // A later release also logs events that this one passes over.
    for (let count = 0; count < skipped; count++) line = this.log.next().value;
    const text = line?.text.replace(/\r$/, '') ?? '';
    this.compare(LOG_FILE, text, `${event.seq} ${logLine(event)}`, event.seq, !line?.whole);
  };

  /** Throws for the first view that was changed. Gives whether the log tells of a resume that the events have lost. */
  finish(end: EndEvent | undefined): boolean {
    const extra = this.log?.next().value;
    this.log?.return?.();
    if (this.changed) throw this.changed;
    if (end && this.cutShort && this.cutShort.seq < this.lastSeq) throw this.cutShort.error;
    if (!end || !extra) return false;
    if (end.status !== 'completed' && extra.text.startsWith(`${this.lastSeq + 1} resume `)) return true;
    throw changedFileError(join(this.folder, LOG_FILE), `it goes on after the last event of ${EVENTS_FILE}`);
  }

  private compare(path: string, found: string, expected: string, seq: number, mayBeCut: boolean): void {
    const [actual, wanted] = [cleanText(found), cleanText(expected.toWellFormed())];
    if (actual === wanted || this.changed || (this.cutShort && found === '')) return;
    const error = changedFileError(join(this.folder, path), `it does not match event ${seq}`);
    // A cut may fall within a character.
    if (mayBeCut && wanted.startsWith(actual.replace(/\ufffd$/, ''))) this.cutShort ??= { error, seq };
    else this.changed ??= error;
  }
}
