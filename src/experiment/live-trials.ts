import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { reopen } from '../api/reopen.js';
import { sandboxChoice } from '../api/sandbox.js';
import { runInFolder } from '../api/start.js';
import { fileError } from '../base/files.js';
import type { JournalEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { EVENTS_FILE } from '../journal/format.js';
import { readEvents } from '../journal/reader.js';
import type { Study } from './study.js';
import type { Slot, SweepRecord } from './sweep-record.js';
import type { Conduct } from './trial.js';
import type { Variant } from './variants.js';

/** Runs a trial in its folder, or goes on with the one that is there. */
export function liveTrial(
  { folder: home, start }: SweepRecord,
  { variants }: Study,
  { variant, row, seed, path }: Slot,
): Conduct {
  const { compiled, oracles } = variants[variant] as Variant;
  const folder = join(home, path);
  return async (surroundings) => {
    let isNew: boolean;
    try {
      isNew = mkdirSync(folder, { recursive: true }) !== undefined;
    } catch (error) {
      throw fileError('write to', folder, error);
    }
    if (!isNew && hasBegun(folder)) return (await reopen(folder, () => compiled)).goOn({}, surroundings);
    if (!isNew) rmSync(join(folder, EVENTS_FILE), { force: true });
    const oracle = oracles.length > 0 ? { agents: oracles.map(({ text }) => text), gold: row.gold } : null;
    return runInFolder(
      compiled,
      folder,
      {
        input: row.input,
        scenario: row.scenario,
        seed,
        oracle,
        transcripts: start.transcripts,
        ...sandboxChoice({}, start),
      },
      surroundings,
    );
  };
}

/** Shows the events of a trial, if it has begun. */
export function visitTrial({ folder: home }: SweepRecord, { path }: Slot, visit: (event: JournalEvent) => void): void {
  if (hasBegun(join(home, path))) readEvents(join(home, path), visit);
}

/** A kill may have come before the first event was whole. */
function hasBegun(folder: string): boolean {
  return isJournal(folder) && readFileSync(join(folder, EVENTS_FILE)).includes(10);
}
