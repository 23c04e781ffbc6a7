import { hashJson } from '../base/hash.js';
import type { Json, JsonObject } from '../base/json.js';
import type { Random } from '../base/random.js';
import { randomStream } from '../base/random.js';
import type { Key } from '../journal/key.js';
import type { ReplyEndings } from '../replies/endings.js';
import type { Branching } from './branching.js';
import type { Effect } from './effect.js';
import type { RunEnvironment } from './environment/run-environment.js';
import type { Gateway } from './gateway.js';
import { Lane } from './lane.js';
import { overlap } from './overlap.js';
import type { PartClass } from './subject-parts.js';
import { SubjectParts } from './subject-parts.js';

export const BUDGET_TAINT = 'budget';

/** The activation that some effects belong to. */
interface ActivationContext {
  input: Json;
  inputHash: string;
  /** What the agent keeps from one activation to the next, and a hash of all that it has been sent. */
  history: { kept: Map<string, unknown>; fingerprint(): string };
  parts: SubjectParts;
}

/** The step of another plan within which a plan runs. */
export type OuterStep = { gateway: Gateway; lane: Lane; key: Key; parts: SubjectParts; hasSameSeeds?: boolean };

/** All that a role has to reach the outside with. It stands for one place in the tree of keys. */
export class Effects {
  /** For each purpose, the lowest number that no key below this one has yet. */
  private readonly nextNumbers = new Map<string, number>();

  constructor(
    private readonly gateway: Gateway,
    readonly context: ActivationContext,
    private readonly lane: Lane,
    readonly key: Key,
    /** Which of a worker's samples this is, from 0. */
    readonly sample = 0,
  ) {}

  /** The effects of one step of something that is no agent of a plan: a driver, or a scorer. */
  static outsidePlan(gateway: Gateway, name: string, input: Json, parts = new SubjectParts()): Effects {
    const context = { input, inputHash: hashJson(input), history: { kept: new Map(), fingerprint: () => '' }, parts };
    return new Effects(gateway, context, new Lane(name), gateway.nextActivation(name));
  }

  get agent(): string {
    return this.key.doer.agent;
  }

  /** The run's seed. */
  get seed(): number {
    return this.gateway.settings.seed;
  }

  get environment(): RunEnvironment | undefined {
    return this.gateway.settings.environment;
  }

  get branching(): Branching | undefined {
    return this.gateway.settings.branching;
  }

  /** Hands an effect to the gateway. One that needs its key beforehand, as for a seed, takes it with `nextKey`. */
  perform<Value extends Json>(effect: Effect<Value>, key = this.nextKey(effect.kind)): Promise<Value> {
    return this.gateway.perform(this.lane, key, effect);
  }

  /** The keys `purpose`, `purpose.2`, `purpose.3`… */
  nextKey(purpose: string): Key {
    const number = this.takeNumbers(purpose, 1, 1);
    return this.key.child(purpose, number === 1 ? undefined : number);
  }

  /** The effects of one step, under `purpose.1`, then `purpose.2`… */
  step(purpose: string): Effects {
    return this.at(this.key.child(purpose, this.takeNumbers(purpose, 1, 1)), this.lane);
  }

  /** The same for a step whose requests are those that this one would make in its place. Its failure halts no other step. */
  standIn(purpose: string): Effects {
    return this.at(this.key.standIn(purpose, this.takeNumbers(purpose, 1, 1)), this.lane.inner());
  }

  /** Runs independent branches, under `purpose.0`, `purpose.1`…, and gives their values in that order. */
  async all<Value>(
    purpose: string,
    count: number,
    branch: (effects: Effects, index: number) => Promise<Value>,
    mayOverlap = true,
  ): Promise<Value[]> {
    const first = this.takeNumbers(purpose, count, 0);
    const run = (lane: Lane, index: number): Promise<Value> => {
      const number = first + index;
      return branch(this.at(this.key.child(purpose, number), lane, purpose === 'sample' ? number : this.sample), index);
    };
    const { jobs } = this.gateway;
    const isSerial = this.lane.innerUsage.some(({ finishesOnLimit }) => finishesOnLimit);
    if (mayOverlap && !isSerial && jobs > 1 && count > 1) return overlap(this.lane, jobs, count, run);
    const values: Value[] = [];
    for (let index = 0; index < count; index++) values.push(await run(this.lane, index));
    return values;
  }

  /** Under `(on-limit finish)`, work that runs out of calls gives nothing, and leaves the taint `budget`. */
  async withinBudget<Value>(work: () => Promise<Value>): Promise<Value | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!this.isBudgetSpent(error)) throw error;
      this.taint(BUDGET_TAINT);
      return undefined;
    }
  }

  isBudgetSpent(error: unknown): boolean {
    return this.gateway.isBudgetSpent(this.lane, error);
  }

  /** Like `all`, with the values of those branches that the budget allows. The first has to fit. */
  async asManyAsFit<Value>(
    purpose: string,
    count: number,
    branch: (effects: Effects, index: number) => Promise<Value>,
    mayOverlap = true,
  ): Promise<Value[]> {
    const values = await this.all<Value | undefined>(
      purpose,
      count,
      (effects, index) => (index === 0 ? branch(effects, index) : effects.withinBudget(() => branch(effects, index))),
      mayOverlap,
    );
    return values.filter((value) => value !== undefined);
  }

  /** For an effect that performs others in its turn, as a hook does: their lane, and the effects below its key. */
  nestedIn(key: Key): { lane: Lane; effects: Effects } {
    const lane = this.lane.inner();
    return { lane, effects: this.at(key, lane) };
  }

  /** The same for one of a program's requests, which may overlap. */
  requestedIn(key: Key): { lane: Lane; effects: Effects } {
    const lane = this.lane.freeBranch();
    return { lane, effects: this.at(key, lane) };
  }

  /** For a plan that runs within this step. */
  get place(): OuterStep {
    return { gateway: this.gateway, lane: this.lane, key: this.key, parts: this.context.parts };
  }

  random(purpose: string): Random {
    return randomStream(this.seed, this.nextKey(purpose).seedText);
  }

  /** What the agent keeps at this place from one activation to the next. */
  kept<Value>(create: () => Value): Value {
    const { kept } = this.context.history;
    const { path } = this.key;
    if (!kept.has(path)) kept.set(path, create());
    return kept.get(path) as Value;
  }

  /** What all the agents share, such as the actors' `Mind`. */
  shared<Part>(kind: PartClass<Part>): Part {
    return this.context.parts.get(kind);
  }

  /** Journals what a subject sensed or did. */
  record(type: 'percept' | 'action', data: JsonObject): void {
    this.gateway.step({ activation: this.key.activation, agent: this.key.agent, data, type });
  }

  /** Taints the packet that this activation makes or judges. */
  taint(reason: string): void {
    this.lane.inOrder(() => this.lane.taints.add(reason));
  }

  get endings(): ReplyEndings {
    return this.gateway.flawedReplies.endings;
  }

  /** How many refusals the run has had so far. */
  get refusals(): number {
    return this.gateway.flawedReplies.refusals.length;
  }

  /** Journals an output, or a draft of one, for a page and for a scorer that follows this agent. */
  noteDraft(draft: Json): void {
    if (!this.key.isInner) this.lane.inOrder(() => this.gateway.concluder.noteDraft(draft));
  }

  /** Journals, for a page, what the result has no room for. */
  noteView(view: Json): void {
    this.gateway.concluder.noteView(view);
  }

  /** Journals at once what has become known of a search's node, so that even a killed search has its tree. */
  noteNode(id: number, stage: string, fields: JsonObject): void {
    this.gateway.concluder.noteNode(this.key, id, stage, fields);
  }

  noteExperience(subject: number, at: number, data: JsonObject): void {
    this.gateway.concluder.add({ at, data, subject, type: 'experience' });
  }

  countInvalidReply(text: string): void {
    const { usage, concluder, settings } = this.gateway;
    // A scorer or a proposer has no result of its own to count it in.
    if (settings.isOutsidePlan) return;
    this.lane.inOrder(() => concluder.noteInvalidReply(++usage.invalidReplies, text));
  }

  private at(key: Key, lane: Lane, sample = this.sample): Effects {
    return new Effects(this.gateway, this.context, lane, key, sample);
  }

  /** Gives the first of `count` numbers. Steps, branches and effects of one purpose share them, so no key comes twice. */
  private takeNumbers(purpose: string, count: number, lowest: number): number {
    const first = Math.max(lowest, this.nextNumbers.get(purpose) ?? 0);
    this.nextNumbers.set(purpose, first + count);
    return first;
  }
}
