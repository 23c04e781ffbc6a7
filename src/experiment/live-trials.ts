import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { reopen } from '../api/reopen.js';
import { sandboxChoice } from '../api/sandbox.js';
import type { Given } from '../api/start.js';
import { runInFolder } from '../api/start.js';
import { fileError } from '../base/files.js';
import type { Compiled } from '../compiler/compile.js';
import type { JournalEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { EVENTS_FILE } from '../journal/format.js';
import { linesOf } from '../journal/lines.js';
import { readEvents } from '../journal/reader.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { Study } from './study.js';
import type { Slot, SweepRecord } from './sweep-record.js';
import type { Conduct } from './trial.js';
import type { Variant } from './variants.js';

/** Runs a trial in its folder, or goes on with the one that is there. */
export function liveTrial({ folder, start }: SweepRecord, { variants }: Study, slot: Slot): Conduct {
  return trialIn(join(folder, slot.path), (variants[slot.variant] as Variant).compiled, givenTo(start, slot));
}

/** All that a trial is given. Only an oracle's has the gold. */
export function givenTo(start: SweepEvent, { variant, row: { input, scenario, gold }, seed }: Slot): Given {
  const agents = start.variants[variant]?.oracles ?? [];
  return {
    // A sweep that is resumed reads all of its trials alike.
    format: start.format,
    input,
    scenario,
    seed,
    oracle: agents.length > 0 ? { agents, gold } : null,
    transcripts: start.transcripts,
    ...sandboxChoice({}, start),
  };
}

export function trialIn(folder: string, compiled: Compiled, given: Given): Conduct {
  return async (surroundings) => {
    let isNew: boolean;
    try {
      isNew = mkdirSync(folder, { recursive: true }) !== undefined;
    } catch (error) {
      throw fileError('write to', folder, error);
    }
    if (!isNew && hasBegun(folder)) return (await reopen(folder, () => compiled)).goOn({}, surroundings);
    if (!isNew) rmSync(join(folder, EVENTS_FILE), { force: true });
    return runInFolder(compiled, folder, given, surroundings);
  };
}

/** Shows the events of a trial, if it has begun. */
export function visitTrial({ folder: home }: SweepRecord, { path }: Slot, visit: (event: JournalEvent) => void): void {
  if (hasBegun(join(home, path))) readEvents(join(home, path), visit);
}

/** A kill may have come before the first event was whole. */
export function hasBegun(folder: string): boolean {
  for (const { whole } of isJournal(folder) ? linesOf(join(folder, EVENTS_FILE)) : []) return whole;
  return false;
}
