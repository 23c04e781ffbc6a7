import type { RunServices } from '../effects/services.js';
import type { StartEvent } from '../journal/events.js';
import type { RunRecord } from '../journal/record.js';
import type { ForkScores } from '../journal/schemas/conclusions.js';
import type { JournalWriter } from '../journal/writer.js';
import type { RunResult } from '../records/runs/result.js';
import type { LiveOptions, RunOptions } from './options.js';

/** Scores a run that descends from a trial, before its journal ends. The judges' calls go into that journal. */
export interface ForkScoring {
  /** What the run needs, if a scorer has a command in its environment. */
  inEnvironment: RunServices['scoring'];
  score(record: RunRecord, result: RunResult, journal: JournalWriter, services: RunServices): Promise<ForkScores>;
}

/** Gives nothing unless `parent` descends from a trial, and a warning if its scorers cannot be used. */
export type FindScoring = (
  parent: string,
  run: Pick<StartEvent, 'input' | 'seed'>,
  options: LiveOptions & Pick<RunOptions, 'sandbox' | 'image'>,
) => Promise<{ scoring?: ForkScoring; warning?: string }>;
