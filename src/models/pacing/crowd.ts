import { hostOf } from '../hosts/hosts.js';
import type { Model } from '../model.js';

/** After so many requests have ended without crowding the server, one more may be in flight. */
const CALM_STRETCH = 32;

/** One request's place among those in flight. */
export type Seat = { number: number; foundEmpty: boolean; limit: number };

const crowds = new Map<string, Crowd>();

/** A server may serve one model under any name, so all the calls of a process to one host share this. */
export function findCrowd(model: Model): Crowd {
  const crowd = crowds.get(hostOf(model)) ?? new Crowd();
  crowds.set(hostOf(model), crowd);
  return crowd;
}

/** The requests in flight at one server. They are limited only once they have overfilled a context that they share. */
export class Crowd {
  private limit = Number.POSITIVE_INFINITY;
  private inFlight = 0;
  private seated = 0;
  private calm = 0;
  private readonly waiting = new Set<() => void>();

  /** A seat, if one is free and nobody waits for it. */
  enter(): Seat | undefined {
    return this.waiting.size === 0 && this.inFlight < this.limit ? this.takeSeat() : undefined;
  }

  /** If the signal aborts first, it gives up its place and never settles. */
  waitForSeat(signal: AbortSignal): Promise<Seat> {
    return new Promise((resolve) => {
      const admit = (): void => resolve(this.takeSeat());
      this.waiting.add(admit);
      signal.addEventListener('abort', () => this.waiting.delete(admit));
    });
  }

  /** Whether no other request has been in flight since this one was seated. */
  isAlone({ number, foundEmpty }: Seat): boolean {
    return foundEmpty && number === this.seated;
  }

  /** Halves the requests in flight. Those that failed together count as one sign. */
  thinOut(seat: Seat): void {
    this.calm = 0;
    if (seat.limit <= this.limit) this.limit = Math.max(1, Math.floor(Math.min(this.limit, this.inFlight) / 2));
  }

  leave(): void {
    this.inFlight -= 1;
    this.calm += 1;
    if (this.calm % CALM_STRETCH === 0) this.limit += 1;
    for (const admit of this.waiting) {
      if (this.inFlight >= this.limit) return;
      this.waiting.delete(admit);
      admit();
    }
  }

  private takeSeat(): Seat {
    this.inFlight += 1;
    this.seated += 1;
    return { number: this.seated, foundEmpty: this.inFlight === 1, limit: this.limit };
  }
}
