// Pure functions from state to state. The runner drives them with real outcomes, and `check` with imagined ones.
import { mergeTaints, type Packet, type Taint, tainted, taintsOf } from './packet.js';
import type { Agent, Move, Plan } from './plan.js';
import { Queue } from './queue.js';

export interface Delivery {
  to: Agent;
  /** Null for an entry, and for a join that goes ahead when the queue is empty. */
  from: string | null;
  packets: readonly Packet[];
  rejected: boolean;
  critique: string | null;
}

/** What the scheduler holds for one agent. */
export interface Seat {
  inbox: readonly Packet[];
  /** For each `wait-for` name that was ever met, the packets that met it last. */
  met: ReadonlyMap<string, readonly Packet[]>;
  /** The names met since the last activation. */
  fresh: readonly string[];
  /** Rejections in a row by author, or under `ROUND` the round that a loop is in. */
  counts: ReadonlyMap<string, number>;
}

export interface State {
  queue: Queue<Delivery>;
  seats: readonly Seat[];
}

/** An agent's turn to act, on the delivery that caused it. */
export interface Activation {
  delivery: Delivery;
  inbox: readonly Packet[];
}

/** How an activation ended, with the output (if any) already made into a packet. */
export interface Ending {
  move: Move;
  made: Packet | undefined;
  taints: Taint[];
  critique: string | null;
}

const ROUND = '';
const EMPTY_SEAT: Seat = { inbox: [], met: new Map(), fresh: [], counts: new Map() };

export function initialState(plan: Plan): State {
  const seats = Array.from(plan.agents, () => EMPTY_SEAT);
  return { queue: enqueue(plan, new Queue(), plan.entry, null, [], false, null), seats };
}

/** Takes deliveries off the queue until one activates its target. With no activation, the run is over. */
export function advance(plan: Plan, state: State): { state: State; stored: Delivery[]; activation?: Activation } {
  const seats = [...state.seats];
  const stored: Delivery[] = [];
  let queue = state.queue;
  const activate = (delivery: Delivery): { state: State; stored: Delivery[]; activation: Activation } => {
    const seat = seats[delivery.to.index] as Seat;
    if (seat.fresh.length > 0) seats[delivery.to.index] = { ...seat, fresh: [] };
    return { state: { queue, seats }, stored, activation: { delivery, inbox: inOrder(delivery.to, seat) } };
  };

  for (let next = queue.take(); next; next = queue.take()) {
    const delivery = next.item;
    queue = next.rest;
    if (delivery.rejected || delivery.from === null) return activate(delivery);
    const seat = store(seats[delivery.to.index] as Seat, delivery, delivery.from);
    seats[delivery.to.index] = seat;
    stored.push(delivery);
    if (!isWaiting(delivery.to, seat)) return activate(delivery);
    if (seat.fresh.length === delivery.to.waitFor.length) return activate(gathered(delivery.to, seat, delivery.from));
  }
  const join = firstReadyJoin(plan, seats);
  return join ? activate(gathered(join, seats[join.index] as Seat, null)) : { state: { queue, seats }, stored };
}

/** Applies an activation's ending. Returns the move that was really made, and the packets as it left them. */
export function settle(
  plan: Plan,
  state: State,
  { delivery, inbox }: Activation,
  ending: Ending,
): { state: State; move: Move; packets: Packet[] } {
  const agent = delivery.to;
  const seat = state.seats[agent.index] as Seat;
  const handed = ending.made ? [tainted(ending.made, taintsOf(inbox))] : delivery.packets;
  const key = agent.behaviour.handles === 'relays' ? ROUND : (handed[0]?.author ?? ROUND);
  const before = seat.counts.get(key) ?? 0;
  const { limit } = ending.move;
  const move = limit && before + 1 >= limit.count ? limit.instead : ending.move;
  const count = move.limit ? before + 1 : 0;

  let seats = state.seats;
  if (count !== before) {
    const counts = new Map(seat.counts).set(key, count);
    if (count === 0) counts.delete(key);
    seats = seats.with(agent.index, { inbox: seat.inbox, met: seat.met, fresh: seat.fresh, counts });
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
  return { state: { queue, seats }, move, packets };
}

export function makesPacket({ delivery: { to, packets } }: Activation): boolean {
  return to.behaviour.handles === 'makes' || (to.behaviour.whenEmpty === 'makes' && packets.length === 0);
}

export function targetsOf(agent: Agent, { route }: Move): string[] {
  return (route !== undefined && agent.routes.get(route)) || [];
}

/** Once the run is over: an agent that is still waiting, and the names that it lacks. */
export function starved(plan: Plan, { seats }: State): { agent: Agent; missing: string[] } | undefined {
  const waiting = [...plan.agents.values()].map((agent) => ({ agent, seat: seats[agent.index] as Seat }));
  const found =
    waiting.find(({ seat }) => seat.fresh.length > 0) ?? waiting.find(({ agent, seat }) => isInRound(agent, seat));
  if (!found) return undefined;
  const { agent, seat } = found;
  return { agent, missing: agent.waitFor.filter((name) => seat.fresh.length === 0 || !seat.met.has(name)) };
}

function enqueue(
  plan: Plan,
  queue: Queue<Delivery>,
  targets: string[],
  from: string | null,
  packets: Packet[],
  rejected: boolean,
  critique: string | null,
): Queue<Delivery> {
  return targets.reduce(
    (longer, name) => longer.add({ to: plan.agents.get(name) as Agent, from, packets, rejected, critique }),
    queue,
  );
}

function store(seat: Seat, { to, packets }: Delivery, from: string): Seat {
  let { inbox, met, fresh } = seat;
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
  return { inbox, met, fresh, counts: seat.counts };
}

function isInRound(agent: Agent, seat: Seat): boolean {
  return agent.behaviour.handles === 'relays' && seat.counts.has(ROUND);
}

/** An idle loop starts on any delivery. */
function isWaiting(agent: Agent, seat: Seat): boolean {
  return agent.waitFor.length > 0 && (agent.behaviour.handles !== 'relays' || isInRound(agent, seat));
}

/** A join's own names come first and in their order, so that what it sees does not depend on who was quicker. */
function inOrder(agent: Agent, seat: Seat): readonly Packet[] {
  return agent.waitFor.length === 0
    ? seat.inbox
    : [...new Set([...gathered(agent, seat, null).packets, ...seat.inbox])];
}

/** The packets that met a join's names, in `wait-for` order. */
function gathered(join: Agent, { met, inbox }: Seat, from: string | null): Delivery {
  const authors = new Set(join.waitFor.flatMap((name) => met.get(name) ?? []).map(({ author }) => author));
  const packets = [...authors].flatMap((author) => inbox.filter((packet) => packet.author === author));
  return { to: join, from, packets, rejected: false, critique: null };
}

function firstReadyJoin(plan: Plan, seats: Seat[]): Agent | undefined {
  const ready = [...plan.agents.values()].filter(({ index, waitFor }) => {
    const { fresh, met } = seats[index] as Seat;
    return fresh.length > 0 && met.size === waitFor.length;
  });
  const comesAfter = (join: Agent, other: Agent): boolean =>
    other.downstream.has(join.name) && !join.downstream.has(other.name);
  const foremost = ready.filter((join) => !ready.some((other) => comesAfter(join, other)));
  return foremost.sort((left, right) => left.distance - right.distance || left.index - right.index)[0];
}
