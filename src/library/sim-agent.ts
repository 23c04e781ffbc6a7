import { findJournal } from '../journal/folders.js';
import type { RunResult } from '../records/runs/result.js';
import type { Verification, VerifyOptions } from '../records/verify/verify.js';
import type { RunDiff } from '../report/diff.js';
import type { RunTrace } from '../report/traces/trace.js';
import type { ForkOptions, ReplayOptions, ResumeOptions, RunOptions } from '../runs/options.js';
import type { Reproduction } from '../runs/replay.js';
import { runPlan } from '../runs/start.js';
import type { CheckOptions, CheckReport } from './check.js';
import type { OptionName } from './check-options.js';
import { checkOptions, LIVE_OPTIONS, RUN_OPTIONS } from './check-options.js';
import type { DoctorOptions, DoctorReport } from './doctor.js';
import type { PlayOptions } from './play.js';
import type { ProbeOptions } from './probe.js';
import type { TestOptions, TestReport } from './test.js';

const SCENARIO_OPTIONS: OptionName[] = [...RUN_OPTIONS.filter((name) => name !== 'input'), 'driverModel', 'roundup'];
const DRIVE_OPTIONS: OptionName[] = [...SCENARIO_OPTIONS, 'turns', 'limits', 'continue', 'goal'];

/** One run of a plan. The code of each static method is loaded only when it is used. */
export class SimAgent {
  readonly #options: RunOptions;

  constructor(options: RunOptions) {
    checkOptions(options, RUN_OPTIONS);
    this.#options = { ...options };
  }

  /** Rejects with a `PlanError` if the plan is bad. A run that has started always resolves, with its status. */
  async run(): Promise<RunResult> {
    return runPlan(this.#options);
  }

  /** Runs scenario files against a plan, each from a clean state. Rejects only if the plan or a file is bad. */
  static async test(options: TestOptions): Promise<TestReport> {
    checkOptions(options, [...SCENARIO_OPTIONS, 'scenarios', 'components', 'strict']);
    const { prepareTests, runTests } = await import('./test.js');
    return runTests(prepareTests(options));
  }

  /** Has a second model test a plan. The result's `scenario` has its findings. */
  static async probe(options: ProbeOptions): Promise<RunResult> {
    checkOptions(options, [...DRIVE_OPTIONS, 'persona', 'continuous', 'research']);
    return (await import('./probe.js')).probePlan(options);
  }

  /** Plays a plan through a campaign, or through a story that a narrator tells. */
  static async play(options: PlayOptions): Promise<RunResult> {
    checkOptions(options, [...DRIVE_OPTIONS, 'campaign', 'components', 'arc']);
    return (await import('./play.js')).playPlan(options);
  }

  /** A plan's or an experiment's problems, limits and bound. It runs nothing, and resolves even if the plan has errors. */
  static async check(options: CheckOptions): Promise<CheckReport> {
    checkOptions(options, ['plan', 'source', 'params', 'model', 'allowHosts', 'runHooks', 'download']);
    return (await import('./check.js')).check(options);
  }

  /** Checks, at no cost, that what a plan or an experiment needs is there. Without one, it tells what this machine has. */
  static async doctor(options: DoctorOptions = {}): Promise<DoctorReport> {
    checkOptions(options, [
      'plan',
      'source',
      'params',
      'model',
      'sandbox',
      'image',
      'queue',
      'journalDir',
      'cache',
      'allowHosts',
    ]);
    return (await import('./doctor.js')).doctor(options);
  }

  /** What two runs were given differently, and where they part. */
  static async diff(journal: string, other: string): Promise<RunDiff> {
    return (await import('../report/diff.js')).diffRuns(findJournal(journal), findJournal(other));
  }

  /** A run arranged by step, with every prompt and reply. */
  static async trace(journal: string): Promise<RunTrace> {
    const trace = await (await import('../report/traces/read-trace.js')).readTrace(findJournal(journal));
    // A field that is absent is left out, as it is in the exported JSON.
    return JSON.parse(JSON.stringify(trace));
  }

  /** Checks a run or a sweep against its own events, and runs nothing. Rejects with a `JournalError` that names a damaged file. */
  static async verify(journal: string, options: VerifyOptions = {}): Promise<Verification> {
    checkOptions(options, ['expect']);
    return (await import('../records/verify/verify.js')).verifyRecord(findJournal(journal), options);
  }

  /** Verifies a run and reproduces it, or rejects with a `JournalError` or a `DivergenceError`. */
  static async replay(journal: string, options: ReplayOptions = {}): Promise<Reproduction & RunResult> {
    checkOptions(options, ['plan', 'expect', 'strict']);
    return (await import('../runs/replay.js')).replay(findJournal(journal), options);
  }

  /** Continues a run in its own folder, and pays for nothing that the journal holds. */
  static async resume(journal: string, options: ResumeOptions = {}): Promise<RunResult> {
    checkOptions(options, [
      'limits',
      'plan',
      'source',
      'params',
      'policy',
      'driverModel',
      'roundup',
      'takeOver',
      'startOver',
      'stateKept',
      'serverMoved',
      'model',
      'cache',
      ...LIVE_OPTIONS,
    ]);
    const [{ resumeRun }, { findScoring }] = await Promise.all([
      import('../runs/resume.js'),
      import('./fork-scoring.js'),
    ]);
    return resumeRun(findJournal(journal), options, findScoring);
  }

  /** Makes a new run, and pays only for the calls that differ from this one's. What is not given is the parent's. */
  static async fork(journal: string, options: ForkOptions = {}): Promise<RunResult> {
    checkOptions(options, [...RUN_OPTIONS, 'driverModel', 'roundup', 'serverMoved', 'at', 'reply']);
    const { forkRunOrTrial } = await import('./fork-run.js');
    return forkRunOrTrial(findJournal(journal), options);
  }
}
