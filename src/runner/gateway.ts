import { messageOf, Stop } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { Json } from '../base/json.js';
import type { EffectEvent, OutcomeEvent, StepEvent } from '../journal/events.js';
import type { Ledger } from '../journal/ledger.js';
import type { JournalWriter } from '../journal/writer.js';
import { withoutKeys } from '../models/keys.js';
import { Digest } from './digest.js';
import type { Effect, Past, Performed, Reuse, Store } from './effect.js';
import { Interrupts } from './interrupts.js';
import type { Lane } from './lane.js';
import { ModelLine } from './model-line.js';
import type { Plan } from './plan.js';
import { Tally } from './tally.js';

export interface RunSetup {
  plan: Plan;
  seed: number;
  /** A replay has none. */
  journal?: JournalWriter;
  past?: Past;
  stores?: Store[];
  ledger?: Ledger;
  /** The digests that models must still have. */
  digests?: Map<string, string>;
  signal?: AbortSignal;
  /** Sees a model's text as it arrives. */
  onText?: (text: string) => void;
}

/** The one way by which anything from outside reaches a run. */
export class Gateway {
  readonly digest = new Digest();
  readonly tally: Tally;
  readonly interrupts: Interrupts;
  readonly models: ModelLine;

  constructor(readonly setup: RunSetup) {
    this.tally = new Tally(setup.plan.limits);
    this.interrupts = new Interrupts(setup.signal);
    this.models = new ModelLine(setup, this.interrupts);
  }

  /** Records a step of the scheduler. */
  step(step: StepEvent): void {
    if (!this.setup.past?.holds(step)) {
      if (step.type === 'activation') this.interrupts.throwIfInterrupted();
      this.setup.journal?.append(step);
    }
    this.digest.addStep(step);
  }

  async perform<Value extends Json>(lane: Lane, key: string, effect: Effect<Value>): Promise<Value> {
    lane.throwIfHalted();
    lane.throwIfBusy();
    try {
      this.admit(lane, effect.kind);
      const requestHash = hashJson(effect.request);
      const recalled = this.recall(lane, key, requestHash, effect);
      const pending = recalled ?? this.obtain(key, requestHash, effect);
      // A recalled outcome keeps the lane busy too, so that an overlap fails in a replay as it did live.
      lane.pending = Promise.resolve(pending);
      const outcome = await pending;
      this.use(lane, outcome);
      return outcome.value as Value;
    } catch (error) {
      throw lane.halt(error);
    } finally {
      lane.pending = undefined;
    }
  }

  private admit(lane: Lane, kind: string): void {
    if (kind === 'model') lane.inOrder(() => this.tally.admit());
  }

  private use(lane: Lane, outcome: OutcomeEvent): void {
    lane.keys.push(outcome.key);
    lane.inOrder(() => {
      this.digest.addOutcome(outcome);
      if (outcome.taint) lane.taints.add(outcome.taint);
      if (outcome.usage) this.tally.countUsed(lane.agent.name, outcome.usage);
    });
  }

  private recall(lane: Lane, key: string, requestHash: string, effect: Effect): OutcomeEvent | undefined {
    const { past } = this.setup;
    const recorded = past?.recall(key, requestHash, effect);
    if (!past || !recorded) return undefined;
    for (const nestedKey of recorded.nested ?? []) {
      const nested = past.nested(nestedKey);
      this.admit(lane, nested.kind);
      this.use(lane, nested);
    }
    if (recorded.type === 'failure') throw new Stop(recorded.status, recorded.reason, recorded.error);
    return recorded;
  }

  /** Performs an effect, and journals what came of it before anything can act on that. */
  private async obtain(key: string, requestHash: string, effect: Effect): Promise<OutcomeEvent> {
    const { journal } = this.setup;
    const breath = this.interrupts.breathe();
    if (breath) await breath;
    this.interrupts.throwIfInterrupted();
    if (journal) {
      for (const event of effect.attachments?.((id) => journal.holds(id)) ?? []) journal.append(event);
      if (effect.precious || journal.isWatched) journal.flush();
    }

    const { kind, label, request, reuse } = effect;
    const time = Date.now();
    const nested = (): string[] | undefined => (effect.nested?.length ? [...effect.nested] : undefined);
    let performed: Performed & { reused?: string };
    try {
      const found = reuse && this.setup.stores?.length ? await this.find(requestHash, reuse) : undefined;
      performed = found ?? (await effect.perform());
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      error.message = withoutKeys(error.message, this.setup.plan.models);
      const { status, reason, message } = error;
      const durationMs = Math.max(0, Date.now() - time);
      this.write(
        {
          type: 'failure',
          key,
          kind,
          label,
          nested: nested(),
          request,
          requestHash,
          time,
          durationMs,
          status,
          reason,
          error: message,
        },
        false,
      );
      throw error;
    }
    const { value, usage, taint, reused } = performed;
    const durationMs = Math.max(0, Date.now() - time);
    const outcome: OutcomeEvent = {
      durationMs,
      key,
      kind,
      label,
      nested: nested(),
      request,
      requestHash,
      reused,
      taint,
      time,
      type: 'outcome',
      usage,
      value,
    };
    if (usage && !reused) this.tally.countLive(usage);
    this.write(outcome, effect.precious === true && !reused);
    if (!reused && (this.setup.stores?.length || usage?.costUsd)) await this.share(outcome, reuse);
    return outcome;
  }

  /** An outcome that another run has paid for. It counts at today's price, as if it were live. */
  async find(requestHash: string, reuse: Reuse): Promise<(Performed & { reused: string }) | undefined> {
    for (const store of this.setup.stores ?? []) {
      const found = await store.find(requestHash, reuse);
      if (!found) continue;
      const usage = found.usage && { ...found.usage, costUsd: reuse.model?.costOf(found.usage) ?? 0 };
      return { value: found.value, usage, reused: store.name };
    }
    return undefined;
  }

  /** Tells other runs of a live outcome. It is safe in the journal by now, so a failure here is only a warning. */
  private async share(outcome: OutcomeEvent, reuse: Reuse | undefined): Promise<void> {
    const { ledger, stores = [], journal } = this.setup;
    try {
      if (outcome.usage?.costUsd) ledger?.add(reuse?.model?.name ?? 'function', outcome.usage.costUsd);
      if (reuse) for (const store of stores) await store.keep?.(outcome.requestHash, reuse, outcome);
    } catch (error) {
      journal?.append({ text: messageOf(error), type: 'warning' });
    }
  }

  private write(event: EffectEvent, durable: boolean): void {
    const { journal } = this.setup;
    journal?.append(event);
    if (durable) journal?.flush(true);
    else journal?.write();
  }
}
