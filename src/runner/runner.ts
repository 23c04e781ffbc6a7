import { Stop } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import type { Json, JsonObject } from '../base/json.js';
import type { Oracle } from '../journal/events.js';
import type { Policy } from '../journal/format.js';
import { Effects } from './effects.js';
import type { Gateway } from './gateway.js';
import { History } from './history.js';
import { Lane } from './lane.js';
import { Mind } from './mind.js';
import { type Packet, tainted, taintsOf } from './packet.js';
import type { Agent, Context, Move, Plan } from './plan.js';
import {
  type Activation,
  advance,
  initialState,
  makesPacket,
  type State,
  settle,
  starved,
  targetsOf,
} from './scheduler.js';
import { limitReached } from './tally.js';

/** An agent may be named `constructor`. An object made from this inherits no name, and is quicker than one made from null. */
const NO_NAMES = Object.create(null);

/** Drives the scheduler with real outcomes, and keeps what the result needs. */
export class Runner {
  readonly activations: string[] = [];
  /** Each author's latest packet, as the gates left it. */
  readonly latest = new Map<string, Packet>();
  readonly details = new Map<string, Json>();
  private lastHandled: Packet | undefined;
  private histories: History[] = [];
  private state: State;
  mind: Mind;

  constructor(
    readonly gateway: Gateway,
    readonly plan: Plan,
    private readonly oracle: Oracle | null,
    private readonly policy: Policy,
  ) {
    this.state = initialState(plan);
    this.mind = new Mind(policy, gateway.setup.onTrace);
  }

  /** From here on, the plan runs as if it never had. */
  forget(): void {
    this.histories = [];
    this.mind = new Mind(this.policy, this.gateway.setup.onTrace);
  }

  /** The effects of one step of something that is no agent of the plan, such as a driver. */
  effectsFor(name: string, input: Json): Effects {
    return Effects.apart(this.gateway, name, input, this.mind);
  }

  /** The packet that is the run's output. */
  get outcome(): Packet | undefined {
    return this.plan.result === undefined ? this.lastHandled : this.latest.get(this.plan.result);
  }

  /** Runs the plan to its end, or throws a `Stop`. In a scenario, that is one turn. */
  async run(input: Json): Promise<void> {
    const { plan } = this;
    const inputHash = hashJson(input);
    [this.state, this.lastHandled] = [initialState(plan), undefined];
    this.latest.clear();
    for (const { name, index } of plan.agents.values()) this.histories[index]?.startTurn(name);
    for (let count = 0; ; count++) {
      const { state, stored, activation } = advance(plan, this.state);
      this.state = state;
      for (const { to, packets } of stored) for (const packet of packets) this.historyOf(to).add(packet);
      if (!activation) break;
      if (count >= plan.limits.max_iterations) throw limitReached('max_iterations', plan.limits.max_iterations);
      const breath = this.gateway.interrupts.breathe();
      if (breath) await breath;
      if ((await this.activate(activation, input, inputHash)).stops) return;
    }
    const waiting = starved(plan, this.state);
    if (!waiting) return;
    const missing = waiting.missing.join(', ') || 'the end of its round';
    throw new Stop(
      'failed',
      'starved',
      `${waiting.agent.name} still waits for ${missing}, and nothing is left to run. Check the routes that lead to it.`,
    );
  }

  private async activate(activation: Activation, input: Json, inputHash: string): Promise<Move> {
    const { gateway, plan } = this;
    const { to: agent, from, rejected } = activation.delivery;
    const history = this.historyOf(agent);
    const number = gateway.nextActivation(agent.name);
    gateway.step({ activation: number, agent: agent.name, from, rejected, type: 'activation' });
    history.activations += 1;
    this.activations.push(agent.name);

    const lane = new Lane(agent, new Set());
    const effects = new Effects(
      { gateway, activation: number, input, inputHash, history, mind: this.mind, inbox: activation.inbox },
      lane,
      `${agent.name}/${number}`,
    );
    const {
      move: chosen,
      output = null,
      critique = null,
      details,
    } = await agent.behaviour.activate(this.contextFor(activation, input), effects);
    lane.throwIfHalted();
    lane.throwIfBusy();

    const id = this.activations.length;
    const made = !makesPacket(activation)
      ? undefined
      : { id, author: agent.name, output, outputHash: hashJson(output), taints: [] };
    const taints = [...lane.taints].map((reason) => ({ agent: agent.name, reason }));
    const { state, move, packets } = settle(plan, this.state, activation, { move: chosen, made, taints, critique });
    gateway.step({
      activation: number,
      agent: agent.name,
      critique,
      packets: packets.map(({ author, outputHash, taints }) => ({ author, outputHash, taints })),
      route: move.route ?? null,
      to: targetsOf(agent, move),
      type: 'route',
      verdict: move.verdict,
    });
    this.state = state;
    if (made) history.add(made);
    if (made && agent.behaviour.drafts === undefined) effects.noteDraft(output);
    if (details !== undefined) this.details.set(agent.name, details);
    gateway.setup.onSettled?.(agent.name, number, { output: made?.output, details });
    if (agent.behaviour.handles !== 'relays') for (const packet of packets) this.keep(packet);
    return move;
  }

  private contextFor({ delivery, inbox }: Activation, input: Json): Context {
    const { to: agent, packets, rejected, critique } = delivery;
    const { all, activations } = this.historyOf(agent);
    const from: JsonObject = Object.create(NO_NAMES);
    for (const { author, output } of inbox) from[author] = output;
    const draft = rejected || agent.behaviour.handles === 'judges' ? (packets.at(-1)?.output ?? null) : null;
    return {
      input,
      params: this.plan.params,
      from,
      all,
      draft,
      critique,
      activation: activations,
      taints: taintsOf(inbox),
      gold: this.oracle?.agents.includes(agent.name) ? this.oracle.gold : null,
      percept: this.mind.percept,
    };
  }

  private keep(packet: Packet): void {
    const known = this.latest.get(packet.author);
    // Gates side by side each leave their taints on their own copy.
    this.lastHandled = known?.id === packet.id ? tainted(known, packet.taints) : packet;
    if (!known || known.id <= packet.id) this.latest.set(packet.author, this.lastHandled);
  }

  private historyOf(agent: Agent): History {
    this.histories[agent.index] ??= new History();
    return this.histories[agent.index] as History;
  }
}
