import { roundFloatNoise } from '../base/json.js';
import type { Event } from './events.js';
import { Key } from './key.js';
import { isWritten } from './views/requests.js';

export type AgentUsage = { calls: number; inputTokens: number; outputTokens: number; costUsd: number };

export type Usage = {
  calls: number;
  /** The calls that this process sent to a provider. */
  liveCalls: number;
  /** Replies that had the wrong shape, and still had it after any repairs. */
  invalidReplies: number;
  inputTokens: number;
  outputTokens: number;
  costUsd: number;
  liveCostUsd: number;
  /** Only if there are any: the calls of a function model that reported no tokens, which count as 0. */
  unreportedCalls?: number;
  byAgent: Record<string, AgentUsage>;
};

/** What a sweep keeps of the usage of a trial, of its scoring or of a proposal. */
export type SweepUsage = AgentUsage & Pick<Usage, 'liveCalls' | 'unreportedCalls'>;

type Charge = Omit<AgentUsage, 'calls'>;
type Call = { trial?: number; key: string };

/** What was sent to providers, by any process. A reused call has a cost, but is not paid for. */
export type Paid = { paidCalls: number; paidUsd: number; estimatedUsd: number; marginUsd: number; retries: number };

/** The same as a result or a report gives it. */
export type Bill = {
  /** The calls that were sent and answered. */
  calls: number;
  /** What they cost, with every try that gave no reply. */
  costUsd: number;
  /** The part of that for which no server gave a count. */
  estimatedUsd: number;
  /** Only if there is any: how much more the replies that were lost unseen may have cost. A cap counts this too. */
  marginUsd?: number;
  /** How often a try failed and was repeated, apart from waits for a busy server. Null before format 3, which does not say. */
  retries: number | null;
};

/** The one place where calls, tokens and cost are added up. */
export class Spending {
  calls = 0;
  inputTokens = 0;
  outputTokens = 0;
  costUsd = 0;
  paidCalls = 0;
  paidUsd = 0;
  estimatedUsd = 0;
  marginUsd = 0;
  retries = 0;
  unreportedCalls = 0;
  liveCalls = 0;
  liveCostUsd = 0;
  /** The calls that were admitted, and are not counted yet. */
  reservedCalls = 0;
  private byAgent: Map<string, Spending> | undefined;
  /** The tries that a server lost in a sweep, of each call that has no reply yet. */
  private lostTries: Map<string, Charge[]> | undefined;

  /** Counts an outcome, or a try that gave no reply. What was sent before a resume is live no longer. */
  addEvent(event: Event): void {
    if (event.type === 'resume') this.forgetLive();
    if (event.type === 'resume' && event.startsOver) this.startOver();
    if (event.type === 'retry' && event.failed) this.retries += 1;
    if ((event.type !== 'outcome' && event.type !== 'unused') || !event.usage) return;
    const calls = Number(event.type === 'outcome');
    const lost = event.type === 'unused' ? event.usage : undefined;
    const { agent } = Key.parse(event.key);
    this.addCharge(event.usage, calls, agent);
    if (lost?.sweepPays) this.noteLostTry(event, lost);
    else if (!lost) this.takeBackLostTries(event, agent);
    if (event.usage.unreported) this.unreportedCalls += calls;
    if (event.type === 'outcome' && (event.reused || isWritten(event))) return;
    const { costUsd, estimated } = event.usage;
    this.addPaid({ paidCalls: calls, paidUsd: costUsd, estimatedUsd: estimated ? costUsd : 0 });
    if (lost) this.addPaid({ marginUsd: lost.marginUsd });
    if (lost?.earlier) return;
    this.liveCalls += calls;
    this.liveCostUsd = roundFloatNoise(this.liveCostUsd + event.usage.costUsd);
  }

  private noteLostTry({ trial, key }: Call, charge: Charge): void {
    this.lostTries ??= new Map();
    this.lostTries.set(`${trial} ${key}`, [...(this.lostTries.get(`${trial} ${key}`) ?? []), charge]);
  }

  /** A call that was answered costs its trial what it would have with no fault. The lost tries remain paid for. */
  private takeBackLostTries({ trial, key }: Call, agent: string): void {
    for (const { inputTokens, outputTokens, costUsd } of this.lostTries?.get(`${trial} ${key}`) ?? [])
      this.addCharge({ inputTokens: -inputTokens, outputTokens: -outputTokens, costUsd: -costUsd }, 0, agent);
    this.lostTries?.delete(`${trial} ${key}`);
  }

  addCharge(charge: Charge, calls: number, agent?: string): void {
    const { inputTokens, outputTokens, costUsd } = charge;
    this.addUsage({ calls, liveCalls: 0, inputTokens, outputTokens, costUsd });
    if (agent === undefined) return;
    this.byAgent ??= new Map();
    if (!this.byAgent.has(agent)) this.byAgent.set(agent, new Spending());
    this.byAgent.get(agent)?.addCharge(charge, calls);
  }

  addUsage({ calls, liveCalls, inputTokens, outputTokens, costUsd, unreportedCalls = 0 }: SweepUsage): void {
    this.unreportedCalls += unreportedCalls;
    this.calls += calls;
    this.liveCalls += liveCalls;
    this.inputTokens += inputTokens;
    this.outputTokens += outputTokens;
    this.costUsd = roundFloatNoise(this.costUsd + costUsd);
  }

  addPaid({ paidCalls = 0, paidUsd = 0, estimatedUsd = 0, marginUsd = 0, retries = 0 }: Partial<Paid>): void {
    this.marginUsd = roundFloatNoise(this.marginUsd + marginUsd);
    this.retries += retries;
    this.estimatedUsd = roundFloatNoise(this.estimatedUsd + estimatedUsd);
    this.paidCalls += paidCalls;
    this.paidUsd = roundFloatNoise(this.paidUsd + paidUsd);
  }

  /** A run that starts over costs what it would have with no interruption. Its earlier calls remain paid for. */
  startOver(): void {
    [this.calls, this.inputTokens, this.outputTokens, this.costUsd, this.unreportedCalls] = [0, 0, 0, 0, 0];
    [this.byAgent, this.lostTries] = [undefined, undefined];
  }

  forgetLive(): void {
    [this.liveCalls, this.liveCostUsd] = [0, 0];
  }

  /** What counts against a sweep's cap. */
  get mostPaidUsd(): number {
    return roundFloatNoise(this.paidUsd + this.marginUsd);
  }

  get tokens(): number {
    return this.inputTokens + this.outputTokens;
  }

  /** A copy to go on from in another process, to which nothing so far is live. */
  carriedOver(): Spending {
    const byAgent = new Map([...(this.byAgent ?? [])].map(([agent, own]) => [agent, own.carriedOver()]));
    return Object.assign(new Spending(), this, {
      byAgent,
      lostTries: this.lostTries && new Map(this.lostTries),
      liveCalls: 0,
      liveCostUsd: 0,
    });
  }

  toAgentUsage(): AgentUsage {
    const { calls, inputTokens, outputTokens, costUsd } = this;
    return { calls, inputTokens, outputTokens, costUsd };
  }

  toSweepUsage(): SweepUsage {
    const { calls, liveCalls, inputTokens, outputTokens, costUsd, unreportedCalls } = this;
    // In sorted order, as an event is hashed.
    return { calls, costUsd, inputTokens, liveCalls, outputTokens, ...(unreportedCalls > 0 && { unreportedCalls }) };
  }

  /** `format` is that of the record. */
  toBill(format: number): Bill {
    const { paidCalls: calls, paidUsd: costUsd, estimatedUsd, marginUsd, retries } = this;
    return { calls, costUsd, estimatedUsd, ...(marginUsd > 0 && { marginUsd }), retries: format < 3 ? null : retries };
  }

  toUsage(invalidReplies: number): Usage {
    const { calls, liveCalls, inputTokens, outputTokens, costUsd, liveCostUsd, unreportedCalls } = this;
    const byAgent = Object.fromEntries([...(this.byAgent ?? [])].map(([agent, own]) => [agent, own.toAgentUsage()]));
    return {
      calls,
      liveCalls,
      invalidReplies,
      inputTokens,
      outputTokens,
      costUsd,
      liveCostUsd,
      ...(unreportedCalls > 0 && { unreportedCalls }),
      byAgent,
    };
  }
}

export function totalUsage(usages: (SweepUsage | undefined)[]): SweepUsage {
  const total = new Spending();
  for (const usage of usages) if (usage) total.addUsage(usage);
  return total.toSweepUsage();
}
