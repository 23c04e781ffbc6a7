import type { Interrupts } from '../../base/interrupts.js';
import type { Waiters } from '../../base/waiters.js';
import type { Model, Tokens } from '../../models/model.js';
import { retriesOf } from '../../models/model.js';
import type { Lane } from '../lane.js';
import type { Spent } from '../performed.js';
import type { Release, RunServices } from '../services.js';
import type { Amount, CallSizes, Pricing } from './call-sizes.js';
import { measureSpent, NOTHING } from './call-sizes.js';
import type { OpenCall, UsageCounter } from './usage.js';

const WAITING =
  'Fewer calls go at once, since those in flight could reach max_cost_usd. A higher cap or a lower (max-tokens N) lets more go.';

/** What the reservations of one run share. */
export interface ReservationSetup {
  sizes: CallSizes;
  interrupts: Interrupts;
  services: RunServices;
  /** Is woken whenever a call of the run is in flight no longer. */
  waiters: Waiters;
}

/**
 * One call's hold on the limits of its run and its sweep. A try is sent only while a limit would not be reached if all
 * those in flight used their most, so a limit is passed by one call at most.
 */
export class Reservation implements OpenCall {
  inFlight = NOTHING;
  uncounted = NOTHING;
  private tries: Spent[] = [];
  private isSent = false;
  /** It was sent at an unknown price, and keeps its hold between tries, since only its reply prices the lost ones. */
  private isAlone = false;
  private releaseShare: Release | undefined;

  constructor(
    private readonly model: Model,
    /** Absent if no limit counts what it uses. */
    private readonly bound: Tokens | undefined,
    private readonly lane: Lane,
    private readonly counters: UsageCounter[],
    private readonly setup: ReservationSetup,
  ) {
    for (const counter of counters) counter.open.add(this);
  }

  get pricing(): Pricing {
    return this.setup.sizes.findPricing(this.model);
  }

  /** For a program's request, which is held to the limits when it comes. `admit` throws if one of them is reached. */
  async enter(admit: () => void): Promise<void> {
    const { interrupts, waiters } = this.setup;
    while (this.counters.some((counter) => counter.couldBeReached())) await interrupts.race(waiters.wait());
    admit();
    this.inFlight = this.computeMost();
  }

  /** For a sample that would run ahead of its turn. It may only if no call of its activation could meet a limit. */
  async waitForRoomOrTurn(): Promise<void> {
    const { lane, counters } = this;
    const { services, waiters } = this.setup;
    const tries = 1 + retriesOf(this.model, services.sweep !== undefined, services.retries);
    const hasRoom = (): boolean => {
      const most = this.computeMost();
      return counters.every((counter) => counter.hasRoomFor(lane.mostCalls, most, tries));
    };
    let turn: Promise<void> | undefined;
    while (lane.isAhead && !hasRoom()) {
      turn ??= lane.turn();
      await Promise.race([turn, waiters.wait()]);
      lane.throwIfHalted();
    }
  }

  /** Waits until the sweep's cap has room for a try, or throws if it is reached. */
  async send(): Promise<void> {
    const { interrupts, services, sizes, waiters } = this.setup;
    const budget = services.sweep?.relay ?? services.budget;
    if (budget && this.admitByPrice() !== 'free')
      this.releaseShare = await budget.reserve({
        findPricing: () => this.pricing,
        computeMostUsd: () => this.computeMost().costUsd,
        wait: (change) => {
          if (this.pricing === 'priced' && sizes.hasAnswered(this.model)) services.onWait?.(WAITING);
          return interrupts.race(change);
        },
      });
    // Another call's reply may have told the price meanwhile.
    this.isAlone = this.admitByPrice() === 'unknown';
    this.isSent = true;
    this.inFlight = this.computeMost();
    // Those that wait for the price may now know it.
    if (this.bound) waiters.wake();
  }

  /** Between two tries, after those that gave no reply. */
  pause(tries: Spent[]): void {
    this.tries = tries;
    if (this.isAlone) this.uncounted = measureSpent(tries);
    else this.land();
  }

  /** The same as `send` for another try. */
  async sendAgain(tries: Spent[]): Promise<void> {
    // What waited was only the question of which model has the name.
    if (!this.isSent) return;
    this.pause(tries);
    const { lane, counters } = this;
    const admit = (): void => {
      for (const counter of counters) counter.admitRetry(lane.isFreeRunning ? counter.sumUncounted() : this.uncounted);
    };
    if (lane.isFreeRunning && !this.isAlone) await this.enter(admit);
    else admit();
    await this.setup.services.sweep?.relay?.before();
    if (!this.isAlone) await this.send();
  }

  /** No try is in flight any more. The sweep has counted them, and the run will once it is this call's turn. */
  land(usage?: Spent): void {
    if (usage && this.bound) this.setup.sizes.learn(this.model, this.bound, usage);
    this.uncounted = measureSpent(usage ? [...this.tries, usage] : this.tries);
    this.inFlight = NOTHING;
    this.setup.waiters.wake();
    this.releaseShare?.();
    this.releaseShare = undefined;
  }

  /** The run has counted the call. */
  close(): void {
    for (const counter of this.counters) counter.open.delete(this);
    this.setup.waiters.wake();
  }

  private admitByPrice(): Pricing {
    const { pricing } = this;
    if (pricing === 'priced') for (const counter of this.counters) counter.admitPaidCall();
    return pricing;
  }

  private computeMost(): Amount {
    return this.bound ? this.setup.sizes.computeMost(this.model, this.bound) : NOTHING;
  }
}
