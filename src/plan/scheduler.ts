// Pure functions from state to state. The runner drives them with real outcomes, and `check` with imagined ones.

import { Fifo } from './fifo.js';
import { mergeTaints, type Packet, type Taint, tainted, taintsOf } from './packet.js';
import type { Agent, Move, Plan } from './plan.js';

export interface Delivery {
  to: Agent;
  /** Null for an entry, and for a join that goes ahead when the queue is empty. */
  from: string | null;
  packets: readonly Packet[];
  rejected: boolean;
  critique: string | null;
}

/** What the scheduler holds for one agent. */
export interface AgentState {
  inbox: readonly Packet[];
  /** The latest packets that arrived for each `wait-for` name. */
  met: ReadonlyMap<string, readonly Packet[]>;
  /** The names met since the last activation. */
  fresh: readonly string[];
  /** Rejections in a row by author, or under `ROUND` the round that a loop is in. */
  counts: ReadonlyMap<string, number>;
}

export interface SchedulerState {
  queue: Fifo<Delivery>;
  agents: readonly AgentState[];
}

/** An agent's turn to act, on the delivery that caused it. */
export interface Activation {
  delivery: Delivery;
  inbox: readonly Packet[];
}

/** How an activation ended, with the output (if any) already made into a packet. */
interface ActivationEnd {
  move: Move;
  made: Packet | undefined;
  taints: Taint[];
  critique: string | null;
}

const ROUND = '';
const IDLE: AgentState = { inbox: [], met: new Map(), fresh: [], counts: new Map() };

export function initialState(plan: Plan): SchedulerState {
  const agents = Array.from(plan.agents, () => IDLE);
  return { queue: enqueue(plan, new Fifo(), plan.entry, null, [], false, null), agents };
}

/** Takes deliveries off the queue until one activates its target. With no activation, the run is over. */
export function advance(
  plan: Plan,
  state: SchedulerState,
): { state: SchedulerState; stored: Delivery[]; activation?: Activation } {
  const agents = [...state.agents];
  const stored: Delivery[] = [];
  let queue = state.queue;
  const activate = (delivery: Delivery): { state: SchedulerState; stored: Delivery[]; activation: Activation } => {
    const agentState = agents[delivery.to.index] as AgentState;
    if (agentState.fresh.length > 0) agents[delivery.to.index] = { ...agentState, fresh: [] };
    return { state: { queue, agents }, stored, activation: { delivery, inbox: inOrder(delivery.to, agentState) } };
  };

  for (let next = queue.take(); next; next = queue.take()) {
    const delivery = next.item;
    queue = next.rest;
    if (delivery.rejected || delivery.from === null) return activate(delivery);
    const agentState = store(agents[delivery.to.index] as AgentState, delivery, delivery.from);
    agents[delivery.to.index] = agentState;
    stored.push(delivery);
    if (!isWaiting(delivery.to, agentState)) return activate(delivery);
    if (agentState.fresh.length === delivery.to.waitFor.length)
      return activate(gathered(delivery.to, agentState, delivery.from));
  }
  const join = firstReadyJoin(plan, agents);
  return join ? activate(gathered(join, agents[join.index] as AgentState, null)) : { state: { queue, agents }, stored };
}

/** Applies an activation's ending. Returns the move that was really made, and the packets as it left them. */
export function settle(
  plan: Plan,
  state: SchedulerState,
  { delivery, inbox }: Activation,
  ending: ActivationEnd,
): { state: SchedulerState; move: Move; packets: Packet[] } {
  const agent = delivery.to;
  const agentState = state.agents[agent.index] as AgentState;
  const handed = ending.made ? [tainted(ending.made, taintsOf(inbox))] : delivery.packets;
  const key = agent.behaviour.handles === 'relays' ? ROUND : (handed[0]?.author ?? ROUND);
  const before = agentState.counts.get(key) ?? 0;
  const { limit } = ending.move;
  const move = limit && before + 1 >= limit.count ? limit.instead : ending.move;
  const count = move.limit ? before + 1 : 0;

  let agents = state.agents;
  if (count !== before) {
    const counts = new Map(agentState.counts).set(key, count);
    if (count === 0) counts.delete(key);
    agents = agents.with(agent.index, {
      inbox: agentState.inbox,
      met: agentState.met,
      fresh: agentState.fresh,
      counts,
    });
  }
  const taints = move.taint ? mergeTaints(ending.taints, [{ agent: agent.name, reason: move.taint }]) : ending.taints;
  const packets = handed.map((packet) => tainted(packet, taints));
  const rejected = move.rejects === true;
  const queue = enqueue(
    plan,
    state.queue,
    targetsOf(agent, move),
    agent.name,
    packets,
    rejected,
    rejected ? ending.critique : null,
  );
  return { state: { queue, agents }, move, packets };
}

export function makesPacket({ delivery: { to, packets } }: Activation): boolean {
  return to.behaviour.handles === 'makes' || (to.behaviour.whenEmpty === 'makes' && packets.length === 0);
}

export function targetsOf(agent: Agent, { route }: Move): string[] {
  return (route !== undefined && agent.routes.get(route)) || [];
}

/** Once the run is over: an agent that is still waiting, and the names that it lacks. */
export function starved(plan: Plan, { agents }: SchedulerState): { agent: Agent; missing: string[] } | undefined {
  const waiting = [...plan.agents.values()].map((agent) => ({ agent, agentState: agents[agent.index] as AgentState }));
  const found =
    waiting.find(({ agentState }) => agentState.fresh.length > 0) ??
    waiting.find(({ agent, agentState }) => isInRound(agent, agentState));
  if (!found) return undefined;
  const { agent, agentState } = found;
  return { agent, missing: agent.waitFor.filter((name) => agentState.fresh.length === 0 || !agentState.met.has(name)) };
}

function enqueue(
  plan: Plan,
  queue: Fifo<Delivery>,
  targets: string[],
  from: string | null,
  packets: Packet[],
  rejected: boolean,
  critique: string | null,
): Fifo<Delivery> {
  return targets.reduce(
    (longer, name) => longer.add({ to: plan.agents.get(name) as Agent, from, packets, rejected, critique }),
    queue,
  );
}

function store(agentState: AgentState, { to, packets }: Delivery, from: string): AgentState {
  let { inbox, met, fresh } = agentState;
  for (const packet of packets) {
    const at = inbox.findIndex(({ author }) => author === packet.author);
    const older = inbox[at];
    inbox = older
      ? inbox.with(at, older.id === packet.id ? tainted(older, packet.taints) : packet)
      : [...inbox, packet];
  }
  for (const name of to.waitFor) {
    const meeting = name === from ? packets : packets.filter(({ author }) => author === name);
    if (name !== from && meeting.length === 0) continue;
    met = new Map(met).set(name, meeting);
    if (!fresh.includes(name)) fresh = [...fresh, name];
  }
  return { inbox, met, fresh, counts: agentState.counts };
}

export function isInRound(agent: Agent, agentState: AgentState): boolean {
  return agent.behaviour.handles === 'relays' && agentState.counts.has(ROUND);
}

/** An idle loop starts on any delivery. */
function isWaiting(agent: Agent, agentState: AgentState): boolean {
  return agent.waitFor.length > 0 && (agent.behaviour.handles !== 'relays' || isInRound(agent, agentState));
}

/** A join's own names come first and in their order, so that what it sees does not depend on who was quicker. */
function inOrder(agent: Agent, agentState: AgentState): readonly Packet[] {
  return agent.waitFor.length === 0
    ? agentState.inbox
    : [...new Set([...gathered(agent, agentState, null).packets, ...agentState.inbox])];
}

/** The packets that met a join's names, in `wait-for` order. */
function gathered(join: Agent, { met, inbox }: AgentState, from: string | null): Delivery {
  const authors = new Set(join.waitFor.flatMap((name) => met.get(name) ?? []).map(({ author }) => author));
  const packets = [...authors].flatMap((author) => inbox.filter((packet) => packet.author === author));
  return { to: join, from, packets, rejected: false, critique: null };
}

function firstReadyJoin(plan: Plan, agents: AgentState[]): Agent | undefined {
  const ready = [...plan.agents.values()].filter(({ index, waitFor }) => {
    const { fresh, met } = agents[index] as AgentState;
    return fresh.length > 0 && met.size === waitFor.length;
  });
  const comesAfter = (join: Agent, other: Agent): boolean =>
    other.downstream.has(join.name) && !join.downstream.has(other.name);
  const foremost = ready.filter((join) => !ready.some((other) => comesAfter(join, other)));
  return foremost.sort((left, right) => left.distance - right.distance || left.index - right.index)[0];
}
