import { findJournal } from '../journal/folders.js';
import type { RunResult } from '../runner/result.js';
import {
  checkOptions,
  LIVE_OPTIONS,
  type ReplayOptions,
  type ResumeOptions,
  RUN_OPTIONS,
  type RunOptions,
} from './options.js';
import { prepareRun } from './start.js';

/** One run of a plan. */
export class SimAgent {
  readonly #options: RunOptions;

  constructor(options: RunOptions) {
    checkOptions(options, RUN_OPTIONS);
    this.#options = { ...options };
  }

  /** Rejects with a `PlanError` if the plan is bad. A run that has started always resolves, with its status. */
  async run(): Promise<RunResult> {
    return prepareRun(this.#options).run({});
  }

  /** Reproduces a run from its journal, or rejects with a `DivergenceError` or a `JournalError`. */
  static async replay(journal: string, options: ReplayOptions = {}): Promise<RunResult> {
    checkOptions(options, ['plan', 'expect']);
    return (await import('./replay.js')).replay(findJournal(journal), options);
  }

  /** Continues a run in its own folder, and pays for nothing that the journal holds. */
  static async resume(journal: string, options: ResumeOptions = {}): Promise<RunResult> {
    checkOptions(options, ['limits', 'model', 'cache', ...LIVE_OPTIONS]);
    const { prepareResume } = await import('./resume.js');
    return (await prepareResume(findJournal(journal), options)).run({});
  }

  /** Makes a new run, and pays only for the calls that differ from this one's. What is not given is the parent's. */
  static async fork(journal: string, options: RunOptions = {}): Promise<RunResult> {
    checkOptions(options, RUN_OPTIONS);
    return (await import('./fork.js')).prepareFork(findJournal(journal), options).run({});
  }
}
