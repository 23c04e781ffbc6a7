import { Stop } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { Json } from '../base/json.js';
import type { OutcomeEvent, StepEvent } from '../journal/events.js';
import { isCall } from '../journal/format.js';
import type { Reply } from '../replies/reply.js';
import { Digest } from './digest.js';
import type { Effect } from './effect.js';
import { Interrupts } from './interrupts.js';
import type { Lane } from './lane.js';
import { obtain } from './live.js';
import { ModelLine } from './model-line.js';
import { Slots } from './overlap.js';
import type { Setup } from './setup.js';
import { Tally } from './tally.js';

/** The one way by which anything from outside reaches a run. */
export class Gateway {
  readonly digest = new Digest();
  readonly tally: Tally;
  readonly interrupts: Interrupts;
  readonly models: ModelLine;
  /** The text of each reply that was cut off, trimmed, so that whatever picks one later can tell. */
  readonly cutOff = new Set<string>();
  /** The words of each refusal so far. */
  readonly refusals: string[] = [];
  private readonly slots: Slots | undefined;
  private readonly activations = new Map<string, number>();

  constructor(readonly setup: Setup) {
    this.tally = new Tally(setup.plan.limits);
    this.interrupts = new Interrupts(setup.signal);
    this.models = new ModelLine(setup, this.interrupts, this.tally);
    this.slots = (setup.jobs ?? 1) > 1 ? new Slots(setup.jobs ?? 1) : undefined;
  }

  /** Numbers the activations of a name. They go on through every subject of a scenario, so that no key comes twice. */
  nextActivation(agent: string): number {
    const number = (this.activations.get(agent) ?? 0) + 1;
    this.activations.set(agent, number);
    return number;
  }

  /** Records a step of the scheduler. */
  step(step: StepEvent): void {
    if (!this.setup.past?.holds(step)) {
      if (step.type === 'activation' || step.type === 'percept') this.interrupts.throwIfInterrupted();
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
      // A recalled outcome keeps the lane busy too, so that an overlap fails in a replay as it did live.
      const pending = Promise.resolve(
        this.recall(lane, key, requestHash, effect) ?? this.inDueTime(lane, key, requestHash, effect),
      );
      lane.pending = pending;
      const outcome = await pending.catch((error: unknown) => {
        this.countUnused(lane, key);
        throw error;
      });
      this.use(lane, outcome);
      return outcome.value as Value;
    } catch (error) {
      throw lane.halt(error);
    } finally {
      lane.pending = undefined;
    }
  }

  private admit(lane: Lane, kind: string): void {
    if (isCall(kind)) lane.inOrder(() => this.tally.admit());
  }

  private use(lane: Lane, outcome: OutcomeEvent): void {
    lane.keys.push(outcome.key);
    this.countUnused(lane, outcome.key);
    lane.inOrder(() => {
      this.digest.addOutcome(outcome);
      // A hook's time covers the calls that it made.
      if (!outcome.key.includes('/ask.')) this.tally.countTime(outcome);
      if (outcome.taint) lane.taints.add(outcome.taint);
      if (outcome.usage) this.tally.countUsed(lane.agent.name, outcome.usage);
      if (outcome.kind === 'model') this.noteFlaws(lane, outcome);
    });
  }

  private countUnused(lane: Lane, key: string): void {
    for (const spent of [...(this.setup.past?.unused?.(key) ?? []), ...(this.models.unused.get(key) ?? [])])
      lane.inOrder(() => this.tally.countUsed(lane.agent.name, spent, 0));
  }

  private noteFlaws(lane: Lane, { key, value }: OutcomeEvent): void {
    const { text, truncated, refusal } = value as Reply;
    if (refusal === undefined && !truncated) return;
    const flaw = refusal === undefined ? 'truncated' : 'refused';
    if (refusal === undefined) this.cutOff.add(text.trim());
    else this.refusals.push(refusal);
    this.setup.onFlaw?.(flaw, refusal ?? text);
    // A hook is handed the text alone, and is not run in a replay.
    if (key.includes('/ask.') && (flaw === 'refused' || this.setup.reading.passesTaintsOn)) lane.taints.add(flaw);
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

  private inDueTime(lane: Lane, key: string, requestHash: string, effect: Effect): Promise<OutcomeEvent> {
    const go = (): Promise<OutcomeEvent> => {
      this.interrupts.throwIfInterrupted();
      return obtain(this.setup, key, requestHash, effect);
    };
    const breath = this.interrupts.breathe();
    const { slots } = this;
    if (!slots || !effect.reuse) return breath ? breath.then(go) : go();
    const goUnlessHalted = (): Promise<OutcomeEvent> => {
      lane.throwIfHalted();
      return go();
    };
    // Near a limit, a call that went ahead of its turn could be one that the run may not make.
    const mustWait = effect.kind === 'model' && lane.isAhead && !this.tally.hasRoomFor(lane.agent.behaviour.calls);
    return Promise.all([breath, mustWait && lane.turn()]).then(() => slots.within(goUnlessHalted));
  }
}
