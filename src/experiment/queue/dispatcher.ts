import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, Stop } from '../../base/errors.js';
import { oneLine } from '../../base/text.js';
import type { Priority } from '../../journal/format.js';
import { isCall } from '../../journal/format.js';
import { Interrupts } from '../../runner/interrupts.js';
import type { Relay } from '../../runner/setup.js';
import { givenTo } from '../live-trials.js';
import type { Study } from '../study.js';
import type { Dispatcher, Pending, Sweep } from '../sweep.js';
import type { Slot } from '../sweep-record.js';
import type { Conduct } from '../trial.js';
import type { Variant } from '../variants.js';
import type { Connection } from './connection.js';
import type { Order, TrialJob } from './order.js';
import { orderFor, rankOf } from './order.js';
import { SharedSweep } from './shared-sweep.js';
import { TrialCopy } from './trial-copy.js';
import { WorkerWatch } from './watch.js';

const POLL_MS = 20;
const LOOK_MS = 500;
/** When nothing has ended for this long, every job is offered again, in case Redis has lost one. */
const REOFFER_MS = 3000;
const CLOSE_MS = 5000;
/** Only so many trials are on the queue at once, so that Redis stays small and sweeps take turns. */
const LEAST_WINDOW = 256;
const TRIALS_PER_SLOT = 4;

type Held = { pending: Pending; copy: TrialCopy };

/** The same sweep, with its trials run by workers. It still scores them itself, so the gold stays here. */
export function dispatched(sweep: Sweep, study: Study, connection: Connection, id: string, priority: Priority): Sweep {
  const shared = new SharedSweep(connection.redis, id);
  const dispatcher = new QueueDispatcher(sweep, study, connection, shared, priority);
  const relay: Relay = {
    before: async (kind) =>
      isCall(kind) ? sweep.cap.admit((await dispatcher.unlessStopped(shared.standing()))?.heldUsd) : undefined,
    after: async ({ usage }) =>
      usage?.costUsd ? dispatcher.unlessStopped(shared.setHomeCost(sweep.cap.spentUsd)) : undefined,
  };
  return {
    ...sweep,
    dispatcher,
    conductOf: (slot) => dispatcher.take(slot),
    surroundings: { ...sweep.surroundings, relay },
  };
}

class QueueDispatcher implements Dispatcher {
  readonly workers: Record<string, number> = Object.create(null);
  /** The trials that Redis has, and those that are back but not yet settled. */
  private readonly held = new Map<number, Held>();
  private readonly back = new Map<number, Held>();
  private readonly ready: Pending[] = [];
  private readonly watch: WorkerWatch;
  private arrivals: AsyncGenerator<Pending, undefined> | undefined;
  private interrupts = new Interrupts(undefined);
  private order: Order | undefined;

  private isCapped = false;

  constructor(
    private readonly sweep: Sweep,
    private readonly study: Study,
    private readonly connection: Connection,
    private readonly shared: SharedSweep,
    private readonly priority: Priority,
  ) {
    this.watch = new WorkerWatch(connection, shared, sweep);
  }

  dispatch(pending: Iterator<Pending>, signal: AbortSignal): { next(): Promise<IteratorResult<Pending>> } {
    const arrivals = this.arrive(pending, signal);
    [this.arrivals, this.interrupts] = [arrivals, new Interrupts(signal)];
    return { next: async () => (await this.unlessStopped(arrivals.next())) ?? { done: true, value: undefined } };
  }

  /** Redis may be away for any time, and Ctrl-C must still work. */
  unlessStopped<Value>(work: Promise<Value>): Promise<Value | undefined> {
    return this.interrupts.race(work).catch((error: unknown) => {
      if (error instanceof Stop && error.status === 'interrupted') return undefined;
      if (!/\b(OOM|MISCONF|READONLY|NOPERM)\b/.test(messageOf(error))) throw error;
      const cure = 'Give it more maxmemory, disk or rights, and resume.';
      throw new Stop(
        'failed',
        'queue_error',
        `Redis at ${this.connection.url} refuses to store more (${oneLine(messageOf(error), 80)}). ${cure}`,
      );
    });
  }

  take({ trial }: Slot): Conduct | undefined {
    const { copy } = this.back.get(trial) as Held;
    this.back.delete(trial);
    return copy.bytes.length > 0 ? copy.conduct : undefined;
  }

  /** Takes back all that no worker is busy with. The rest stays in Redis for a resume. */
  async close(): Promise<void> {
    const leave = async (): Promise<boolean> => {
      await this.arrivals?.return(undefined);
      await this.shared.shut();
      await this.watch.noteModels();
      await this.withdraw();
      return this.shared.clearIfEmpty();
    };
    try {
      if (await Promise.race([leave(), sleep(CLOSE_MS, false, { ref: false })])) return;
      this.connection.notice('Some trials were still under way. Redis keeps their replies until the sweep is resumed.');
    } finally {
      this.interrupts.close();
      this.connection.close();
    }
  }

  private async *arrive(pending: Iterator<Pending>, signal: AbortSignal): AsyncGenerator<Pending, undefined> {
    this.order = orderFor(this.sweep.record, this.study);
    await this.shared.forgetFaults();

    let [lookedAt, movedAt] = [0, performance.now()];
    while (!signal.aborted) {
      const hasMore = !this.isCapped && (await this.fill(pending));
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
    if (this.isCapped) this.sweep.cap.reach();
  }

  /** Gives false once no trial is left to put on the queue. */
  private async fill(pending: Iterator<Pending>): Promise<boolean> {
    const added: Held[] = [];
    let next: IteratorResult<Pending> | undefined;
    for (let room = Math.max(LEAST_WINDOW, TRIALS_PER_SLOT * this.watch.slots) - this.held.size; room > 0; room--) {
      next = pending.next();
      if (next.done) break;
      const [slot] = next.value;
      const held = {
        pending: next.value,
        copy: new TrialCopy(this.sweep.record, (this.study.variants[slot.variant] as Variant).compiled, slot),
      };
      this.held.set(slot.trial, held);
      this.sweep.cap.count(-held.copy.costUsd);
      // A trial that is complete here lacks only its scores, and needs no worker.
      if (held.copy.isCompleted) await this.collect(slot.trial);
      else added.push(held);
    }
    if (added.length > 0) await this.offer(added);
    return !next?.done;
  }

  private async collectEnded(): Promise<boolean> {
    const endings = (await this.shared.endings()).filter(([trial]) => this.held.has(trial));
    for (const [, { worker, reason }] of endings) {
      this.workers[worker] = (this.workers[worker] ?? 0) + 1;
      this.isCapped ||= reason === 'sweep_cost';
    }
    await Promise.all(endings.map(([trial]) => this.collect(trial)));
    return endings.length > 0;
  }

  /** Each step of this changes nothing that is there already. */
  private async offer(trials: Held[]): Promise<void> {
    const { shared, sweep } = this;
    const [[now]] = await Promise.all([
      this.connection.redis.time(),
      ...[...(sweep.surroundings.digests ?? [])].map(([model, digest]) =>
        shared.agreeOn(model, { digest, version: '' }),
      ),
      ...trials.map(({ pending: [{ trial }], copy }) => shared.offer(trial, copy.bytes, copy.costUsd)),
      shared.open(this.order as Order, sweep.cap),
    ]);
    await this.connection.jobs.addBulk(
      trials.map(({ pending: [slot] }) => {
        const { input, seed, transcripts, oracle = null, scenario = null } = givenTo(sweep.record.start, slot);
        const data = {
          sweep: shared.id,
          trial: slot.trial,
          variant: slot.variant,
          addedAt: Number(now),
          input,
          seed,
          transcripts,
          oracle,
          scenario,
        };
        return {
          name: 'trial',
          data,
          opts: { jobId: this.jobId(slot.trial), priority: rankOf(this.priority), removeOnComplete: true },
        };
      }),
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
        `The trial ${held.pending[0].path} stays unfinished, since workers keep dying on it (${job.failedReason}). Resume it with --queue none to see why.`,
      );
      await this.collect(trial);
    }
    if (!this.isCapped && this.held.size > 0) await this.offer([...this.held.values()]);
  }

  private async withdraw(): Promise<void> {
    await Promise.all(
      [...this.held.keys()].map(
        async (trial) => (await this.connection.jobs.remove(this.jobId(trial))) === 1 && this.collect(trial),
      ),
    );
  }

  private async collect(trial: number): Promise<void> {
    const held = this.held.get(trial) as Held;
    await held.copy.update(await this.shared.journal(trial));
    this.sweep.cap.count(held.copy.costUsd);
    await this.shared.forget(trial, this.sweep.cap.spentUsd);
    this.held.delete(trial);
    this.back.set(trial, held);
    this.ready.push(held.pending);
  }

  private jobId(trial: number): string {
    return `${this.shared.id}-${trial}`;
  }
}
