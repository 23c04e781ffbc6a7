import type { Interrupts } from '../../base/interrupts.js';
import { toJson } from '../../base/json.js';
import type { Key } from '../../journal/key.js';
import { adapt } from '../../models/adapting/adapt.js';
import { checkLogprobs } from '../../models/check-logprobs.js';
import { findPriceRefusal, findPriceWarning, isUnpriced, learnVersion } from '../../models/cost/prices.js';
import { redactApiKeys } from '../../models/hosts/keys.js';
import type { Adapter, CallControl, Completion, Embedding, Model, ModelRequest } from '../../models/model.js';
import { adapterOf, isCount, ModelError, modelString } from '../../models/model.js';
import { OptionalThinking } from '../../models/optional-thinking.js';
import { readReply } from '../../models/read-reply.js';
import { findServedModel, loadFunction } from '../../models/sdk-objects.js';
import type { Reply } from '../../replies/reply.js';
import type { Reservations } from '../limits/reservations.js';
import type { UsageCounter } from '../limits/usage.js';
import type { Performed, Spent } from '../performed.js';
import type { RunServices } from '../services.js';
import type { RunSettings } from '../settings.js';
import { describeBlindness, hasImages, loadFileData, withoutToolFiles } from './call-files.js';
import { type Call, Charges } from './charges.js';
import { ModelOrigins } from './model-origins.js';
import { stopFor, Tries } from './tries.js';

/** Makes a run's live calls to its models, with their timeouts and retries. */
export class ModelClient {
  readonly charges: Charges;
  private readonly identified = new Map<Model, Promise<void>>();
  private readonly origins: ModelOrigins;
  private readonly warned = new Set<string>();
  private readonly optionalThinking = new OptionalThinking((text) => this.warn(text));
  private hasCheckedModels = false;

  constructor(
    private readonly settings: RunSettings,
    private readonly services: RunServices,
    private readonly interrupts: Interrupts,
    private readonly usage: UsageCounter,
    private readonly recorder: {
      unusedTry(model: Model, key: Key, usage: Spent): Promise<void>;
      wait(key: Key, error: string, delayMs: number, hasFailed?: boolean): void;
    },
    private readonly reservations: Reservations,
    /** What a resume has on record. */
    recorded?: { unused?(key: string): Spent[] },
  ) {
    this.origins = new ModelOrigins(services, settings.journal);
    this.charges = new Charges(
      ({ model, key }, spent) => {
        usage.noteSize(spent);
        return recorder.unusedTry(model, key, spent);
      },
      (key) => recorded?.unused?.(key) ?? [],
      services.sweep !== undefined,
    );
  }

  async complete(model: Model, request: ModelRequest, key: Key): Promise<Performed<Reply>> {
    const adapter = await this.adapterFor(model, key);
    const { request: sent, adapted } = adapt(this.fitFiles(model, request), this.origins.lacksTools(model));
    const files = this.settings.journal?.files;
    const loaded = files ? { ...sent, messages: loadFileData(sent.messages, files) } : sent;
    const { answer, usage, origin } = await this.call(adapter, { model, key, prompt: sent }, async (control) =>
      checkLogprobs(model, await this.optionalThinking.complete(adapter, model, loaded, control)),
    );
    const answeredBy = answer.version ? { model: modelString(model), version: answer.version } : undefined;
    const { value, raw } = readReply(answer.reply, model, usage, adapted);
    if (request.options.toolChoice && !value.toolCalls && !value.truncated && value.refusal === undefined)
      this.warn(
        `${modelString(model)} called no tool, though tool_choice required one. If its server ignores that field, give the model (tool-mode json).`,
      );
    return { value, raw, usage, origin, adapted, answeredBy, fsync: findServedModel(model) !== undefined };
  }

  async embed(model: Model, text: string, key: Key): Promise<Performed<number[]>> {
    const adapter = await this.adapterFor(model, key);
    const { answer, usage, origin } = await this.call(adapter, { model, key, prompt: text }, async (control) => {
      const embedding = await adapter.embed?.(model, text, control.signal, control.arrival);
      if (!embedding || !isEmbedding(embedding))
        throw new ModelError(
          `${modelString(model)} gave no embedding: a list of numbers, with its usage. Give (embedder …) a model that embeds.`,
        );
      const { dimensions = embedding.vector.length } = model.options;
      if (embedding.vector.length === dimensions) return { ...embedding, outputTokens: 0 };
      throw new ModelError(
        `${modelString(model)} gave ${embedding.vector.length} dimensions, and the program asked for ${dimensions}. Leave dimensions out, or give (embedder …) another model.`,
        { isFatal: true, tokens: { inputTokens: embedding.inputTokens, outputTokens: 0 } },
      );
    });
    return { value: toJson(answer.vector) as number[], usage, origin };
  }

  /** Finds out whether a function model's module is an object of the AI SDK, which has a price. Its call reports any fault. */
  async load(model: Model): Promise<void> {
    const timeout = { ms: model.timeoutS * 1000, error: () => new Error('timed out') };
    await this.interrupts.race(loadFunction(model), undefined, { timeout }).catch(() => undefined);
    const warning = findPriceWarning(model);
    if (warning) this.warn(warning);
  }

  /** What stands behind a model's name: its digest or its host. `key` is the call that needs to know. */
  async origin(model: Model, key: Key): Promise<string | undefined> {
    if (!model.provider.server) return undefined;
    const identified =
      this.identified.get(model) ??
      this.origins.identify(model, this.tries(model, key)).catch((error: unknown) => {
        throw error instanceof ModelError ? stopFor(error, this.describe(error, key), true) : error;
      });
    this.identified.set(model, identified);
    await identified;
    if (this.origins.hasOwnWeights(model)) this.reservations.settlePrice(model);
    return this.origins.find(model);
  }

  /** Holds a model to the origin of a reply that is reused. Throws a `Stop` if it has answered from another. */
  holdTo(model: Model, origin: string): void {
    try {
      this.origins.hold(model, origin);
    } catch (error) {
      throw error instanceof ModelError ? stopFor(error, error.message) : error;
    }
  }

  /** Says it once in a run. */
  warn(text: string): void {
    if (this.warned.has(text)) return;
    this.warned.add(text);
    this.settings.journal?.append({ text, type: 'warning' });
    this.services.observers?.onWarning?.(text);
  }

  /** Checks every model before the first call, so that none is found missing after the others were paid. */
  private async adapterFor(model: Model, key: Key): Promise<Adapter> {
    if (!this.hasCheckedModels) for (const each of this.settings.models) await this.origin(each, key);
    this.hasCheckedModels = true;
    if (model.provider.server) await this.origin(model, key);
    // A plan's models were checked before the run, but an object of the AI SDK is known only now.
    const refusal = model.provider.server ? undefined : findPriceRefusal(model);
    if (refusal) throw stopFor(new ModelError(refusal, { isFatal: true }), refusal);
    return adapterOf(model);
  }

  /** Makes a call, and gives its answer with its cost and the origin that the server has confirmed. */
  private async call<Answer extends Omit<Completion, 'reply'> & { reply?: Reply }>(
    adapter: Adapter,
    call: Call,
    work: (control: CallControl) => Promise<Answer>,
  ): Promise<{ answer: Answer; usage: Spent; origin?: string }> {
    const { model, key } = call;
    const { answer, arrival, origin } = await this.tries(model, key, call).run(async (control) => {
      // Node makes a signal when it is first read, which would add a twentieth to a function's call.
      const { arrival } = control;
      const answer = await work(control).catch(async (error: unknown) => {
        // A failure that scores 0 must be this model's too.
        if (error instanceof ModelError && error.failure.reason)
          await this.origins.confirm(adapter, model, control.signal, error.failure.tokens);
        throw error;
      });
      if (arrival) arrival.tokens = answer;
      const { inputTokens, outputTokens } = answer;
      const origin = model.provider.server && (await this.origins.confirm(adapter, model, control.signal, answer));
      // The pacer goes by the tokens.
      return { answer, arrival, origin, inputTokens, outputTokens };
    });
    for (const text of answer.warnings ?? []) this.warn(text);
    if (answer.version) learnVersion(model, answer.version);
    if (answer.statedCost !== undefined && isUnpriced(model)) answer.billedUsd ??= answer.statedCost;
    if (answer.unreported) this.warnOfNoTokens(model);
    const usage = await this.charges.chargeReply(call, arrival, answer, answer.reply);
    this.usage.noteSize(usage);
    this.reservations.settlePrice(model);
    return { answer, usage, origin };
  }

  /** A server may drop the images that its model cannot take, and the model would then answer blind. */
  private fitFiles(model: Model, request: ModelRequest): ModelRequest {
    if (!this.origins.lacksImages(model) || !request.messages.some(({ parts }) => parts)) return request;
    const messages = withoutToolFiles(request.messages);
    const refusal = describeBlindness(model);
    if (hasImages(messages)) throw stopFor(new ModelError(refusal, { isFatal: true }), refusal);
    if (hasImages(request.messages))
      this.warn(`${modelString(model)} takes no images, so it is only told of those that tools return.`);
    return { ...request, messages };
  }

  private warnOfNoTokens(model: Model): void {
    const blind = [
      ...(this.settings.limits.max_total_tokens === null ? [] : ['max_total_tokens']),
      ...(model.price?.input || model.price?.output ? ['max_cost_usd'] : []),
    ];
    if (blind.length > 0)
      this.warn(
        `${modelString(model)} reports no tokens, so its calls count as 0 for ${blind.join(' and ')}. Have it return {text, inputTokens, outputTokens}.`,
      );
  }

  /** Work that is no `call` is never charged. */
  private tries(model: Model, key: Key, call?: Call): Tries {
    const { sweep, retries, observers, onWait } = this.services;
    return new Tries(findServedModel(model) ?? model, {
      interrupts: this.interrupts,
      isInSweep: sweep !== undefined,
      isOnQueue: sweep?.relay !== undefined,
      retries,
      onText: observers?.onText,
      describe: (error) => this.describe(error, key),
      noteWait: (error, delayMs, hasFailed) => {
        this.recorder.wait(key, error, delayMs, hasFailed);
        onWait?.(error);
      },
      noteUnused: async (...lost) => call && this.charges.chargeLostTry(call, ...lost),
      pause: () => this.reservations.pause(key, this.charges.listUnused(key)),
      admitAgain: () => this.reservations.sendAgain(key, this.charges.listUnused(key)),
    });
  }

  private describe(error: ModelError, { agent }: Key): string {
    return redactApiKeys(`${agent}: ${error.message}`, this.settings.models);
  }
}

function isEmbedding({ vector, inputTokens }: Embedding): boolean {
  return Array.isArray(vector) && vector.length > 0 && vector.every(Number.isFinite) && isCount(inputTokens);
}
