import { randomUUID } from 'node:crypto';
import { once, setMaxListeners } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Job } from 'bullmq';
import { messageOf, SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { removeFolder } from '../base/folder.js';
import { Drain, stopIn } from '../base/interrupts.js';
import { tell } from '../base/listener.js';
import { blameFor } from '../base/stop.js';
import { oneLine } from '../base/text.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import { DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import type { RunResult } from '../records/runs/result.js';
import type { AcceptedSweep } from './acceptance.js';
import { accept } from './acceptance.js';
import { Attempt } from './attempt.js';
import type { Connection } from './connection.js';
import { connect, PREFIX, QUEUE_NAME } from './connection.js';
import type { TrialJob } from './manifest.js';
import { rankOf, TRIAL_JOB } from './manifest.js';
import type { WorkerOptions } from './options.js';
import { HEARTBEAT_MS, signIn, signOut, workersOn } from './roster.js';
import { OPEN_SWEEPS, SharedSweep } from './shared-sweep.js';

const DEFAULT_LOCK_S = 5;
const MAX_STALLS = 20;
/** BullMQ's count of attempts stays far below this. */
const MAX_ATTEMPTS = 1e6;
const REFUSED_MS = 1000;
const LONGEST_REST_MS = 30_000;
const KEPT_SWEEPS = 16;

export async function work(options: WorkerOptions): Promise<void> {
  let root = options.study ?? '.';
  try {
    root = realpathSync(root);
  } catch (error) {
    throw fileError('use', root, error);
  }
  const stores = options.cache === undefined ? [] : [new Cache(options.cache)];
  const connection = await connect(options.queue, (text) => tell(options.onNotice, text));
  await new TrialWorker(connection, root, options, {
    stores,
    ledger: new Ledger(options.journalDir ?? DEFAULT_JOURNAL_DIR),
  })
    .run()
    .finally(connection.close);
}

class TrialWorker {
  private readonly name = `${hostname()}-${process.pid}-${randomUUID().slice(0, 4)}`;
  private readonly sweeps = new Map<string, Promise<AcceptedSweep>>();
  private readonly refused = new Map<string, string>();
  private readonly stopping = new AbortController();
  private attempts = 0;
  private faultsInARow = 0;

  constructor(
    private readonly connection: Connection,
    private readonly root: string,
    private readonly options: WorkerOptions,
    private readonly services: RunServices,
  ) {
    setMaxListeners(0, this.stopping.signal);
  }

  async run(): Promise<void> {
    const { redis, bullmq, url, notice } = this.connection;
    const { jobs = 1, lockS = DEFAULT_LOCK_S, signal = new AbortController().signal } = this.options;
    await signIn(redis, this.name, jobs);
    const heartbeat = setInterval(
      () => redis.status === 'ready' && signIn(redis, this.name, jobs).catch(() => {}),
      HEARTBEAT_MS,
    );
    const worker = new bullmq.Worker(QUEUE_NAME, (job, token) => this.process(job, token), {
      connection: redis,
      prefix: PREFIX,
      skipVersionCheck: true,
      concurrency: jobs,
      lockDuration: lockS * 1000,
      stalledInterval: 2000,
      maxStalledCount: MAX_STALLS,
      runRetryDelay: 1000,
    });
    // These are of a lost lock or a lost connection, and both are dealt with.
    worker.on('error', () => {});
    notice(`The worker ${this.name} waits for trials from ${url}.`);
    if (!signal.aborted) await once(signal, 'abort');

    this.stopping.abort(signal.reason instanceof Drain ? signal.reason : new Drain());
    clearInterval(heartbeat);
    if (this.attempts > 0) notice('Stopping once the calls in flight are answered.');
    const isCutOff = redis.status !== 'ready' && this.attempts === 0;
    await Promise.all([worker.close(isCutOff), isCutOff || signOut(redis, this.name, jobs)]);
    const stop = stopIn(signal);
    if (stop) throw new SimAgentError(stop.message);
  }

  private async process(job: Job, token: string | undefined): Promise<void> {
    const { bullmq, redis } = this.connection;
    const { data: given } = TRIAL_JOB.safeParse(job.data);
    if (!given) return this.connection.notice(`The job ${job.id} is no trial, and is dropped.`);
    const shared = new SharedSweep(redis, given.sweep);
    let result: RunResult | undefined;
    try {
      const accepted = await this.accepted(shared);
      result = accepted && (await this.attempt(shared, accepted, given, job));
    } catch (error) {
      await this.refuse(shared, oneLine(messageOf(error), 1000));
      // If it has refused every open sweep, the worker pauses. Otherwise it delays the job, longer each time.
      const isIdle = (await redis.smembers(OPEN_SWEEPS)).every((id) => this.refused.has(id));
      const longer = Math.min(LONGEST_REST_MS, REFUSED_MS * job.attemptsStarted);
      await job.moveToDelayed(Date.now() + (isIdle ? REFUSED_MS / 2 : longer), token);
      // An idle worker may look for jobs only every few seconds, and would never find this one free.
      if (isIdle) await this.rest((await workersOn(redis)).length > 1 ? longer : REFUSED_MS);
      throw new bullmq.DelayedError();
    }
    if (result?.status === 'interrupted' && (await shared.manifest())) {
      await job.moveToWait(token);
      throw new bullmq.WaitingError();
    }
    if (!result && (await shared.standing(given.trial)).attempt > numberOf(given, job)) throw new bullmq.WaitingError();
    if (result) await this.restAfter(result, shared);
  }

  private async attempt(
    shared: SharedSweep,
    accepted: AcceptedSweep,
    given: TrialJob,
    job: Job,
  ): Promise<RunResult | undefined> {
    const { jobs, notice } = this.connection;
    const high = rankOf('high');
    // A trial yields to urgent jobs only after one effect, so that it always makes progress.
    const needsSlot = async (hasCalled: boolean): Promise<boolean> =>
      this.stopping.signal.aborted ||
      (hasCalled && job.priority !== high && ((await jobs.getCountsPerPriority([high]))[high] ?? 0) > 0);
    const folder = mkdtempSync(join(tmpdir(), 'sim-agent-trial-'));
    this.attempts += 1;
    try {
      const attempt = new Attempt(shared, given, numberOf(given, job), folder, {
        name: this.name,
        notice,
        needsSlot,
        stopping: this.stopping.signal,
      });
      return await attempt.run({ ...accepted, services: { ...accepted.services, ...this.services } });
    } finally {
      this.attempts -= 1;
      removeFolder(folder);
    }
  }

  /** Nothing, if the sweep is over. A refusal is forgotten soon, so that a file can be mended while the worker runs. */
  private async accepted(shared: SharedSweep): Promise<AcceptedSweep | undefined> {
    const { id } = shared;
    const manifest = this.sweeps.has(id) ? '' : await shared.manifest();
    if (manifest && !this.sweeps.has(id)) {
      const pending = accept(shared, manifest, this.root, this.options);
      this.sweeps.set(id, pending);
      for (const old of [...this.sweeps.keys()].slice(0, -KEPT_SWEEPS)) this.sweeps.delete(old);
      pending.then(
        ({ manifest: { name } }) => {
          this.refused.delete(id);
          if (this.faultsInARow === 0) this.connection.notice(`Running trials of ${name}.`);
        },
        () => setTimeout(() => this.sweeps.delete(id), REFUSED_MS).unref(),
      );
    }
    return this.sweeps.get(id);
  }

  private async refuse(shared: SharedSweep, why: string): Promise<void> {
    if (this.refused.get(shared.id) !== why) this.connection.notice(`This worker refuses a sweep's trials: ${why}`);
    this.refused.set(shared.id, why);
    await shared.refuse(this.name, why);
  }

  /** A worker whose server is down fails trials far faster than the others finish them, so it looks again, and slows down. */
  private async restAfter({ status, reason, error }: RunResult, { id }: SharedSweep): Promise<void> {
    this.faultsInARow = status === 'failed' && blameFor(reason ?? '') !== 'plan' ? this.faultsInARow + 1 : 0;
    if (this.faultsInARow === 0) return;
    this.sweeps.delete(id);
    if (this.faultsInARow === 1) this.connection.notice(`A trial is unfinished: ${error}`);
    if ((await workersOn(this.connection.redis)).length > 1)
      await this.rest(Math.min(LONGEST_REST_MS, 10 * 2 ** this.faultsInARow));
  }

  private rest(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.stopping.signal }).catch(() => {});
  }
}

function numberOf({ addedAt }: TrialJob, { attemptsStarted }: Job): number {
  return addedAt * MAX_ATTEMPTS + attemptsStarted;
}
