import { BUDGET_TAINT } from '../effects/effects.js';
import type { Packet, Taint } from '../plan/packet.js';
import { taintsOf } from '../plan/packet.js';
import type { Delivery } from '../plan/scheduler.js';

/** Under `(on-limit finish)`: where a run's budget ran out, and what stands in for the work that was not done. */
export class BudgetCuts {
  /** The first agent that had to do without a call. */
  first: Taint | undefined;
  private count = 0;
  /** Each agent's last packet of its own, to send again if it can make no other. */
  private readonly made = new Map<string, Packet>();
  /** For each loop, the packets of its last whole round, and how many cuts there had been by then. */
  private readonly rounds = new Map<string, { packets: readonly Packet[] | undefined; count: number }>();

  /** A scenario's turn never answers with the output of an earlier one. */
  startTurn(): void {
    this.made.clear();
    this.rounds.clear();
    this.first = undefined;
  }

  noteCut(agent: string): void {
    this.first ??= { agent, reason: BUDGET_TAINT };
    this.count += 1;
  }

  noteMade(packet: Packet): void {
    this.made.set(packet.author, packet);
  }

  lastMadeBy(agent: string): Packet | undefined {
    return this.made.get(agent);
  }

  /** If the round that ends with this delivery was cut short, gives the packets with which the loop ends instead. */
  endOfRound({ to: loop, packets }: Delivery, isInRound: boolean): readonly Packet[] | undefined {
    const last = this.rounds.get(loop.name);
    const isMarked = taintsOf(packets).some(({ reason }) => reason === BUDGET_TAINT);
    if (isInRound && last && last.count < this.count && isMarked) return last.packets ?? packets;
    this.rounds.set(loop.name, { packets: isInRound ? packets : undefined, count: this.count });
    return undefined;
  }
}
