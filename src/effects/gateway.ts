import PQueue from 'p-queue';
import { hashJson } from '../base/hash.js';
import { Interrupts } from '../base/interrupts.js';
import type { Json } from '../base/json.js';
import { FatalStop, Stop } from '../base/stop.js';
import { Digest } from '../journal/digest.js';
import { isCall, isReusable } from '../journal/effect-kinds.js';
import type { EffectEvent, OutcomeEvent, StepEvent } from '../journal/events.js';
import { Key } from '../journal/key.js';
import { Spending } from '../journal/spending.js';
import { jobsFor } from '../models/model.js';
import { needsLoading } from '../models/sdk-objects.js';
import type { Reply } from '../replies/reply.js';
import { ModelClient } from './calls/model-client.js';
import { Concluder } from './concluder.js';
import { Connections } from './connections.js';
import type { Effect, EffectEnvironment, RecordedEffects } from './effect.js';
import { FlawedReplies } from './flawed-replies.js';
import type { Lane } from './lane.js';
import type { Reservation } from './limits/reservation.js';
import { Reservations } from './limits/reservations.js';
import { BUDGET_LIMITS, UsageCounter } from './limits/usage.js';
import type { Performed, Spent } from './performed.js';
import type { KeyedEffect } from './recorder.js';
import { Recorder } from './recorder.js';
import type { RunServices } from './services.js';
import type { RunSettings } from './settings.js';
import { Stores } from './stores/stores.js';

/** The one way by which anything from outside reaches a run. */
export class Gateway {
  readonly digest = new Digest();
  readonly usage: UsageCounter;
  /** All that the journal has paid for, even what the run never came to use. */
  readonly spending: Spending;
  readonly concluder: Concluder;
  readonly interrupts: Interrupts;
  readonly flawedReplies: FlawedReplies;
  /** How many calls may be in flight. */
  readonly jobs: number;
  private pool: PQueue | undefined;
  private readonly outside: EffectEnvironment;
  private readonly stores: Stores;
  private readonly recorder: Recorder;
  private readonly reservations: Reservations;
  private readonly activations = new Map<string, number>();

  constructor(
    readonly settings: RunSettings,
    readonly services: RunServices = {},
    /** What a resume or a replay has on record. */
    private readonly recorded?: RecordedEffects,
  ) {
    this.usage = new UsageCounter(settings.limits, settings.finishesOnLimit);
    this.spending = recorded?.spending?.carriedOver() ?? new Spending();
    this.concluder = new Concluder(settings.journal, recorded);
    this.interrupts = new Interrupts(services.signal);
    this.flawedReplies = new FlawedReplies();
    // Which samples fit into a budget is known only one after the other, and in an environment each sees the last one's work.
    this.jobs = settings.finishesOnLimit || settings.environment ? 1 : jobsFor(settings.models, services.jobs);

    this.stores = new Stores(services.stores ?? [], services.sweep?.models ?? settings.models);
    this.recorder = new Recorder(settings, services, this.stores, this.spending);
    this.reservations = new Reservations(services, this.interrupts);
    // An object that starts with a spread gets a hidden class of its own, which slows every trial of a sweep.
    this.outside = {
      models: new ModelClient(
        settings,
        services,
        this.interrupts,
        this.usage,
        this.recorder,
        this.reservations,
        recorded,
      ),
      interrupts: this.interrupts,
      connections: new Connections(),
      scratch: settings.journal?.scratch ?? '',
      journal: settings.journal,
      isStored: async (effect) =>
        (await this.stores.find(effect, hashJson(effect.request), this.outside)) !== undefined,
      ...services,
    };
  }

  /** Gives an effect's value, and counts it towards the run's digest and usage. An error halts the lane. */
  async perform<Value extends Json>(lane: Lane, key: Key, effect: Effect<Value>): Promise<Value> {
    // A call is reserved by its price. A replay has no journal, and runs no module.
    if (effect.model && this.settings.journal && needsLoading(effect.model))
      await this.outside.models.load(effect.model);
    lane.throwIfHalted();
    lane.throwIfBusy();
    const counters = this.countersOf(lane);
    const reservation = this.reservations.open(key, effect, lane, counters);
    let reserved: UsageCounter[] = [];
    let usage: Spent | undefined;
    try {
      // The run's own limits cover recalled calls too, so that a replay stops where its run did.
      if (reservation && lane.isFreeRunning)
        await reservation.enter(() => {
          for (const counter of counters) counter.admit(counter.sumUncounted());
          reserved = counters;
          for (const counter of reserved) counter.used.reservedCalls += 1;
        });
      else this.holdToLimits(lane, effect.kind);
      const pending = this.outcomeOf(lane, { key, effect, requestHash: hashJson(effect.request) }, reservation);
      lane.pending = pending;
      const outcome = await pending.catch((error: unknown) => {
        this.countUnusedTries(lane, key);
        throw error;
      });
      usage = outcome.usage;
      this.count(lane, key, outcome);
      return outcome.value as Value;
    } catch (error) {
      // A hook could swallow the error, so its lane is halted whatever the cause.
      throw this.isBudgetSpent(lane, error) && !key.isAsked ? error : lane.halt(error);
    } finally {
      for (const counter of reserved) counter.used.reservedCalls -= 1;
      this.reservations.close(key, lane, usage);
      lane.pending = undefined;
    }
  }

  /** Whether an error only says that no more calls may be made, in a run that goes on without them. */
  isBudgetSpent(lane: Lane, error: unknown): boolean {
    if (!(error instanceof Stop && BUDGET_LIMITS.includes(error.reason))) return false;
    // A limit is let pass by its own plan, or by one around that.
    const counters = this.countersOf(lane);
    const outermostSpent = counters.findIndex(({ isSpent }) => isSpent);
    return counters.slice(0, outermostSpent + 1).some(({ finishesOnLimit }) => finishesOnLimit);
  }

  /** The five steps. */
  private async outcomeOf(lane: Lane, keyed: KeyedEffect, reservation?: Reservation): Promise<OutcomeEvent> {
    const { effect, requestHash } = keyed;
    // 1. Recall it from this run's own journal.
    const recalled = this.recorded?.recall(keyed.key, requestHash, effect);
    if (recalled) return this.takeRecalled(lane, effect, await recalled);

    return this.withJobSlot(lane, effect, reservation, async () => {
      this.recorder.begin(keyed);
      const time = Date.now();
      const release = this.stores.isEmpty ? undefined : await this.stores.claim(effect, requestHash);
      let performed: Performed | undefined;
      try {
        if (this.services.sweep?.relay) await this.services.sweep.relay.before();
        // 2. Reuse the outcome of a parent, a cache or another trial.
        const stored = this.stores.isEmpty ? undefined : await this.stores.find(effect, requestHash, this.outside);
        if (!effect.saysTheSame) performed = stored;
        // 3. Reserve its most under the cap that this run shares with others.
        // A server that lists weights of its own is no gateway, and its first call need not go alone.
        if (!performed && reservation?.pricing === 'unknown') await effect.origin?.(this.outside);
        if (!performed) await reservation?.send();
        // 4. Perform it.
        performed ??= await this.performLive(effect);
        if (stored && effect.saysTheSame?.(stored.value, performed.value)) performed.value = stored.value;
        // 5. Record it.
        return await this.recorder.outcome(keyed, performed, time);
      } catch (error) {
        if (!performed && error instanceof Stop) this.recorder.failure(keyed, error, time);
        if (error instanceof FatalStop) this.services.sweep?.onFatal?.(error);
        throw error;
      } finally {
        release?.();
      }
    });
  }

  /** Records a step of the scheduler, or a percept or an action. */
  step(step: StepEvent): void {
    if (!this.recorded?.holds(step)) {
      if (step.type === 'activation' || step.type === 'percept') this.interrupts.throwIfInterrupted();
      this.settings.journal?.append(step);
    }
    this.digest.addStep(step);
  }

  /** The key of a name's next activation. The count goes on through every subject of a scenario, so no key comes twice. */
  nextActivation(agent: string): Key {
    const number = (this.activations.get(agent) ?? 0) + 1;
    this.activations.set(agent, number);
    return Key.of(agent, number);
  }

  async close(): Promise<void> {
    this.interrupts.close();
    await this.outside.connections.closeAll();
  }

  /** A recalled hook or program does not run, so the calls that it made are counted here. */
  private takeRecalled(lane: Lane, effect: Effect, event: EffectEvent): OutcomeEvent {
    for (const nestedKey of event.nested ?? []) {
      const nested = (this.recorded as RecordedEffects).nested(nestedKey);
      if (!effect.nestedOverlap) this.holdToLimits(lane, nested.kind);
      this.count(lane, Key.parse(nestedKey), nested);
    }
    if (event.type === 'failure') throw Stop.recorded(event.status, event.reason, event.error);
    return event;
  }

  /** Under `--jobs`, calls and commands wait for one of the places in flight. */
  private async withJobSlot<Value>(
    lane: Lane,
    { kind }: Effect,
    reservation: Reservation | undefined,
    work: () => Promise<Value>,
  ): Promise<Value> {
    await this.interrupts.yieldToEventLoop();
    const start = (): Promise<Value> => {
      lane.throwIfHalted();
      this.interrupts.throwIfInterrupted();
      return work();
    };
    if (this.jobs === 1 || !isReusable(kind) || lane.isFreeRunning) return start();
    // Close to a limit, wait for earlier samples first. Otherwise this could pay for a call that a serial run would refuse.
    if (lane.isAhead) await reservation?.waitForRoomOrTurn();
    this.pool ??= new PQueue({ concurrency: this.jobs });
    return this.pool.add(start);
  }

  private holdToLimits(lane: Lane, kind: string): void {
    if (isCall(kind))
      lane.forLimits(() => {
        for (const counter of this.countersOf(lane)) counter.admit();
      });
  }

  /** Those whose limits hold in a lane, outermost first. */
  countersOf({ innerUsage }: Lane): UsageCounter[] {
    return [this.usage, ...innerUsage];
  }

  private countUsed(lane: Lane, agent: string, spent: Spent, calls: number): void {
    lane.forLimits(() => {
      for (const counter of this.countersOf(lane)) counter.countUsed(agent, spent, calls);
    });
  }

  private performLive(effect: Effect): Promise<Performed> {
    // While this waited for the stores, Ctrl-C may have come.
    this.interrupts.throwIfInterrupted();
    return effect.perform(this.outside);
  }

  private count(lane: Lane, key: Key, outcome: OutcomeEvent): void {
    lane.keys.push(key.text);
    this.countUnusedTries(lane, key);
    lane.lastSpent = outcome.usage;
    if (outcome.usage) this.countUsed(lane, key.agent, outcome.usage, 1);
    lane.inOrder(() => {
      this.digest.addOutcome(outcome);
      this.concluder.noteOutcome(outcome);
      this.services.observers?.onOutcome?.(outcome);
      // A hook's time covers the calls that it made.
      if (!key.isAsked) this.usage.countTime(outcome);
      if (outcome.taint) lane.taints.add(outcome.taint);
      const flaw = outcome.kind === 'model' && this.flawedReplies.note(outcome.value as Reply);
      // A hook is handed only the text of a reply, so it could not taint its packet itself.
      if (flaw && key.isAsked) lane.taints.add(flaw);
    });
  }

  private countUnusedTries(lane: Lane, key: Key): void {
    for (const spent of this.outside.models.charges.listUnused(key)) this.countUsed(lane, lane.agent, spent, 0);
  }
}
