import { join } from 'node:path';
import fse from 'fs-extra';
import { fileError } from '../base/files.js';
import type { Compiled } from '../compiler/compiled.js';
import type { JournalEvent } from '../journal/events.js';
import { isJournal } from '../journal/folders.js';
import { EVENTS_FILE } from '../journal/format.js';
import { readLines } from '../journal/lines.js';
import { readEvents } from '../journal/reader.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { SweepRecord, Trial } from '../records/sweep-record.js';
import { sandboxChoice } from '../runs/needs.js';
import { resumeInFolder } from '../runs/resume.js';
import { runInFolder } from '../runs/start.js';
import type { RunInputs } from '../runs/start-event.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import type { RunTrial } from './trial.js';

/** Runs a trial in its folder, or goes on with the one that is there. */
export function liveTrial({ folder, start }: SweepRecord, { variants }: Study, trial: Trial): RunTrial {
  return trialIn(
    join(folder, trial.path),
    (variants[trial.variant] as Variant).compiled,
    makeTrialInputs(start, trial),
  );
}

/** All that a trial is given. Only an oracle's has the gold. */
export function makeTrialInputs(
  start: SweepEvent,
  { variant, row: { input, scenario, gold }, seed }: Trial,
): RunInputs {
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

export function trialIn(folder: string, compiled: Compiled, inputs: RunInputs): RunTrial {
  return async (services) => {
    try {
      fse.ensureDirSync(folder);
    } catch (error) {
      throw fileError('write to', folder, error);
    }
    if (hasBegun(folder)) return resumeInFolder(compiled, folder, services);
    if (isJournal(folder)) fse.removeSync(join(folder, EVENTS_FILE));
    return runInFolder(compiled, folder, inputs, services);
  };
}

/** None, if the trial has not begun. */
export function eventsOfTrial({ folder: home }: SweepRecord, { path }: Trial): JournalEvent[] {
  const events: JournalEvent[] = [];
  if (hasBegun(join(home, path))) readEvents(join(home, path), (event) => events.push(event));
  return events;
}

/** A kill may have come before the first event was whole. */
export function hasBegun(folder: string): boolean {
  for (const { whole } of isJournal(folder) ? readLines(join(folder, EVENTS_FILE)) : []) return whole;
  return false;
}
