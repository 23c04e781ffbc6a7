import { fileError } from '../base/files.js';
import type { JournalEvent } from './events.js';
import { lockFolder } from './lock.js';
import type { Tail } from './reader.js';
import { Views } from './views.js';
import type { Listeners } from './writer.js';
import { JournalWriter } from './writer.js';

/** Takes over a journal that exists. It is shown each event as that is read, and can then append. */
export class Reopening {
  private readonly unlock: () => void;
  private readonly ids = new Set<string>();
  private views: Views | undefined;

  constructor(private readonly folder: string) {
    this.unlock = lockFolder(folder);
  }

  /** The views are written anew, since a kill may have left them behind the record. */
  add(event: JournalEvent): void {
    if (event.type === 'start' || event.type === 'sweep')
      this.views = new Views(this.folder, event.type === 'start' && event.transcripts);
    if (event.type === 'message' || event.type === 'settings') this.ids.add(event.id);
    this.views?.add(event, event.seq);
  }

  /** Lets the folder go if the work throws. */
  async orRelease<Value>(work: () => Value | Promise<Value>): Promise<Value> {
    try {
      const value = await work();
      this.views?.flush();
      return value;
    } catch (error) {
      this.release();
      throw fileError('write to', this.folder, error);
    }
  }

  resume(tail: Tail, raisedLimits: Record<string, number>, listeners?: Listeners): JournalWriter {
    const journal = new JournalWriter(this.views as Views, listeners, { tail, ids: this.ids });
    journal.append({ raisedLimits, time: Date.now(), type: 'resume' });
    return journal;
  }

  readonly release = (): void => {
    this.views?.close();
    this.unlock();
  };
}
