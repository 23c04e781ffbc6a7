import { setImmediate } from 'node:timers/promises';
import { SimAgentError } from '../../base/errors.js';
import { isJournal, isSweep } from '../../journal/folders.js';
import { findWriter } from '../../journal/lock.js';
import { skimSweep } from '../../records/sweeps/skim-sweep.js';
import { summariseDamage, summariseRecord, summariseSweep } from '../../report/listing.js';
import type { ListedRun } from '../../report/listing-text.js';
import { nameFromHere } from '../provenance.js';
import type { Shelf } from './shelf.js';
import { stampRecords, Watched } from './watched.js';
import type { WatchedSweep } from './watched-sweep.js';

/** The list of all studies, in which each record is read again only when it has changed. */
export class Studies {
  private lines = new Map<string, Watched<ListedRun>>();

  constructor(
    private readonly shelf: Shelf,
    private readonly watchSweep: (folder: string) => WatchedSweep,
  ) {}

  /** The newest first. */
  async list(): Promise<ListedRun[]> {
    const watch = (folder: string): Watched<ListedRun> =>
      this.lines.get(folder) ??
      new Watched(
        () => stampRecords(folder),
        () => this.summarise(folder),
      );
    this.lines = new Map((await this.shelf.list()).map((folder) => [folder, watch(folder)]));
    const listed: ListedRun[] = [];
    for (const [folder, line] of this.lines) {
      try {
        listed.push(await line.get().value);
      } catch (error) {
        // One record that cannot be read, or has just been deleted, must not hide the others.
        if (isJournal(folder)) listed.push(summariseDamage(folder, error));
      }
    }
    return listed.sort((left, right) => (right.time ?? 0) - (left.time ?? 0));
  }

  private async summarise(folder: string): Promise<ListedRun> {
    await setImmediate();
    const listed = (await this.summariseQuickly(folder)) ?? summariseRecord(folder);
    return { ...listed, journal: folder, parent: listed.parent && nameFromHere(listed.parent) };
  }

  /** For a sweep that runs, or is large and has ended. Whatever is wrong with one, a whole reading says. */
  private async summariseQuickly(folder: string): Promise<ListedRun | undefined> {
    try {
      if (!isSweep(folder)) return undefined;
      if (findWriter(folder)) {
        const { record, writer, opening } = await this.watchSweep(folder).readWhole();
        return summariseSweep(record, writer, { report: opening.report });
      }
      const record = skimSweep(folder, 0);
      return record && summariseSweep(record, undefined, { isSkimmed: true });
    } catch (error) {
      if (error instanceof SimAgentError) return undefined;
      throw error;
    }
  }
}
