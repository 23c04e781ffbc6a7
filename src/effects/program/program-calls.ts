import { setImmediate } from 'node:timers/promises';
import { sha256 } from '../../base/hash.js';
import type { JsonObject } from '../../base/json.js';
import { canonicalJson } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { ASK, type Key } from '../../journal/key.js';
import { withIds } from '../../models/conversation.js';
import { Declined, Refusal } from '../../models/endpoint/errors.js';
import type { Answer, ProgramRequest } from '../../models/endpoint/protocol.js';
import type { Effects } from '../effects.js';
import type { Lane } from '../lane.js';
import { BUDGET_LIMITS } from '../limits/usage.js';
import type { ProgramRun } from './program-call.js';
import { type PlannedCall, planCalls, type Result } from './read-request.js';

/** A program that is told for ever that its budget is spent has to be ended some time. */
const MAX_DECLINED = 1000;
/** How many of one request's calls are in flight together. */
const BATCH_SIZE = 8;

/** One of a request's calls. */
type Part = { key: Key; lane: Lane; effects: Effects };

interface Call {
  key: Key;
  /** The hash of its request. */
  content: string;
  parts: Part[];
  answered: Promise<Result[]>;
  isSettled: boolean;
  /** `free` if the program has not been given its reply, and is not waiting for it. It is `abandoned` if it stopped waiting. */
  state: 'taken' | 'free' | 'abandoned';
}

interface CallsOutcome {
  /** What ends the run, however the program ended. */
  failure?: { error: unknown };
  /** The first error that the program was left to handle. It ends the run if the program failed. */
  declined?: Stop;
  isBudgetSpent: boolean;
}

/** Turns a program's requests into its agent's calls. Each is known by its content, and never by when it came. */
export class ProgramCalls {
  private readonly made: Call[] = [];
  /** What a provider wants back with a reply that called tools, which the program's own client would drop. */
  private readonly providerData = new Map<string, JsonObject>();
  private readonly outcome: CallsOutcome = { isBudgetSpent: false };
  private declinedCount = 0;

  constructor(
    private readonly run: ProgramRun,
    private readonly effects: Effects,
  ) {}

  get isWaiting(): boolean {
    return this.made.some(({ isSettled }) => !isSettled);
  }

  /** Whether the program stopped waiting for a reply, and has not asked for it again. */
  get hasAbandoned(): boolean {
    return this.made.some(({ state }) => state === 'abandoned');
  }

  /** Whether this request is a client's own retry of one that it stopped waiting for. */
  isRetry(request: ProgramRequest): boolean {
    const content = this.hashContent(request);
    return this.made.some((call) => call.state === 'abandoned' && call.content === content);
  }

  async answer(request: ProgramRequest, hungUp: AbortSignal): Promise<Answer> {
    const content = this.hashContent(request);
    let call = this.made.find((each) => each.state !== 'taken' && each.content === content);
    try {
      if (this.outcome.failure) throw this.outcome.failure.error;
      call ??= this.begin(content, planCalls(request, this.run, this.providerData));
      return this.gather(call, await this.waitFor(call, hungUp));
    } catch (error) {
      throw await this.sortError(error, call);
    }
  }

  /** Waits for the calls in flight, so that a program which runs again finds all its replies ready. */
  async rewind(): Promise<void> {
    await this.drain();
    for (const call of this.made) call.state = 'free';
  }

  /** Waits for the calls in flight, which are paid for. */
  async drain(): Promise<CallsOutcome> {
    await Promise.allSettled(this.made.map(({ answered }) => answered));
    // Each error still has to be sorted.
    await setImmediate();
    return this.outcome;
  }

  /** Counts all the calls, in the order of their keys. */
  count(): void {
    const parts = this.made.flatMap((call) => call.parts);
    for (const { lane } of parts.toSorted((left, right) => (left.key.text < right.key.text ? -1 : 1))) {
      lane.takeTurn();
      this.run.nested.push(...lane.keys);
    }
  }

  private begin(content: string, planned: PlannedCall[]): Call {
    const { run, made, outcome } = this;
    if (outcome.isBudgetSpent) throw outcome.declined;
    if (made.reduce((sum, { parts }) => sum + parts.length, planned.length) > run.maxCalls)
      throw new Stop(
        'max_program_calls',
        `${this.effects.agent}: the program asked for more than its max_program_calls of ${run.maxCalls}. Raise that in the plan, and fork the run.`,
      );
    const key = run.key.child(`${ASK}.${content}`, made.filter((call) => call.content === content).length + 1);
    const parts = planned.map((_, at): Part => {
      const own = planned.length === 1 ? key : key.child('part', at + 1);
      return { key: own, ...this.effects.requestedIn(own) };
    });
    const call: Call = { key, content, parts, answered: performAll(planned, parts), isSettled: false, state: 'free' };
    made.push(call);
    return call;
  }

  private async waitFor(call: Call, hungUp: AbortSignal): Promise<Result[]> {
    const abandon = (): void => {
      if (!call.isSettled) call.state = 'abandoned';
    };
    call.state = 'taken';
    hungUp.addEventListener('abort', abandon);
    try {
      return await call.answered;
    } finally {
      call.isSettled = true;
    }
  }

  /** Gives the error to answer with. A spent budget under `(on-limit finish)`, and a full context, are the program's to handle. */
  private async sortError(error: unknown, call: Call | undefined): Promise<unknown> {
    const { outcome, effects } = this;
    if (error instanceof Refusal) return error;
    if (error instanceof Stop && error.reason === 'context') {
      outcome.declined ??= error;
      return new Declined(error.message, 'context_length_exceeded');
    }
    // The calls in flight hold a part of the budget, and it shows as spent only once they are counted.
    if (call && error instanceof Stop && BUDGET_LIMITS.includes(error.reason))
      await Promise.allSettled(this.made.map(({ answered }) => answered));
    if (error instanceof Stop && effects.isBudgetSpent(error) && ++this.declinedCount <= MAX_DECLINED) {
      [outcome.declined, outcome.isBudgetSpent] = [error, true];
      return new Declined('The budget of this run is spent. Finish with what you have.', 'insufficient_quota');
    }
    outcome.failure ??= { error };
    return error;
  }

  private gather({ key, parts }: Call, results: Result[]): Answer {
    const choices = results.flatMap((reply, at) => {
      if (Array.isArray(reply)) return [];
      const toolCalls = withIds(reply.toolCalls ?? [], (parts[at] as Part).key);
      if (toolCalls[0] && reply.providerData) this.providerData.set(toolCalls[0].id, reply.providerData);
      return { reply, toolCalls };
    });
    const sum = (name: keyof Answer & `${string}Tokens`): number =>
      parts.reduce((total, { lane }) => total + (lane.lastSpent?.[name] ?? 0), 0);
    return {
      id: sha256(key.text).slice(0, 24),
      choices,
      vectors: results.filter((result) => Array.isArray(result)),
      inputTokens: sum('inputTokens'),
      outputTokens: sum('outputTokens'),
      cachedTokens: sum('cachedTokens'),
      reasoningTokens: sum('reasoningTokens'),
    };
  }

  private hashContent(request: ProgramRequest): string {
    if ('texts' in request) return sha256(canonicalJson({ ...request })).slice(0, 16);
    const { model, messages, tools, toolChoice, schema, options, seed, choices } = request;
    const named = this.run.declared.has(model) ? model : null;
    return sha256(canonicalJson({ named, messages, tools, toolChoice, schema, options, seed, choices })).slice(0, 16);
  }
}

/** A batch ends before the next begins, so that the calls which a failure leaves unmade do not depend on timing. */
async function performAll(planned: PlannedCall[], parts: Part[]): Promise<Result[]> {
  const results: Result[] = [];
  for (let from = 0; from < parts.length; from += BATCH_SIZE) {
    const batch = planned
      .slice(from, from + BATCH_SIZE)
      .map((perform, at) => perform((parts[from + at] as Part).effects));
    await Promise.allSettled(batch);
    results.push(...(await Promise.all(batch)));
  }
  return results;
}
