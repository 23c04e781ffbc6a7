import { hashJson } from '../base/hash.js';
import type { Json } from '../base/json.js';
import { type Random, randomStream } from '../base/random.js';
import type { Reading } from '../replies/reading.js';
import type { Effect } from './effect.js';
import type { Gateway } from './gateway.js';
import { History } from './history.js';
import { Lane } from './lane.js';
import { Mind } from './mind.js';
import { overlap } from './overlap.js';
import type { Packet } from './packet.js';

/** The activation that some effects belong to. */
export interface Site {
  gateway: Gateway;
  activation: number;
  input: Json;
  inputHash: string;
  history: History;
  mind: Mind;
  /** A join's own names come first, in their order. */
  inbox: readonly Packet[];
}

/** What a role is handed to reach the outside with. It stands for one place in the tree of keys. */
export class Effects {
  private counts: Map<string, number> | undefined;

  constructor(
    readonly site: Site,
    readonly lane: Lane,
    readonly key: string,
    /** Which of a worker's samples this is, from 0. */
    readonly sample = 0,
  ) {}

  /** The effects of one step of a part that stands outside the plan: a driver, or a scorer. */
  static apart(gateway: Gateway, name: string, input: Json, mind = new Mind('auto_reject')): Effects {
    const activation = gateway.nextActivation(name);
    const site = { gateway, activation, input, inputHash: hashJson(input), history: new History(), mind, inbox: [] };
    return new Effects(site, new Lane({ name, behaviour: { calls: 0 } }, new Set()), `${name}/${activation}`);
  }

  /** The effects of one step, under `purpose.1`, then `purpose.2`… */
  step(purpose: string): Effects {
    return new Effects(this.site, this.lane, `${this.key}/${purpose}.${this.count(purpose)}`, this.sample);
  }

  /** Runs independent branches, under `purpose.0`, `purpose.1`…, and gives their values in that order. */
  async all<Value>(
    purpose: string,
    count: number,
    branch: (effects: Effects, index: number) => Promise<Value>,
  ): Promise<Value[]> {
    const first = this.count(purpose, count) - count;
    const run = (lane: Lane, index: number): Promise<Value> =>
      branch(
        new Effects(
          this.site,
          lane,
          `${this.key}/${purpose}.${first + index}`,
          purpose === 'sample' ? index : this.sample,
        ),
        index,
      );
    const { jobs = 1 } = this.site.gateway.setup;
    if (jobs > 1 && count > 1) return overlap(this.lane, jobs, count, run);
    const values: Value[] = [];
    for (let index = 0; index < count; index++) values.push(await run(this.lane, index));
    return values;
  }

  /** Gives the effect its key, which `describe` may need for a seed, and hands it to the gateway. */
  perform<Value extends Json>(purpose: string, describe: (key: string) => Effect<Value>): Promise<Value> {
    const key = this.keyFor(purpose);
    return this.site.gateway.perform(this.lane, key, describe(key));
  }

  random(purpose: string): Random {
    return randomStream(this.site.gateway.setup.seed, this.keyFor(purpose));
  }

  /** Taints the packet that this activation makes or judges. */
  taint(reason: string): void {
    this.lane.inOrder(() => this.lane.taints.add(reason));
  }

  /** Shows an output, or a draft of one, to a scorer that follows this agent. */
  noteDraft(draft: Json): void {
    const { onDraft } = this.site.gateway.setup;
    if (onDraft) this.lane.inOrder(() => onDraft(this.lane.agent.name, draft));
  }

  /** What the agent keeps at this place from one activation to the next. */
  kept<Value>(create: () => Value): Value {
    const { kept } = this.site.history;
    const place = this.key.split('/').slice(2).join('/');
    if (!kept.has(place)) kept.set(place, create());
    return kept.get(place) as Value;
  }

  get reading(): Reading {
    return this.site.gateway.setup.reading;
  }

  wasCutOff(output: Json): boolean {
    return typeof output === 'string' && this.site.gateway.cutOff.has(output.trim());
  }

  /** For a role that goes by a reply which was cut off. */
  taintAsCutOff(): void {
    if (this.reading.passesTaintsOn) this.taint('truncated');
  }

  countInvalidReply(text: string): void {
    const { tally, setup } = this.site.gateway;
    this.lane.inOrder(() => {
      tally.invalidReplies += 1;
      setup.onFlaw?.('invalid', text);
    });
  }

  /** Takes the next key for a purpose. */
  keyFor(purpose: string): string {
    const count = this.count(purpose);
    return count === 1 ? `${this.key}/${purpose}` : `${this.key}/${purpose}.${count}`;
  }

  private count(purpose: string, more = 1): number {
    this.counts ??= new Map();
    const count = (this.counts.get(purpose) ?? 0) + more;
    this.counts.set(purpose, count);
    return count;
  }
}
