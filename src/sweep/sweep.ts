import { MEGABYTE } from '../base/files.js';
import type { Json, JsonObject } from '../base/json.js';
import { asText } from '../base/json.js';
import { tell } from '../base/listener.js';
import { Stop } from '../base/stop.js';
import type { DownloadOptions } from '../dataset/remote/downloader.js';
import type { Relay } from '../effects/services.js';
import { countKeptRows, trialCount } from '../journal/grid.js';
import type { QueueEvent } from '../journal/schemas/sweep-events.js';
import type { TrialWriter } from '../journal/trials/trial-writer.js';
import type { Model } from '../models/model.js';
import { jobsFor } from '../models/model.js';
import { hashFileText } from '../records/record-files.js';
import type { SweepOutcome } from '../records/reports/report-types.js';
import { writeFiles } from '../records/runs/result.js';
import { countTrialsUnderWay } from '../records/sweeps/read-sweep.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { writeTables } from '../records/tables/tables.js';
import type { Ending } from '../runs/life-cycle.js';
import type { ScoringSetup } from '../scoring/score-trial.js';
import type { Study } from '../study/study.js';
import { findEarlierFailures } from './engine/earlier-failures.js';
import { FailureStreaks } from './engine/failure-streaks.js';
import type { Stages } from './engine/stages.js';
import type { EngineSetup, TrialTask } from './engine/trial-engine.js';
import { TrialEngine } from './engine/trial-engine.js';
import { runMetricHooks } from './metric-hooks.js';
import type { SweepKind, SweepStrategy } from './sweep-kind.js';

/** So many characters of the outputs wait in memory for the tables. The rest are read back from the store. */
const KEPT_CHARACTERS = 8 * MEGABYTE;
const KEPT_OVERHEAD = 64;

export interface SweepProgress {
  /** The trials that have ended, scored or not, and all that there are. */
  done: number;
  trials: number;
  unfinished: number;
  /** What it has paid so far, as its cap counts it. */
  costUsd: number;
  /** Only on a queue: how many trials each worker has ended. */
  workers?: Record<string, number>;
}

export interface SweepControl {
  /** How many trials run at once. The default is 1. */
  jobs?: number;
  /** How often a failed call is tried again, whatever the plans say. The default for a server is 3. */
  retries?: number;
  /** For a resume or a fork: a model's server has only moved, so its replies from the old host still count. */
  serverMoved?: boolean;
  /** @internal Is told why a call waits. */
  onWait?: (why: string) => void;
  /** Ends the sweep as `interrupted`. */
  signal?: AbortSignal;
  /** Is told of each trial that ends, and cannot affect the sweep. */
  onProgress?: (progress: SweepProgress) => void;
}

/** A sweep that has passed its checks, and is about to begin. A rescoring has no study. */
export type SweepPreview = { study?: Study; record: SweepRecord; maxCostUsd: number };

/** Is shown a sweep before it begins, and says how it wants to watch it. */
export interface SweepWatcher extends Pick<DownloadOptions, 'onDownload'> {
  (sweep: SweepPreview): Promise<SweepControl>;
  /** Is told of each image that is fetched and each task that is checked. */
  onPrepare?: (what: string) => void;
}

/** All that it takes to bring a sweep to its end. */
export interface Sweep
  extends Pick<
    EngineSetup,
    'journal' | 'scorers' | 'budget' | 'services' | 'judged' | 'findProblem' | 'findPlan' | 'isRescoring'
  > {
  record: SweepRecord;
  /** Those that the plans call. */
  models: Model[];
  /** Is given what it may call models with, outside the trials. */
  stages(outside: Pick<ScoringSetup, 'journal' | 'services'>): Stages;
  makeFiles?: SweepStrategy['makeFiles'];
  /** What is wrong with the earlier journals that it reuses. It grows as they are read. */
  damage: ReadonlySet<string>;
  /** A rescoring has none. */
  store?: TrialWriter;
}

/** Has trials run elsewhere. */
export interface Dispatcher {
  /** How many trials each worker has ended. */
  readonly workers: Record<string, number>;
  /** Holds the judges here to the same budget as the workers. */
  readonly relay: Relay;
  /** Gives each task back once its journal is here, to be replayed and scored. */
  dispatch(
    tasks: Iterable<TrialTask>,
    signal: AbortSignal,
    retries: number | undefined,
    streaks: FailureStreaks,
  ): AsyncIterable<TrialTask>;
  close(): Promise<void>;
}

/** Where a sweep's trials run. */
export interface Placement {
  isLocal: boolean;
  dispatcherFor(sweep: Sweep, study: Study, signal: AbortSignal | undefined): Promise<Dispatcher | undefined>;
}

/** Redis may hold trials of the sweep. Only the user's own record is trusted to say which Redis. */
export type LeftOnQueue = { isOwn: boolean };

/** Finds the placement, given the queue that the sweep was last on. */
export type PlaceTrials = (recorded?: QueueEvent, left?: LeftOnQueue) => Promise<Placement>;

/** The work of a sweep in its journal. The record must be told of each event that is appended. */
export async function runSweep<Report extends SweepOutcome>(
  sweep: Sweep,
  kind: SweepKind<Report>,
  control: SweepControl,
  dispatcher?: Dispatcher,
): Promise<Ending<Report>> {
  const { jobs, retries, serverMoved, signal, onProgress, onWait } = control;
  const { record, budget, scorers, services, stages } = sweep;
  const progress = {
    done: record.trials.filter((trial) => trial?.scores).length,
    trials: trialCount({ ...record.start, rows: countKeptRows(record.start) }),
    unfinished: 0,
  };
  const outputs = new Map<number, Json>();
  let room = KEPT_CHARACTERS;
  const models = [...sweep.models, ...scorers.models];
  const streaks = new FailureStreaks(record.start, findEarlierFailures(record));
  const engine = new TrialEngine({
    ...sweep,
    curves: record.start.curves,
    streaks,
    services: {
      ...services,
      retries,
      serverMoved,
      onWait,
      sweep: { ...services.sweep, models, relay: dispatcher?.relay },
    },
    jobs: jobsFor(models, jobs),
    signal,
    onSettled(event, output) {
      room -= asText(output).length + KEPT_OVERHEAD;
      if (room > 0) outputs.set(event.trial, output);
      progress.done += 1;
      if (!event.scores) progress.unfinished += 1;
      const workers = dispatcher && { workers: { ...dispatcher.workers } };
      tell(onProgress, { costUsd: budget.spentUsd, ...progress, ...workers });
    },
  });
  const noteDamage = (): void => {
    for (const text of sweep.damage) if (!record.warnings.has(text)) sweep.journal.append({ text, type: 'warning' });
  };
  try {
    noteDamage();
    for await (const { tasks, trials } of stages(engine.outside())) {
      progress.trials = trials ?? progress.trials;
      const guarded = streaks.guard(tasks);
      await engine.run(dispatcher?.dispatch(guarded, engine.signal, retries, streaks) ?? guarded);
      noteDamage();
      if (engine.isStopped) break;
    }
    if (!engine.signal.aborted) await runMetricHooks(record, scorers, engine.outside());
  } catch (error) {
    engine.fail(error);
  }
  await dispatcher?.close().catch((error: unknown) => engine.fail(error));
  sweep.store?.close();
  const cause = engine.stopReason();
  if (cause || dispatcher) countTrialsUnderWay(record);
  const stop = cause?.reason === 'sweep_cost' ? addPaidAmount(cause, record) : cause;
  const report = kind.report(record, stop);
  const { digest, status } = report;
  const reason = status === 'completed' ? null : (stop?.reason ?? 'unfinished');
  const extra = sweep.makeFiles?.(record);
  const files = extra && Object.fromEntries(extra.files.map(([path, text]) => [path, hashFileText(text)]));
  return {
    result: report,
    event: {
      digest,
      status,
      reason,
      error: stop?.message ?? null,
      report: report as SweepOutcome as JsonObject,
      files,
    },
    writeResult() {
      writeTables(record, report, outputs);
      writeFiles(record.folder, extra?.files ?? []);
      extra?.finish();
    },
    failedBy: ({ message }) => ({ ...report, status: 'failed', error: [report.error, message].join(' ').trim() }),
  };
}

/** Only now are the calls that were in flight at the cap counted. */
function addPaidAmount({ reason, message }: Stop, record: SweepRecord): Stop {
  const { paidUsd, marginUsd } = record.sumSpending();
  const margin =
    marginUsd > 0 ? `, and replies that were lost may have cost $${Number(marginUsd.toFixed(4))} more` : '';
  return new Stop(reason, `${message} It has paid $${Number(paidUsd.toFixed(4))}${margin}.`);
}
