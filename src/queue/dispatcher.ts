import { setTimeout as sleep } from 'node:timers/promises';
import { Interrupts } from '../base/interrupts.js';
import { Stop } from '../base/stop.js';
import type { Relay } from '../effects/services.js';
import type { FileRef } from '../journal/files/file-ref.js';
import type { Priority } from '../journal/format.js';
import type { TrialWriter } from '../journal/trials/trial-writer.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import type { FailureStreaks } from '../sweep/engine/failure-streaks.js';
import type { TrialTask } from '../sweep/engine/trial-engine.js';
import type { Dispatcher, Sweep } from '../sweep/sweep.js';
import type { Connection } from './connection.js';
import { whileRedisStores } from './full-redis.js';
import { leaveQueue } from './leaving.js';
import type { SweepManifest, TrialJob } from './manifest.js';
import { manifestFor, rankOf } from './manifest.js';
import type { CapStanding } from './shared-cap.js';
import { SharedSweep } from './shared-sweep.js';
import { TrialCopy } from './trial-copy.js';
import { makeTrialJob } from './trial-job.js';
import { WorkerWatch } from './watch.js';

const POLL_MS = 20;
const LOOK_MS = 500;
/** When nothing has ended for this long, every job is offered again, in case Redis has lost one. */
const REOFFER_MS = 3000;
/** Only so many trials are on the queue at once, so that Redis stays small and sweeps take turns. */
const LEAST_WINDOW = 256;
const TRIALS_PER_SLOT = 4;

/** `countedUsd` is the part of what the trial has paid that the sweep counts itself, and Redis does not. */
type Held = { task: TrialTask; copy: TrialCopy; countedUsd: number; files: FileRef[] };

/** Has workers run a sweep's trials. The sweep still scores them itself, so the gold stays here. */
export class QueueDispatcher implements Dispatcher {
  readonly workers: Record<string, number> = Object.create(null);
  readonly relay: Relay = {
    before: async () => {},
    reserve: async (claim) => {
      const [{ budget }, { url }] = [this.sweep, this.connection];
      const look = (): CapStanding => ({ maxUsd: budget.maxUsd, homeUsd: budget.spentUsd });
      const release = await whileRedisStores(this.interrupts.race(this.shared.cap.reserve(claim, look)), url);
      if (!release) throw budget.reach();
      return release;
    },
    after: async (usage) => {
      if (usage?.costUsd || usage?.marginUsd)
        await this.unlessStopped(this.shared.setHomeCost(this.sweep.budget.spentUsd));
    },
  };
  private readonly shared: SharedSweep;
  /** The trials that Redis has. */
  private readonly held = new Map<number, Held>();
  /** Those that are back, and wait to be scored. */
  private readonly ready: TrialTask[] = [];
  private readonly watch: WorkerWatch;
  private arrivals: AsyncGenerator<TrialTask, undefined> | undefined;
  private interrupts = new Interrupts(undefined);
  private manifest: SweepManifest | undefined;
  private retries: number | undefined;
  private signal: AbortSignal | undefined;
  private isCapped = false;

  constructor(
    private readonly sweep: Sweep,
    private readonly study: Study,
    private readonly connection: Connection,
    id: string,
    private readonly priority: Priority,
  ) {
    this.shared = new SharedSweep(connection.redis, id);
    this.watch = new WorkerWatch(connection, this.shared, sweep);
  }

  async *dispatch(
    tasks: Iterable<TrialTask>,
    signal: AbortSignal,
    retries: number | undefined,
    streaks: FailureStreaks,
  ): AsyncGenerator<TrialTask> {
    this.retries = retries;
    this.signal = signal;
    this.interrupts.close();
    this.interrupts = new Interrupts(signal);
    this.arrivals = this.arrive(tasks[Symbol.iterator](), signal, streaks);
    for (;;) {
      const next = await this.unlessStopped(this.arrivals.next());
      if (!next || next.done) return;
      yield next.value;
    }
  }

  /** Redis may be away for any time, and Ctrl-C must still work. */
  private unlessStopped<Value>(work: Promise<Value>): Promise<Value | undefined> {
    return whileRedisStores(this.interrupts.race(work), this.connection.url).catch((error: unknown) => {
      if (error instanceof Stop && error.status === 'interrupted') return undefined;
      throw error;
    });
  }

  async close(): Promise<void> {
    try {
      const isEmpty = await leaveQueue(this.connection, this.shared, this.sweep, this.signal, {
        stopOffering: async () => this.arrivals?.return(undefined),
        withdraw: () => this.withdraw(),
        has: (trial) => this.held.has(trial),
      });
      if (isEmpty) return;
      this.connection.notice('Some trials were still under way. Redis keeps their replies until the sweep is resumed.');
    } finally {
      this.interrupts.close();
    }
  }

  private async *arrive(
    pending: Iterator<TrialTask>,
    signal: AbortSignal,
    streaks: FailureStreaks,
  ): AsyncGenerator<TrialTask, undefined> {
    this.manifest = manifestFor(this.sweep, this.study);
    await this.shared.forgetFaults();

    let [lookedAt, movedAt] = [0, performance.now()];
    while (!signal.aborted) {
      const hasMore = !this.isCapped && (await this.fill(pending, streaks.findRoom(this.held.size, this.watch.slots)));
      if (await this.collectEnded()) movedAt = performance.now();
      else if (this.ready.length === 0) await sleep(POLL_MS);
      if (this.isCapped) await this.withdraw();
      if (performance.now() - lookedAt > LOOK_MS) {
        await this.watch.look();
        lookedAt = performance.now();
      }
      if (performance.now() - movedAt > REOFFER_MS) {
        await this.reoffer();
        movedAt = performance.now();
      }
      yield* this.ready.splice(0);
      if (!hasMore && this.held.size === 0) break;
    }
    if (this.isCapped) this.sweep.budget.reach();
  }

  /** Gives false once no trial is left to put on the queue. */
  private async fill(pending: Iterator<TrialTask>, most: number): Promise<boolean> {
    const added: Held[] = [];
    let next: IteratorResult<TrialTask> | undefined;
    const window = Math.max(LEAST_WINDOW, TRIALS_PER_SLOT * this.watch.slots);
    for (let room = Math.min(most, window - this.held.size); room > 0; room--) {
      next = pending.next();
      if (next.done) break;
      const { trial } = next.value;
      const { compiled } = this.study.variants[trial.variant] as Variant;
      const copy = new TrialCopy(this.sweep.record.start, this.sweep.store as TrialWriter, compiled, trial);
      const held = {
        task: next.value,
        copy,
        countedUsd: copy.spending.mostPaidUsd,
        files: copy.listFiles(this.sweep.journal.files),
      };
      this.held.set(trial.number, held);
      // A trial that is complete here lacks only its scores, and needs no worker.
      if (held.copy.hasEnded) await this.collect(trial.number);
      else added.push(held);
    }
    for (const held of added) {
      this.sweep.budget.count(-held.countedUsd);
      held.countedUsd = 0;
    }
    if (added.length > 0) await this.offer(added);
    return !next?.done;
  }

  private async collectEnded(): Promise<boolean> {
    const endings = (await this.shared.endings()).filter(([trial]) => this.held.has(trial));
    for (const [, end] of endings) {
      this.workers[end.worker] = (this.workers[end.worker] ?? 0) + 1;
      this.isCapped ||= end.reason === 'sweep_cost';
      this.watch.noteEnd(end);
    }
    const areAllStuck = endings.some(([, { isFatal }]) => isFatal) && (await this.watch.areAllStuck());
    await Promise.all(
      endings.map(([trial, { isFatal, worker }]) => this.collect(trial, isFatal && areAllStuck, worker)),
    );
    return endings.length > 0;
  }

  /** Each step of this changes nothing that is there already. */
  private async offer(trials: Held[]): Promise<void> {
    const { shared, sweep } = this;
    await shared.files.offer(
      trials.flatMap(({ files }) => files),
      sweep.journal.files,
    );
    const [[now]] = await Promise.all([
      this.connection.redis.time(),
      ...[...(sweep.services.knownModels?.digests ?? [])].map(([model, digest]) =>
        shared.agreeOn(model, { digest, version: '' }),
      ),
      ...trials.map(({ task, copy }) => shared.offer(task.trial.number, copy.bytes, copy.spending.mostPaidUsd)),
      ...[...new Map(trials.map(({ task }) => [task.trial.seed, task.groupStore]))].map(
        ([seed, groupStore]) => groupStore && shared.openReplies(seed).add(groupStore.list()),
      ),
      shared.open(this.manifest as SweepManifest, sweep.budget),
    ]);
    await this.connection.jobs.addBulk(
      trials.map(({ task, files }) => ({
        name: 'trial',
        data: makeTrialJob(sweep.record.start, this.study, task, {
          sweep: shared.id,
          retries: this.retries,
          addedAt: Number(now),
          files,
        }),
        opts: { jobId: this.shared.jobId(task.trial.number), priority: rankOf(this.priority), removeOnComplete: true },
      })),
    );
  }

  private async reoffer(): Promise<void> {
    for (const job of await this.connection.jobs.getFailed()) {
      const { sweep, trial } = job.data as TrialJob;
      if (sweep !== this.shared.id) continue;
      await job.remove();
      const held = this.held.get(trial);
      if (!held) continue;
      this.connection.notice(
        `The trial ${held.task.trial.path} stays unfinished, since workers keep dying on it (${job.failedReason}). Resume it with --queue none to see why.`,
      );
      await this.collect(trial);
    }
    if (!this.isCapped && this.held.size > 0) await this.offer([...this.held.values()]);
  }

  private async withdraw(): Promise<void> {
    await Promise.all(
      [...this.held.keys()].map(
        async (trial) => (await this.connection.jobs.remove(this.shared.jobId(trial))) === 1 && this.collect(trial),
      ),
    );
  }

  private async collect(trial: number, isFatal = false, worker?: string): Promise<void> {
    const held = this.held.get(trial) as Held;
    await held.copy.update(await this.shared.takeJournal(trial, this.sweep.journal.files));
    this.sweep.budget.count(held.copy.spending.mostPaidUsd - held.countedUsd);
    await this.shared.forget(trial, this.sweep.budget.spentUsd);
    this.held.delete(trial);
    await this.shared.files.withdraw(held.files, [...this.held.values()]);
    await this.takeSharedReplies(held);
    if (held.copy.bytes.length > 0) this.ready.push({ ...held.task, run: held.copy.replay, isFatal, worker });
  }

  /** Redis holds a group's replies only while it holds one of its trials. Those that are offered later bring them along. */
  private async takeSharedReplies({ task: { trial, groupStore }, copy }: Held): Promise<void> {
    if (!groupStore) return;
    for (const outcome of copy.listOutcomes()) groupStore.put(outcome);
    const isHeld = [...this.held.values()].some(({ task }) => task.trial.seed === trial.seed);
    if (!isHeld) await this.shared.openReplies(trial.seed).clear();
  }
}
