import { setTimeout } from 'node:timers/promises';
import type { Interrupts } from '../../base/interrupts.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { Arrival } from '../../models/cost/arrival.js';
import { type CallControl, type Model, ModelError, modelString, retriesOf, type Tokens } from '../../models/model.js';
import { type Crowd, findCrowd, type Seat } from '../../models/pacing/crowd.js';
import { type Pacer, pacerFor, type Ticket } from '../../models/pacing/pacer.js';
import { findScouts } from './scouts.js';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
const MOST_UNKNOWN_FINISHES = 3;

/** What the tries of a call need of their run. */
interface TriesSetup {
  interrupts: Interrupts;
  isInSweep: boolean;
  /** Other workers may call the same server, so no request is known to be alone there. */
  isOnQueue: boolean;
  /** `--retries`. */
  retries: number | undefined;
  onText: CallControl['onText'];
  /** The error's message as it may be shown. */
  describe(error: ModelError): string;
  /** `hasFailed` tells a retry from a wait for a busy server. */
  noteWait(error: string, delayMs: number, hasFailed?: boolean): void;
  /** Gives up the call's hold on the limits, until it is admitted again. */
  pause(): void;
  /** Counts a try that was paid for and gave no reply. `tokens` are what its server counted, if it did. */
  noteUnused(arrival: Arrival, tokens: Tokens | undefined, isPlansFault: boolean): Promise<void>;
  /** Throws a `Stop` if a limit was used up while the call waited. */
  admitAgain(): Promise<void>;
}

/** One call's tries. A request that was turned away waits for the pacer, and any other failure follows `retries`. */
export class Tries {
  private readonly began = performance.now();
  private retried = 0;
  private waitingSince: number | undefined;

  constructor(
    private readonly model: Model,
    private readonly setup: TriesSetup,
  ) {}

  /** Gives the work's value, or throws a `Stop`. Work that is no call, like asking for a digest, is free and unpaced. */
  async run<Value extends object | undefined>(
    work: (control: CallControl) => Promise<Value>,
    isCall = true,
  ): Promise<Value> {
    const scouts = isCall && this.model.provider.server ? findScouts(pacerFor(this.model)) : undefined;
    try {
      const value = await this.repeat(work, isCall);
      scouts?.release();
      return value;
    } catch (error) {
      scouts?.leave(this, error instanceof Stop && error.reason === 'model_error');
      throw error;
    }
  }

  private async repeat<Value extends object | undefined>(
    work: (control: CallControl) => Promise<Value>,
    isCall: boolean,
  ): Promise<Value> {
    const { model, setup } = this;
    const pacer = isCall && model.provider.server ? pacerFor(model) : undefined;
    const paidTo = !isCall ? undefined : pacer ? 'server' : 'function';
    const crowd = pacer && findCrowd(model);
    for (;;) {
      const control: AbortController & CallControl = Object.assign(new AbortController(), { onText: setup.onText });
      const timeout = { ms: model.timeoutS * 1000, error: () => timedOut(model, control) };
      const seat = crowd && (crowd.enter() ?? (await this.waitForSeat(crowd, control)));
      let ticket: Ticket | undefined;
      let error: ModelError;
      let wasCrowded: boolean;
      try {
        ticket = pacer && (await this.turnAt(pacer, control));
        if (pacer) control.arrival = new Arrival();
        const value = await setup.interrupts.race(work(control), control, { timeout, paidTo });
        if (pacer) pacer.hasReplied = true;
        if (ticket) pacer?.answered(ticket, model, tokensOf(value));
        return value;
      } catch (thrown) {
        if (!(thrown instanceof ModelError)) {
          // A call that is given up, as on a second Ctrl-C, is billed all the same.
          await this.chargeLostTry(control);
          throw thrown;
        }
        error = thrown;
        wasCrowded = error.failure.mayBeCrowded === true && seat !== undefined && !crowd?.isAlone(seat);
        if (seat && wasCrowded) crowd?.thinOut(seat);
      } finally {
        crowd?.leave();
      }
      const { turnedAway, tokens } = error.failure;
      if (ticket && !turnedAway) pacer?.answered(ticket, model, tokens && tokensOf(tokens));
      if (turnedAway) control.arrival?.refuse();
      const wasPaid = await this.chargeLostTry(control, error);
      if (wasCrowded) setup.noteWait(`${setup.describe(error)} Until then, fewer requests go at once.`, 0);
      else if (pacer && ticket && this.waitsAfter(error, pacer)) this.wait(error, pacer, ticket);
      else await this.backOff(error, pacer, wasPaid);
      if (wasPaid || turnedAway || wasCrowded) await setup.admitAgain();
    }
  }

  /** Says whether there was anything to charge. */
  private async chargeLostTry({ arrival = new Arrival() }: CallControl, error?: ModelError): Promise<boolean> {
    const { tokens = arrival.tokens, reason } = error?.failure ?? {};
    if (!tokens && !arrival.wasServed) return false;
    await this.setup.noteUnused(arrival, tokens, reason !== undefined);
    return true;
  }

  private async waitForSeat(crowd: Crowd, control: AbortController): Promise<Seat> {
    const waiting = crowd.waitForSeat(control.signal);
    return this.setup.interrupts.race(waiting, control).catch((error: unknown) => {
      // The seat may have been granted just as the run was interrupted.
      waiting.then(() => crowd.leave());
      throw error;
    });
  }

  private async turnAt(pacer: Pacer, control: AbortController): Promise<Ticket> {
    const { interrupts } = this.setup;
    const ticket = await interrupts.race(pacer.turn(this.model, control.signal), control);
    interrupts.throwIfInterrupted();
    return ticket;
  }

  private get declaredRetries(): number | undefined {
    return this.setup.retries ?? this.model.retries;
  }

  /** A server that has never answered is more likely a wrong address than an outage. */
  private waitsAfter({ failure: { turnedAway } }: ModelError, pacer: Pacer): boolean {
    if (!turnedAway || this.model.patienceS === 0 || this.declaredRetries === 0) return false;
    return turnedAway !== 'unreachable' || pacer.hasAnswered;
  }

  private wait(error: ModelError, pacer: Pacer, ticket: Ticket): void {
    const { patienceS } = this.model;
    const { turnedAway, retryAfterMs = 0 } = error.failure;
    const message = this.setup.describe(error);
    if (retryAfterMs > patienceS * 1000) {
      pacer.endPause();
      const asked = `The server asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s, which is more than (patience-s ${patienceS}).`;
      throw new FatalStop('model_error', `${message} ${asked}`);
    }
    const delayMs = pacer.turnedAway(ticket, this.model, turnedAway === 'rate limit', retryAfterMs);
    this.waitingSince ??= Math.max(this.began, pacer.busySince ?? 0);
    if (performance.now() - this.waitingSince > patienceS * 1000) {
      if (retryAfterMs === 0) pacer.endPause();
      throw new Stop('model_error', `${message} The call was turned away for longer than (patience-s ${patienceS}).`);
    }
    this.setup.noteWait(message, delayMs);
  }

  private async backOff(error: ModelError, pacer: Pacer | undefined, wasPaid: boolean): Promise<void> {
    const { model, setup } = this;
    const { retryable, retryAfterMs, turnedAway, mayBeCrowded } = error.failure;
    const isAbsent = turnedAway === 'unreachable' && !pacer?.hasAnswered;
    const retries = retriesOf(model, setup.isInSweep && !isAbsent, setup.retries);
    const message = setup.describe(error);
    const isFatal = isAbsent || isNeverUsable(error, pacer);
    if (!retryable || this.retried >= retries || (retryAfterMs ?? 0) > model.timeoutS * 1000) {
      const isAloneUnknown = mayBeCrowded && (setup.isOnQueue || !pacer);
      throw isAloneUnknown ? new Stop('model_error', message) : stopFor(error, message, isFatal);
    }
    if (pacer && wasPaid && setup.isInSweep && !mayBeCrowded) {
      setup.pause();
      const waiting = new AbortController();
      const mayRetry = findScouts(pacer).mayRetry(this, model.timeoutS * 1000, waiting.signal);
      if (!(await setup.interrupts.race(mayRetry, waiting))) throw stopFor(error, message, isFatal);
    }
    if (wasPaid) {
      // A retry that a limit rules out is neither announced nor counted.
      await setup.admitAgain();
      setup.pause();
    }
    const delayMs = retryAfterMs ?? Math.min(FIRST_BACKOFF_MS * 2 ** this.retried, LONGEST_BACKOFF_MS);
    this.retried += 1;
    setup.noteWait(message, delayMs, !turnedAway);
    const control = new AbortController();
    await setup.interrupts.race(setTimeout(delayMs, undefined, { signal: control.signal }), control);
  }
}

/** Whether the server would be paid for every row, and every reply would be thrown away. */
function isNeverUsable({ failure }: ModelError, pacer: Pacer | undefined): boolean {
  if (failure.lacksUsage) return !pacer?.hasSeenUsage;
  if (!failure.hasUnknownFinish || !pacer) return false;
  pacer.unknownFinishes += 1;
  return !pacer.hasReplied && pacer.unknownFinishes >= MOST_UNKNOWN_FINISHES;
}

export function stopFor({ failure, cause }: ModelError, message: string, isFatal = false): Stop {
  return new (isFatal || failure.isFatal ? FatalStop : Stop)(failure.reason ?? 'model_error', message, cause);
}

function tokensOf({ inputTokens = 0, outputTokens = 0 }: Partial<Tokens> = {}): number {
  return inputTokens + outputTokens;
}

function timedOut(model: Model, { arrival }: CallControl): ModelError {
  if (arrival) arrival.hasTimedOut = true;
  return new ModelError(
    `${modelString(model)} timed out: no whole answer came within ${model.timeoutS} s. Raise the model's (timeout-s N).`,
    { retryable: true },
  );
}
