import type { Interrupts } from '../base/interrupts.js';
import { toJson } from '../base/json.js';
import type { Key } from '../journal/key.js';
import { adapt } from '../models/adapt.js';
import { hostOf, queryOf } from '../models/hosts.js';
import { keyOf, redactApiKeys, secretVariablesOf } from '../models/keys.js';
import type { Adapter, Embedding, Identity, Model, ModelRequest, Tokens } from '../models/model.js';
import { adapterOf, isCount, ModelError, modelString, placeOfModel } from '../models/model.js';
import { readReply } from '../models/read-reply.js';
import type { Reply } from '../replies/reply.js';
import { KnownModels } from './known-models.js';
import type { Performed, Spent } from './performed.js';
import type { RunServices } from './services.js';
import type { RunSettings } from './settings.js';
import { stopFor, Tries } from './tries.js';
import type { UsageCounter } from './usage.js';
import { spentOn } from './usage.js';

/** Makes a run's live calls to its models, with their timeouts and retries. */
export class ModelClient {
  /** What this process paid for without getting a reply, by the key of the call. */
  readonly unused = new Map<string, Spent[]>();
  private readonly origins = new Map<Model, Promise<string | undefined>>();
  private readonly knownModels: KnownModels;
  private readonly warned = new Set<string>();
  private hasCheckedModels = false;

  constructor(
    private readonly settings: RunSettings,
    private readonly services: RunServices,
    private readonly interrupts: Interrupts,
    private readonly usage: UsageCounter,
    private readonly recorder: { unusedTry(model: Model, key: Key, usage: Spent): Promise<void> },
  ) {
    this.knownModels = services.knownModels ?? new KnownModels();
  }

  async complete(model: Model, request: ModelRequest, key: Key): Promise<Performed<Reply>> {
    const adapter = await this.adapterFor(model, key);
    const origin = model.provider.server && (await this.origin(model, key));
    const lacksTools = this.knownModels.identityOf(model)?.lacksTools === true;
    const { request: sent, adapted } = adapt(request, lacksTools);
    const completion = await this.tries(model, key).run((control) => adapter.complete(model, sent, control));
    const { version } = completion;
    const usage = this.count(model, completion, completion.warnings);
    const answeredBy = version ? { model: modelString(model), version } : undefined;
    const { value, raw } = readReply(completion.reply, model, usage, adapted);
    return { value, raw, usage, origin, adapted, answeredBy };
  }

  async embed(model: Model, text: string, key: Key): Promise<Performed<number[]>> {
    const adapter = await this.adapterFor(model, key);
    const { vector, inputTokens, warnings } = await this.tries(model, key).run(async ({ signal }) => {
      const embedding = await adapter.embed?.(model, text, signal);
      if (embedding && isEmbedding(embedding)) return embedding;
      throw new ModelError(
        `${modelString(model)} gave no embedding: a list of numbers, with its usage. Give (embedder …) a model that embeds.`,
      );
    });
    const usage = this.count(model, { inputTokens, outputTokens: 0 }, warnings);
    return { value: toJson(vector) as number[], usage, origin: await this.origin(model, key) };
  }

  /** What stands behind a model's name: its digest, or else its host. `key` is the call that needs to know. */
  origin(model: Model, key: Key): Promise<string | undefined> {
    const origin = this.origins.get(model) ?? this.identify(model, key);
    this.origins.set(model, origin);
    return origin;
  }

  /** For a program or a server that a plan starts. With the keys, it could make calls that no limit sees. */
  environmentWithoutKeys(): Record<string, string | undefined> {
    const hidden = secretVariablesOf(this.settings.models);
    return Object.fromEntries(Object.entries(process.env).filter(([name]) => !hidden.includes(name)));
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
    return adapterOf(model);
  }

  private async identify(model: Model, key: Key): Promise<string | undefined> {
    if (!model.provider.server) return undefined;
    const { identify } = await adapterOf(model);
    try {
      const host = hostOf(model) + queryOf(model);
      // A key that is missing is found out here too.
      keyOf(model);
      if (!identify) return host;
      const askServer = (): Promise<Identity> =>
        this.tries(model, key).run(({ signal }) => identify(model, signal), false);
      const { digest, version, warning } = await this.knownModels.identify(model, askServer);
      this.settings.journal?.append({ digest, model: placeOfModel(model), type: 'model', version });
      if (warning) this.settings.journal?.append({ text: warning, type: 'warning' });
      return digest;
    } catch (error) {
      throw error instanceof ModelError ? stopFor(error, this.describe(error, key), true) : error;
    }
  }

  private count(model: Model, tokens: Tokens, warnings: string[] = []): Spent {
    for (const text of warnings) this.warn(text);
    const usage = spentOn(model, tokens);
    this.usage.noteSize(usage);
    return usage;
  }

  private tries(model: Model, key: Key): Tries {
    const { journal } = this.settings;
    const { sweep, retries, observers, onWait } = this.services;
    return new Tries(model, {
      interrupts: this.interrupts,
      isInSweep: sweep !== undefined,
      retries,
      onText: observers?.onText,
      describe: (error) => this.describe(error, key),
      noteWait(error, delayMs) {
        journal?.append({ delayMs, error, key: key.text, time: Date.now(), type: 'retry' });
        journal?.flush();
        onWait?.(error);
      },
      noteUnused: (tokens) => this.recordUnusedTry(model, key, tokens),
      admitAgain: () => this.admitRetry(key),
    });
  }

  private describe(error: ModelError, { agent }: Key): string {
    return redactApiKeys(`${agent}: ${error.message}`, this.settings.models);
  }

  private recordUnusedTry(model: Model, key: Key, tokens: Tokens): Promise<void> {
    const usage = this.count(model, tokens);
    this.unused.set(key.text, [...(this.unused.get(key.text) ?? []), usage]);
    return this.recorder.unusedTry(model, key, usage);
  }

  /** A try that was paid for, or other trials, may have used up a limit meanwhile. */
  private async admitRetry(key: Key): Promise<void> {
    this.usage.admitRetry(this.unused.get(key.text) ?? []);
    await this.services.sweep?.relay?.before('model');
    this.services.sweep?.budget?.admit();
  }
}

function isEmbedding({ vector, inputTokens }: Embedding): boolean {
  return Array.isArray(vector) && vector.length > 0 && vector.every(Number.isFinite) && isCount(inputTokens);
}
