import { hashJson } from '../base/hash.js';
import type { Json, JsonObject } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { OuterStep } from '../effects/effects.js';
import { BUDGET_TAINT, Effects } from '../effects/effects.js';
import type { Gateway } from '../effects/gateway.js';
import { limitReached } from '../effects/limits/usage.js';
import { SubjectParts } from '../effects/subject-parts.js';
import type { Oracle, RouteEvent } from '../journal/events.js';
import type { Policy } from '../journal/format.js';
import type { Taint } from '../plan/packet.js';
import { type Packet, tainted, taintsOf } from '../plan/packet.js';
import type { Agent, Context, Move, Outcome, Plan } from '../plan/plan.js';
import type { AgentState } from '../plan/scheduler.js';
import {
  type Activation,
  advance,
  initialState,
  isInRound,
  makesPacket,
  type SchedulerState,
  settle,
  starved,
  targetsOf,
} from '../plan/scheduler.js';
import { BudgetCuts } from './budget-cuts.js';
import { History } from './history.js';
import { innerHost, ownHost } from './host.js';

/** Drives the scheduler with real outcomes, and keeps what the result needs. */
export class Runner {
  readonly activations: string[] = [];
  /** Each author's latest packet, as the gates left it. */
  readonly latest = new Map<string, Packet>();
  /** Each agent's latest details, and the activation that gave them. */
  readonly details = new Map<string, { activation: number; value: Json }>();
  /** What an inner plan had when a limit stopped it, if that was to be the output. */
  innerOutput: Stop['soFar'];
  /** Those of this turn, as templates see them. */
  private shownDetails: JsonObject = Object.create(null);
  private subjects = 0;
  private readonly cuts = new BudgetCuts();
  private lastHandled: Packet | undefined;
  private histories: History[] = [];
  private state: SchedulerState;
  private percept: Context['percept'] = null;
  parts: SubjectParts;

  constructor(
    readonly gateway: Gateway,
    readonly plan: Plan,
    private readonly oracle: Oracle | null = null,
    private readonly policy: Policy = 'auto_reject',
    private readonly host = ownHost(gateway),
  ) {
    this.state = initialState(plan);
    this.parts = this.newParts();
  }

  /** Runs a plan within a step of another, whose actors' memory and tools' state it shares. */
  static async runInner(plan: Plan, outer: OuterStep, input: Json, percept: Context['percept']): Promise<Runner> {
    const runner = new Runner(outer.gateway, plan, null, undefined, innerHost(outer, plan));
    runner.parts = outer.parts;
    try {
      await runner.run(input, percept);
    } catch (error) {
      if (error instanceof Stop && error.status === 'limit') error.soFar = runner.innerOutput ?? runner.output;
      throw error;
    }
    return runner;
  }

  /** From here on, the plan runs as if it never had. */
  forget(): void {
    this.histories = [];
    this.parts = this.newParts();
  }

  /** The effects of one step of something that is no agent of the plan, such as a driver. */
  effectsFor(name: string, input: Json): Effects {
    return Effects.outsidePlan(this.gateway, name, input, this.parts);
  }

  /** The packet that is the run's output. */
  get output(): Packet | undefined {
    return this.plan.result === undefined ? this.lastHandled : this.latest.get(this.plan.result);
  }

  /** Those of the output. A run whose budget ran out says so, wherever that happened. */
  get taints(): Taint[] {
    const taints = (this.innerOutput ?? this.output)?.taints ?? [];
    const { first } = this.cuts;
    return first && !taints.some(({ reason }) => reason === first.reason) ? [...taints, first] : taints;
  }

  /** Runs the plan to its end, or throws a `Stop`. In a scenario, that is one turn, which the percept started. */
  async run(input: Json, percept: Context['percept'] = null): Promise<void> {
    this.percept = percept;
    const { plan } = this;
    const inputHash = hashJson(input);
    [this.state, this.lastHandled] = [initialState(plan), undefined];
    this.latest.clear();
    this.shownDetails = Object.create(null);
    this.cuts.startTurn();
    for (const { name, index } of plan.agents.values()) this.histories[index]?.startTurn(name);
    for (let count = 0; ; count++) {
      const { state, stored, activation } = advance(plan, this.state);
      this.state = state;
      for (const { to, packets } of stored) for (const packet of packets) this.historyOf(to).add(packet);
      if (!activation) break;
      this.holdToIterations(count);
      await this.gateway.interrupts.yieldToEventLoop();
      try {
        if ((await this.activate(activation, input, inputHash)).stops) return;
      } catch (error) {
        const { name } = activation.delivery.to;
        if (error instanceof Stop && (plan.result ?? name) === name) this.innerOutput = error.soFar;
        throw error;
      }
    }
    const waiting = starved(plan, this.state);
    if (!waiting) return;
    const missing = waiting.missing.join(', ') || 'the end of its round';
    throw new Stop(
      'starved',
      `${waiting.agent.name} still waits for ${missing}, and nothing is left to run. Check the routes that lead to it.`,
    );
  }

  private holdToIterations(count: number): void {
    const { limits, innerIterations } = this.plan;
    const ofRun = this.gateway.settings.limits.max_iterations;
    if (innerIterations !== undefined && count >= ofRun) throw limitReached('max_iterations', ofRun);
    const own = innerIterations ?? limits.max_iterations;
    if (count >= own) throw limitReached('max_iterations', own, this.host.owner);
  }

  private async activate(activation: Activation, input: Json, inputHash: string): Promise<Move> {
    const { gateway, plan, host } = this;
    const { to: agent, from, rejected } = activation.delivery;
    const history = this.historyOf(agent);
    const { key, lane } = host.open(agent, history.activations + 1);
    const number = key.activation;
    const began = { activation: number, agent: agent.name, from, rejected, type: 'activation' } as const;
    host.begin(began);
    history.activations += 1;
    this.activations.push(agent.name);

    const effects = new Effects(gateway, { input, inputHash, history, parts: this.parts }, lane, key);
    const wholeRound = this.wholeRoundFor(activation);
    const outcome = wholeRound
      ? undefined
      : await effects.withinBudget(() =>
          agent.behaviour.activate(this.contextFor(activation, input), effects, activation.inbox),
        );
    if (wholeRound) effects.taint(BUDGET_TAINT);
    // The taint may also come from an inner plan that has spent only its own budget.
    if (lane.taints.has(BUDGET_TAINT) && gateway.countersOf(lane).some(({ isSpent }) => isSpent))
      this.cuts.noteCut(agent.name);
    const {
      move: chosen,
      output = null,
      critique = null,
      details,
      source,
    } = outcome ?? this.outcomeWithoutCalls(agent);
    // An agent that had nothing to send must not displace what the run has.
    const isEmpty = !outcome && makesPacket(activation) && !this.cuts.lastMadeBy(agent.name);
    lane.throwIfHalted();
    lane.throwIfBusy();

    const id = this.activations.length;
    const made = !makesPacket(activation)
      ? undefined
      : { id, author: agent.name, output, outputHash: hashJson(output), source, taints: [] };
    const taints = [...lane.taints].map((reason) => ({ agent: agent.name, reason }));
    const handled = wholeRound
      ? { ...activation, delivery: { ...activation.delivery, packets: wholeRound } }
      : activation;
    const { state, move, packets } = settle(plan, this.state, handled, { move: chosen, made, taints, critique });
    if (made && outcome && agent.behaviour.drafts === undefined) effects.noteDraft(output);
    const route: RouteEvent = {
      activation: number,
      agent: agent.name,
      critique,
      packets: packets.map(({ author, outputHash, taints }) => ({ author, outputHash, taints })),
      route: move.route ?? null,
      to: targetsOf(agent, move),
      type: 'route',
      verdict: move.verdict,
    };
    host.end({ key, role: agent.role, began, made: { output: made?.output, source: made?.source, details }, route });
    this.state = state;
    if (made) history.add(made);
    if (made && outcome) this.cuts.noteMade(made);

    if (details !== undefined) {
      this.details.set(agent.name, { activation: number, value: details });
      this.shownDetails[agent.name] = details;
    }

    if (wholeRound) for (const { author } of packets) this.latest.delete(author);
    if (wholeRound || (agent.behaviour.handles !== 'relays' && !isEmpty))
      for (const packet of packets) this.keep(packet);
    return move;
  }

  private wholeRoundFor({ delivery }: Activation): readonly Packet[] | undefined {
    const { to: agent } = delivery;
    if (agent.behaviour.handles !== 'relays') return undefined;
    return this.cuts.endOfRound(delivery, isInRound(agent, this.state.agents[agent.index] as AgentState));
  }

  /** With the budget spent, a loop ends, a gate lets pass, and an author sends again what it made last. */
  private outcomeWithoutCalls({ name, behaviour }: Agent): Outcome {
    const move = behaviour.moves[0] as Move;
    return {
      move: (behaviour.handles === 'relays' && move.limit?.instead) || move,
      output: this.cuts.lastMadeBy(name)?.output,
    };
  }

  private contextFor({ delivery, inbox }: Activation, input: Json): Context {
    const { to: agent, packets, rejected, critique } = delivery;
    const { all, activations } = this.historyOf(agent);
    // An agent may be named `constructor`, so this inherits no names.
    const from: JsonObject = Object.create(null);
    const replies: JsonObject = Object.create(null);
    for (const { author, output, source = null } of inbox) [from[author], replies[author]] = [output, source];
    const draft = rejected || agent.behaviour.handles === 'judges' ? (packets.at(-1)?.output ?? null) : null;
    return {
      input,
      params: this.plan.params,
      from,
      all,
      replies,
      details: this.shownDetails,
      draft,
      critique,
      activation: activations,
      taints: taintsOf(inbox),
      gold: this.oracle?.agents.includes(agent.name) ? this.oracle.gold : null,
      percept: this.percept,
    };
  }

  private keep(packet: Packet): void {
    const known = this.latest.get(packet.author);
    // Gates side by side each leave their taints on their own copy.
    this.lastHandled = known?.id === packet.id ? tainted(known, packet.taints) : packet;
    if (!known || known.id <= packet.id) this.latest.set(packet.author, this.lastHandled);
  }

  private newParts(): SubjectParts {
    return new SubjectParts({
      policy: this.policy,
      subject: ++this.subjects,
      onTrace: this.gateway.services.observers?.onTrace,
    });
  }

  private historyOf(agent: Agent): History {
    this.histories[agent.index] ??= new History();
    return this.histories[agent.index] as History;
  }
}
