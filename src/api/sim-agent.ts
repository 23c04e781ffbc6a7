import { findJournal } from '../journal/folders.js';
import type { RunResult } from '../runner/result.js';
import { checkOptions, type ReplayOptions, RUN_OPTIONS, type RunOptions } from './options.js';
import { compileFor, startRun } from './start.js';

/** One run of a plan. */
export class SimAgent {
  readonly #options: RunOptions;

  constructor(options: RunOptions) {
    checkOptions(options, RUN_OPTIONS);
    this.#options = { ...options };
  }

  /** Rejects with a `PlanError` if the plan is bad. A run that has started always resolves, with its status. */
  async run(): Promise<RunResult> {
    return startRun(compileFor(this.#options), this.#options);
  }

  /** Reproduces a run from its journal, or rejects with a `DivergenceError` or a `JournalError`. */
  static async replay(journal: string, options: ReplayOptions = {}): Promise<RunResult> {
    checkOptions(options, ['plan', 'expect']);
    return (await import('./replay.js')).replay(findJournal(journal), options);
  }
}
