import { setTimeout } from 'node:timers/promises';
import type { Interrupts } from '../base/interrupts.js';
import type { Json } from '../base/json.js';
import { toJson } from '../base/json.js';
import { Stop } from '../base/stop.js';
import type { Key } from '../journal/key.js';
import { hostOf } from '../models/hosts.js';
import { redactApiKeys } from '../models/keys.js';
import type { Adapter, CallControl, Embedding, Model, ModelRequest, Tokens } from '../models/model.js';
import { adapterOf, isCount, ModelError, modelString, placeOfModel } from '../models/model.js';
import type { Reply } from '../replies/reply.js';
import { KnownModels } from './known-models.js';
import type { Performed, Spent } from './performed.js';
import type { RunServices } from './services.js';
import type { RunSettings } from './settings.js';
import type { UsageCounter } from './usage.js';
import { spentOn } from './usage.js';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

/** Makes a run's live calls to its models, with their timeouts and retries. */
export class ModelClient {
  /** What this process paid for without getting a reply, by the key of the call. */
  readonly unused = new Map<string, Spent[]>();
  private readonly origins = new Map<Model, Promise<string | undefined>>();
  private readonly knownModels: KnownModels;
  private hasCheckedModels = false;

  constructor(
    private readonly settings: RunSettings,
    private readonly services: RunServices,
    private readonly interrupts: Interrupts,
    private readonly usage: UsageCounter,
  ) {
    this.knownModels = services.knownModels ?? new KnownModels();
  }

  async complete(model: Model, request: ModelRequest, key: Key): Promise<Performed<Reply>> {
    const adapter = await this.adapterFor(model, key);
    const completion = await this.withRetries(model, key, (control) => adapter.complete(model, request, control));
    const reply = this.settings.reading.reply(completion.reply, completion.outputTokens >= model.options.maxTokens);
    return this.withUsage(model, key, reply, completion);
  }

  async embed(model: Model, text: string, key: Key): Promise<Performed<number[]>> {
    const adapter = await this.adapterFor(model, key);
    const { vector, inputTokens } = await this.withRetries(model, key, async ({ signal }) => {
      const embedding = await adapter.embed?.(model, text, signal);
      if (embedding && isEmbedding(embedding)) return embedding;
      throw new ModelError(
        `${modelString(model)} gave no embedding: a list of numbers, with its usage. Give (embedder …) a model that embeds.`,
      );
    });
    return this.withUsage(model, key, toJson(vector) as number[], { inputTokens, outputTokens: 0 });
  }

  /** What stands behind a model's name: its digest, or else its host. `key` is the call that needs to know. */
  origin(model: Model, key: Key): Promise<string | undefined> {
    const origin = this.origins.get(model) ?? this.identify(model, key);
    this.origins.set(model, origin);
    return origin;
  }

  /** Checks every model before the first call, so that none is found missing after the others were paid. */
  private async adapterFor(model: Model, key: Key): Promise<Adapter> {
    if (!this.hasCheckedModels) for (const each of this.settings.models) await this.origin(each, key);
    this.hasCheckedModels = true;
    return adapterOf(model);
  }

  private async identify(model: Model, key: Key): Promise<string | undefined> {
    if (!model.provider.server) return undefined;
    const { identify } = await adapterOf(model);
    return this.withRetries(model, key, async ({ signal }) => {
      if (!identify) return hostOf(model);
      const { digest, version, warning } = await this.knownModels.identify(model, () => identify(model, signal));
      this.settings.journal?.append({ digest, model: placeOfModel(model), type: 'model', version });
      if (warning) this.settings.journal?.append({ text: warning, type: 'warning' });
      return digest;
    });
  }

  private async withUsage<Value extends Json>(
    model: Model,
    key: Key,
    value: Value,
    tokens: Tokens,
  ): Promise<Performed<Value>> {
    const usage = spentOn(model, tokens);
    this.usage.countLive(usage);
    return { value, usage, origin: await this.origin(model, key) };
  }

  /** Tries work within the model's `timeout-s`, and again as often as its `retries` allow. */
  private async withRetries<Value>(
    model: Model,
    key: Key,
    work: (control: CallControl) => Promise<Value>,
  ): Promise<Value> {
    const timeout = { ms: model.timeoutS * 1000, error: () => timedOut(model) };
    for (let retry = 0; ; retry++) {
      const control = Object.assign(new AbortController(), { onText: this.services.observers?.onText });
      try {
        return await this.interrupts.race(work(control), control, timeout);
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        const message = redactApiKeys(`${key.agent}: ${error.message}`, this.settings.models);
        const { retryable, retryAfterMs, reason = 'model_error', tokens } = error.failure;
        if (tokens) await this.recordUnusedTry(model, key, tokens);
        const isWorthWaiting = (retryAfterMs ?? 0) <= timeout.ms;
        if (!retryable || retry >= model.retries || !isWorthWaiting) throw new Stop(reason, message, error.cause);
        await this.waitToRetry(message, retryAfterMs ?? Math.min(FIRST_BACKOFF_MS * 2 ** retry, LONGEST_BACKOFF_MS));
        if (tokens) await this.admitRetry(key);
      }
    }
  }

  private async recordUnusedTry(model: Model, { text: key }: Key, tokens: Tokens): Promise<void> {
    const { journal, trial } = this.settings;
    const { ledger, sweep } = this.services;
    const usage = spentOn(model, tokens);
    journal?.append({ key, trial, type: 'unused', usage });
    journal?.write();
    this.unused.set(key, [...(this.unused.get(key) ?? []), usage]);
    this.usage.countLive(usage, 0);
    sweep?.budget?.count(usage.costUsd);
    if (usage.costUsd > 0) ledger?.add(modelString(model), usage.costUsd);
    await sweep?.relay?.after(usage);
  }

  /** A try that was paid for may have used up a limit, and then no other follows it. */
  private async admitRetry(key: Key): Promise<void> {
    this.usage.admitRetry(this.unused.get(key.text) ?? []);
    await this.services.sweep?.relay?.before('model');
    this.services.sweep?.budget?.admit();
  }

  private async waitToRetry(error: string, delayMs: number): Promise<void> {
    this.settings.journal?.append({ delayMs, error, time: Date.now(), type: 'retry' });
    this.settings.journal?.flush();
    const control = new AbortController();
    await this.interrupts.race(setTimeout(delayMs, undefined, { signal: control.signal }), control);
  }
}

function isEmbedding({ vector, inputTokens }: Embedding): boolean {
  return Array.isArray(vector) && vector.length > 0 && vector.every(Number.isFinite) && isCount(inputTokens);
}

function timedOut(model: Model): ModelError {
  return new ModelError(
    `${modelString(model)} timed out: no whole answer came within ${model.timeoutS} s. Raise the model's (timeout-s N).`,
    { retryable: true },
  );
}
