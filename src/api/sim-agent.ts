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
import type { TestOptions, TestReport } from './test-scenarios.js';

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

  /** Runs scenario files against a plan, each from a clean state. Rejects only if the plan or a file is bad. */
  static async test(options: TestOptions): Promise<TestReport> {
    checkOptions(options, [
      ...RUN_OPTIONS.filter((name) => name !== 'input'),
      'scenarios',
      'driverModel',
      'roundup',
      'components',
    ]);
    const { prepareTests, runTests } = await import('./test-scenarios.js');
    return runTests(prepareTests(options), (prepared) => prepared.run({}));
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
