import { SimAgentError } from '../base/errors.js';
import type { JsonObject } from '../base/json.js';
import type { FrontierOptions } from '../frontier/frontier.js';
import type { FrontierReport } from '../frontier/report.js';
import { findJournal } from '../journal/folders.js';
import type { WorkerOptions } from '../queue/options.js';
import type { AnyReport } from '../records/reports/load-report.js';
import type { OptimizeReport } from '../records/reports/optimize-report.js';
import type { SweepReport } from '../records/reports/report-types.js';
import type { SweepDiff } from '../records/reports/sweep-diff.js';
import type { WhyReport } from '../records/reports/why-report.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import { type CallLine, foldCallTable } from '../records/tables/call-table.js';
import { foldTable } from '../records/tables/tables.js';
import type { Verification, VerifyOptions } from '../records/verify/verify.js';
import type { FindReport } from '../report/find.js';
import type { ReplayOptions } from '../runs/options.js';
import type { Reproduction } from '../runs/replay.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import type { StudyOptions } from '../study/study-options.js';
import type { SweepControl } from '../sweep/sweep.js';
import type { Diagnosis } from '../why/diagnosis-types.js';
import type { ExperimentCheck, StudyCheckOptions } from './check.js';
import { checkOptions, type OptionName } from './check-options.js';
import { SimAgent } from './sim-agent.js';
import type { ExperimentOptions, ForkSweepOptions, OptimizeOptions, ResumeSweepOptions } from './sweeps.js';
import type { WhyOptions } from './why.js';

const CONTROL: OptionName[] = ['jobs', 'retries', 'signal', 'onProgress', 'sandbox', 'image', 'allowHosts'];
const QUEUE: OptionName[] = ['queue', 'priority', 'onNotice'];
const STUDY: OptionName[] = ['file', 'source', 'rows', 'plans', 'model'];
const SWEEP: OptionName[] = [
  ...STUDY,
  'seed',
  'limitRows',
  'cache',
  'journalDir',
  'transcripts',
  'tags',
  'note',
  ...CONTROL,
  ...QUEUE,
];

/** One sweep of an experiment. Its code is loaded only when it is used. */
export class Experiment {
  readonly #options: ExperimentOptions;

  constructor(options: ExperimentOptions) {
    checkOptions(options, SWEEP);
    requireStudy(options);
    this.#options = { ...options };
  }

  /** Rejects if the file, a plan or the dataset is bad. A sweep that has started resolves, with its status. */
  async run(): Promise<SweepReport> {
    return (await import('./sweeps.js')).beginSweep(this.#options);
  }

  /** Searches for a better plan, as the experiment's `(optimize …)` says, and tests it on rows that the search never saw. */
  static async optimize(options: OptimizeOptions): Promise<OptimizeReport> {
    checkOptions(
      options,
      SWEEP.filter((name) => name !== 'limitRows'),
    );
    requireStudy(options);
    return (await import('./sweeps.js')).beginOptimization(options);
  }

  /** Finishes a sweep in its own folder. This and the other methods give an `OptimizeReport` for an optimisation's. */
  static async resume<Report extends AnyReport = SweepReport>(
    journal: string,
    options: ResumeSweepOptions = {},
  ): Promise<Report> {
    checkOptions(options, [
      'limits',
      'file',
      'source',
      'plans',
      'takeOver',
      'serverMoved',
      'model',
      'cache',
      ...CONTROL,
      ...QUEUE,
    ]);
    return (await import('./sweeps.js')).finishSweep(findJournal(journal), options) as Promise<Report>;
  }

  /** Runs the experiment as it now stands, and pays only for the requests that this sweep did not make. */
  static async fork<Report extends AnyReport = SweepReport>(
    journal: string,
    options: ForkSweepOptions = {},
  ): Promise<Report> {
    checkOptions(options, [...SWEEP, 'serverMoved']);
    return (await import('./sweeps.js')).forkSweep(findStudied(journal), options) as Promise<Report>;
  }

  /** Reads every row and runs nothing. Errors in the experiment are among the report's diagnostics. */
  static async check(options: StudyCheckOptions): Promise<ExperimentCheck> {
    checkOptions(options, [...STUDY, 'allowHosts', 'runHooks', 'download']);
    requireStudy(options);
    return (await import('./check.js')).checkStudy(options);
  }

  /** Compares the variants of one name in two sweeps, on the rows that they share. */
  static async diff(first: string, second: string): Promise<SweepDiff> {
    return (await import('../records/reports/sweep-diff.js')).diffSweeps(findStudied(first), findStudied(second));
  }

  /** The best votes and cascades that a sweep's samples allow. It makes no call, and writes each as a plan. */
  static async frontier(journal: string, options: FrontierOptions = {}): Promise<FrontierReport> {
    checkOptions(options, ['budget', 'atLeast', 'scorer', 'out']);
    return (await import('../frontier/frontier.js')).findFrontier(findStudied(journal), options);
  }

  /**
   * For a sweep, sorts its failures with no call. For a trial, or with `explain`, it finds by reruns the call at fault, and
   * gives a `WhyReport`. With `upgrade` it gives a `SweepReport`.
   */
  static async why<Report extends Diagnosis | WhyReport | SweepReport = Diagnosis>(
    journal: string,
    options: WhyOptions = {},
  ): Promise<Report> {
    checkOptions(options, [
      ...(['variant', 'scorer', 'upgrade', 'explain', 'reruns', 'limits', 'seed', 'cache', 'journalDir'] as const),
      ...(['file', 'source', 'plans', 'model', 'serverMoved', 'onNotice'] as const),
      ...CONTROL,
    ]);
    const launch = (await import('./why.js')).prepareWhy(findStudied(journal), options);
    return ('sweep' in launch ? launch.sweep() : launch.diagnose()) as Promise<Report>;
  }

  /** The lines of a sweep's trial table, one at a time, from its record. */
  static *trials(journal: string): Generator<JsonObject> {
    yield* foldTable(readSweep(findStudied(journal)));
  }

  /** A line for each call, tool call and command of a sweep, one at a time, from its record. */
  static *calls(journal: string): Generator<CallLine> {
    yield* foldCallTable(readSweep(findStudied(journal)));
  }

  /** Searches a sweep's prompts, replies and judges' reasons. */
  static async find(journal: string, text: string): Promise<FindReport> {
    return (await import('../report/find.js')).findText(findStudied(journal), text);
  }

  /** Runs the trials of queued sweeps, until `signal` ends it. */
  static async worker(options: WorkerOptions): Promise<void> {
    checkOptions(options, [
      'queue',
      'study',
      'jobs',
      'lockS',
      'cache',
      'journalDir',
      'sandbox',
      'image',
      'signal',
      'onNotice',
      'allowHosts',
    ]);
    if (options.queue === undefined) throw new SimAgentError('Give the option queue, like redis://HOST.');
    return (await import('../queue/worker.js')).work(options);
  }

  /** The same as `SimAgent.verify`. */
  static verify(journal: string, options: VerifyOptions = {}): Promise<Verification> {
    return SimAgent.verify(journal, options);
  }

  /** Verifies a sweep and reproduces every trial and its scores, or rejects with a `JournalError` or a `DivergenceError`. */
  static async replay<Report extends AnyReport = SweepReport>(
    journal: string,
    options: Pick<ReplayOptions, 'expect' | 'strict'> = {},
  ): Promise<Reproduction & Report> {
    checkOptions(options, ['expect', 'strict']);
    const replayed: Reproduction = await (await import('./sweeps.js')).replayAnySweep(findJournal(journal), options);
    return replayed as Reproduction & Report;
  }

  /** A sweep's report. With `rescore`, the scorers are those of that file. */
  static async report<Report extends AnyReport = SweepReport>(
    journal: string,
    options: { rescore?: string; allowHosts?: string[] } & SweepControl & SandboxOptions = {},
  ): Promise<Report> {
    checkOptions(options, ['rescore', ...CONTROL]);
    const folder = findStudied(journal);
    if (options.rescore !== undefined)
      return (await import('../sweep/rescore.js')).rescoreSweep(folder, options.rescore, options) as Promise<Report>;
    return (await import('../records/reports/load-report.js')).loadReport(readSweep(folder)) as Report;
  }
}

/** Its `latest` passes over whys. */
function findStudied(journal: string): string {
  return findJournal(journal, undefined, 'either');
}

function requireStudy({ file, source }: StudyOptions): void {
  if ((file === undefined) === (source === undefined))
    throw new SimAgentError("Give the option file, the path of the experiment's file, or else source, its text.");
}
