import type { Interrupts } from '../../base/interrupts.js';
import { Waiters } from '../../base/waiters.js';
import type { Key } from '../../journal/key.js';
import type { Model } from '../../models/model.js';
import type { Lane } from '../lane.js';
import type { Spent } from '../performed.js';
import type { RunServices } from '../services.js';
import { boundTokens, CallSizes } from './call-sizes.js';
import type { ReservationSetup } from './reservation.js';
import { Reservation } from './reservation.js';
import type { UsageCounter } from './usage.js';

/** What an effect says of the call that it makes, if it makes one. */
type Sent = { model?: Model; measurePrompt?(): number };

/** The reservations of a run's calls that are under way. */
export class Reservations {
  private readonly byKey = new Map<string, Reservation>();
  private readonly setup: ReservationSetup;

  constructor(services: RunServices, interrupts: Interrupts) {
    const sizes = services.knownModels?.sizes ?? new CallSizes();
    this.setup = { sizes, interrupts, services, waiters: new Waiters() };
  }

  /** Gives nothing for an effect that is no call. */
  open(key: Key, { model, measurePrompt }: Sent, lane: Lane, counters: UsageCounter[]): Reservation | undefined {
    if (!model) return undefined;
    const isLimited =
      this.setup.sizes.findPricing(model) !== 'free' || counters.some(({ limitsTokens }) => limitsTokens);
    const bound = isLimited ? boundTokens(model, measurePrompt?.() ?? 0) : undefined;
    const reservation = new Reservation(model, bound, lane, counters, this.setup);
    this.byKey.set(key.text, reservation);
    return reservation;
  }

  /** The model has answered, or its server has shown that it is no gateway. */
  settlePrice(model: Model): void {
    this.setup.sizes.settlePrice(model);
  }

  pause(key: Key, tries: Spent[]): void {
    this.byKey.get(key.text)?.pause(tries);
  }

  /** A try that was paid for, or other calls, may have used up a limit meanwhile. */
  async sendAgain(key: Key, tries: Spent[]): Promise<void> {
    await this.byKey.get(key.text)?.sendAgain(tries);
  }

  /** Ends a call's hold on the sweep now, and on the run once that has counted it. */
  close(key: Key, lane: Lane, usage: Spent | undefined): void {
    const reservation = this.byKey.get(key.text);
    if (!reservation) return;
    this.byKey.delete(key.text);
    reservation.land(usage);
    lane.forLimits(() => reservation.close());
  }
}
