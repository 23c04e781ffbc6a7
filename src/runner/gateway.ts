import { Stop } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { Json } from '../base/json.js';
import type { EffectEvent, OutcomeEvent, StepEvent } from '../journal/events.js';
import type { JournalWriter } from '../journal/writer.js';
import { Digest } from './digest.js';
import type { Effect, Past, Performed } from './effect.js';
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

    const { kind, label, request } = effect;
    const time = Date.now();
    const nested = (): string[] | undefined => (effect.nested?.length ? [...effect.nested] : undefined);
    let performed: Performed;
    try {
      performed = await effect.perform();
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      const { status, reason, message } = error;
      const durationMs = Date.now() - time;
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
          durationMs: Math.max(0, durationMs),
          status,
          reason,
          error: message,
        },
        false,
      );
      throw error;
    }
    const { value, usage } = performed;
    const durationMs = Math.max(0, Date.now() - time);
    const outcome: OutcomeEvent = {
      durationMs,
      key,
      kind,
      label,
      nested: nested(),
      request,
      requestHash,
      time,
      type: 'outcome',
      usage,
      value,
    };
    if (usage) this.tally.countLive(usage);
    this.write(outcome, effect.precious === true);
    return outcome;
  }

  private write(event: EffectEvent, durable: boolean): void {
    const { journal } = this.setup;
    journal?.append(event);
    if (durable) journal?.flush(true);
    else journal?.write();
  }
}
