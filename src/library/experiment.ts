import { SimAgentError } from '../base/errors.js';
import type { SweepReport } from '../experiment/report.js';
import type { SweepControl } from '../experiment/sweep.js';
import { findJournal } from '../journal/folders.js';
import type { WorkerOptions } from '../queue/options.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { checkOptions, type OptionName } from './check-options.js';
import type { ExperimentOptions, ForkSweepOptions, ResumeSweepOptions } from './sweeps.js';

const CONTROL: OptionName[] = ['jobs', 'retries', 'signal', 'onProgress', 'sandbox', 'image'];
const QUEUE: OptionName[] = ['queue', 'priority', 'onNotice'];
const SWEEP: OptionName[] = [
  'file',
  'seed',
  'model',
  'limitRows',
  'cache',
  'journalDir',
  'transcripts',
  ...CONTROL,
  ...QUEUE,
];

/** One sweep of an experiment. Its code is loaded only when it is used. */
export class Experiment {
  readonly #options: ExperimentOptions;

  constructor(options: ExperimentOptions) {
    checkOptions(options, SWEEP);
    if (options.file === undefined) throw new SimAgentError("Give the option file, the path of the experiment's file.");
    this.#options = { ...options };
  }

  /** Rejects if the file, a plan or the dataset is bad. A sweep that has started resolves, with its status. */
  async run(): Promise<SweepReport> {
    return (await import('./sweeps.js')).beginSweep(this.#options);
  }

  /** Finishes a sweep in its own folder. */
  static async resume(journal: string, options: ResumeSweepOptions = {}): Promise<SweepReport> {
    checkOptions(options, ['limits', 'file', 'takeOver', 'model', 'cache', ...CONTROL, ...QUEUE]);
    return (await import('./sweeps.js')).finishSweep(findJournal(journal), options);
  }

  /** Runs the experiment as it now stands, and pays only for the requests that this sweep did not make. */
  static async fork(journal: string, options: ForkSweepOptions = {}): Promise<SweepReport> {
    checkOptions(options, SWEEP);
    return (await import('./sweeps.js')).forkSweep(findJournal(journal), options);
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
    ]);
    if (options.queue === undefined) throw new SimAgentError('Give the option queue, like redis://HOST.');
    return (await import('../queue/worker.js')).work(options);
  }

  /** Reproduces every trial and its scores, or rejects with a `DivergenceError` or a `JournalError`. */
  static async replay(journal: string, options: { expect?: string } = {}): Promise<SweepReport> {
    checkOptions(options, ['expect']);
    return (await import('../experiment/replay-sweep.js')).replaySweep(findJournal(journal), options.expect);
  }

  /** A sweep's report. With `rescore`, the scorers are those of that file. */
  static async report(
    journal: string,
    options: { rescore?: string } & SweepControl & SandboxOptions = {},
  ): Promise<SweepReport> {
    checkOptions(options, ['rescore', ...CONTROL]);
    const folder = findJournal(journal);
    if (options.rescore !== undefined)
      return (await import('../experiment/rescore.js')).rescoreSweep(folder, options.rescore, options);
    const [{ recordedReport }, { readSweep }] = await Promise.all([
      import('../experiment/replay-sweep.js'),
      import('../experiment/sweep-record.js'),
    ]);
    return recordedReport(readSweep(folder));
  }
}
