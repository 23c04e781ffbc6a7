import { roundFloatNoise } from '../../base/json.js';
import type { Key } from '../../journal/key.js';
import type { Arrival } from '../../models/cost/arrival.js';
import {
  addSample,
  estimateAgain,
  estimateBill,
  estimateTry,
  findLongestReply,
  type Prompt,
  type Sample,
} from '../../models/cost/estimates.js';
import { costOf } from '../../models/cost/prices.js';
import type { Model, Tokens } from '../../models/model.js';
import { findServedModel } from '../../models/sdk-objects.js';
import type { Reply } from '../../replies/reply.js';
import type { Spent } from '../performed.js';

/** One call, through all of its tries. */
export type Call = { model: Model; key: Key; prompt: Prompt };

/** Decides what each try of a run's calls is charged: what its server counted, or else an estimate. */
export class Charges {
  /** What this process paid for without getting a reply, by the key of the call. */
  private readonly unused = new Map<string, Spent[]>();

  constructor(
    private readonly record: (call: Call, usage: Spent) => Promise<void>,
    /** The same from before a resume. */
    private readonly listRecorded: (key: string) => Spent[],
    private readonly isInSweep: boolean,
  ) {}

  /** A call's tries that gave no reply, as far as they count against its run's limits. */
  listUnused({ text }: Key): Spent[] {
    return [...this.listRecorded(text), ...(this.unused.get(text) ?? [])].filter(({ sweepPays }) => !sweepPays);
  }

  /** A try that gave no reply. `tokens` are what its server counted all the same. */
  async chargeLostTry(call: Call, arrival: Arrival, tokens: Tokens | undefined, isPlansFault: boolean): Promise<void> {
    const { model, prompt } = call;
    // A stream may tell its prompt's size first, and the rest only at its end.
    const isCounted =
      tokens && (!arrival.wasServed || tokens.outputTokens > 0 || (tokens.inputTokens > 0 && arrival.pieces === 0));
    if (isCounted) return this.add(call, priceTokens(model, tokens), isPlansFault);
    const { promptBytes, replyBytes, ...estimate } = estimateTry(model, prompt, arrival);
    const known = tokens?.inputTokens
      ? { ...tokens, outputTokens: estimate.outputTokens, billedUsd: undefined }
      : estimate;
    const marginUsd = replyBytes === undefined ? computeMargin(model, known) : 0;
    const size = { ...(marginUsd > 0 && { marginUsd }), promptBytes, ...(replyBytes !== undefined && { replyBytes }) };
    return this.add(call, { ...priceTokens(model, known), estimated: true, ...size }, isPlansFault);
  }

  /** The try that gave the reply. What it reports corrects the estimates of those before it. */
  async chargeReply(call: Call, arrival: Arrival | undefined, tokens: Tokens, reply?: Reply): Promise<Spent> {
    const { model, prompt } = call;
    const usage = priceTokens(model, tokens);
    if (!findServedModel(model)) return usage;
    // No prompt has 0 tokens, so a server that says so has not counted.
    if (tokens.inputTokens + tokens.outputTokens === 0)
      return arrival?.hasBegun && tokens.billedUsd === undefined
        ? priceTokens(model, { ...estimateTry(model, prompt, arrival), estimated: true })
        : usage;
    const sample = { prompt, reply, tokens: usage };
    addSample(model, sample);
    const [recorded, own] = [this.listRecorded(call.key.text), this.unused.get(call.key.text) ?? []];
    const [first] = [...recorded, ...own];
    const [earlier, later] = [recorded, own].map((tries) => findCorrection(model, tries, sample, first));
    if (earlier) await this.add(call, { ...earlier, earlier: true });
    if (later) await this.add(call, later);
    return usage;
  }

  /** Which trial meets a server's fault is chance, so it must not tell in a comparison of variants. */
  private add(call: Call, charge: Spent, isPlansFault = false): Promise<void> {
    const usage: Spent = this.isInSweep && !isPlansFault ? { ...charge, sweepPays: true } : charge;
    this.unused.set(call.key.text, [...(this.unused.get(call.key.text) ?? []), usage]);
    return this.record(call, usage);
  }
}

/** What has to be added to the estimates since the last correction, now that a try has been counted. */
function findCorrection(model: Model, tries: Spent[], later: Sample, first: Spent | undefined): Spent | undefined {
  const open = tries.slice(tries.findLastIndex(({ correction }) => correction) + 1);
  const total = { costUsd: 0, inputTokens: 0, marginUsd: 0, outputTokens: 0 };
  for (const earlier of open) {
    const { promptBytes } = earlier;
    if (promptBytes === undefined) continue;
    const better = priceTokens(model, estimateAgain({ ...earlier, promptBytes }, later, earlier === first));
    total.costUsd = roundFloatNoise(total.costUsd + better.costUsd - earlier.costUsd);
    const marginUsd = earlier.replyBytes === undefined ? computeMargin(model, better) : 0;
    total.marginUsd = roundFloatNoise(total.marginUsd + marginUsd - (earlier.marginUsd ?? 0));
    total.inputTokens += better.inputTokens - earlier.inputTokens;
    total.outputTokens += better.outputTokens - earlier.outputTokens;
  }
  return Object.values(total).some(Boolean) ? { correction: true, estimated: true, ...total } : undefined;
}

/** Errors of many estimates add up, so a cap takes a reply that was not seen to be as long as the longest of late. */
function computeMargin(model: Model, { outputTokens }: Tokens): number {
  const more = { inputTokens: 0, outputTokens: Math.max(0, findLongestReply(model) - outputTokens) };
  return more.outputTokens === 0 ? 0 : costOf(model, { ...more, billedUsd: estimateBill(model, more) }).costUsd;
}

/** Tokens at today's price. The fields stand in sorted order, as an event is hashed. */
export function priceTokens(model: Model, tokens: Tokens & Pick<Spent, 'estimated' | 'unreported'>): Spent {
  const { billedUsd, cacheWriteTokens, cachedTokens, hourCacheWriteTokens, reasoningTokens } = tokens;
  const { costUsd, listPrice } = costOf(model, tokens);
  const spent = {
    costUsd,
    ...(tokens.estimated && { estimated: tokens.estimated }),
    ...(hourCacheWriteTokens && { hourCacheWriteTokens }),
    inputTokens: tokens.inputTokens,
    ...(listPrice && { listPrice }),
    outputTokens: tokens.outputTokens,
    ...(reasoningTokens && { reasoningTokens }),
    ...(tokens.serviceTier && { serviceTier: tokens.serviceTier }),
    ...(tokens.unreported && { unreported: tokens.unreported }),
  };
  if (billedUsd === undefined && !cacheWriteTokens && !cachedTokens) return spent;
  return {
    ...(billedUsd !== undefined && { billedUsd: roundFloatNoise(billedUsd) }),
    ...(cacheWriteTokens && { cacheWriteTokens }),
    ...(cachedTokens && { cachedTokens }),
    ...spent,
  };
}
