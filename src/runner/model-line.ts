import { setTimeout } from 'node:timers/promises';
import { Stop } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { toJson } from '../base/json.js';
import { hostOf } from '../models/hosts.js';
import { withoutKeys } from '../models/keys.js';
import {
  costOf,
  isCount,
  isOnNetwork,
  type Model,
  ModelError,
  type ModelRequest,
  modelString,
  type Provider,
  placeOfModel,
  type Reply,
  type Tokens,
} from '../models/model.js';
import { loadProvider } from '../models/providers.js';
import type { Performed } from './effect.js';
import type { Interrupts } from './interrupts.js';
import type { Setup } from './setup.js';
import type { Spent, Tally } from './tally.js';

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;

/** One call's signal, which is made only if a provider asks for it. */
class CallController extends AbortController {
  constructor(readonly onText?: (text: string) => void) {
    super();
  }
}

/** A run's live line to its models. */
export class ModelLine {
  /** What this process paid for without a reply, by the key of the call. */
  readonly unused = new Map<string, Spent[]>();
  private readonly providers = new Map<Model, Provider>();
  private readonly origins = new Map<Model, Promise<string | undefined>>();
  private isOpen = false;

  constructor(
    private readonly setup: Setup,
    private readonly interrupts: Interrupts,
    private readonly tally: Tally,
  ) {}

  async complete(model: Model, request: ModelRequest, key: string): Promise<Performed<Reply>> {
    if (!this.isOpen) await this.open(request.agent);
    const provider = this.providers.get(model) as Provider;
    const { reply, inputTokens, outputTokens } = await this.persist(
      model,
      request.agent,
      (control) => provider.complete(model, request, control),
      key,
    );
    const read = this.setup.reading.reply(reply, outputTokens >= model.options.maxTokens);
    return this.paidFor(model, request.agent, read, inputTokens, outputTokens);
  }

  async embed(model: Model, text: string, agent: string): Promise<Performed<number[]>> {
    if (!this.isOpen) await this.open(agent);
    const { vector, inputTokens } = await this.persist(model, agent, async ({ signal }) => {
      const given = await (this.providers.get(model) as Provider).embed(model, text, signal);
      if (
        Array.isArray(given.vector) &&
        given.vector.length > 0 &&
        given.vector.every(Number.isFinite) &&
        isCount(given.inputTokens)
      )
        return given;
      throw new ModelError(
        `${modelString(model)} gave no embedding: a list of numbers, with its usage. Give (embedder …) a model that embeds.`,
      );
    });
    return this.paidFor(model, agent, toJson(vector) as number[], inputTokens, 0);
  }

  /** What stands behind a model's name: its digest, or else its host. */
  origin(model: Model, agent: string): Promise<string | undefined> {
    const origin = this.origins.get(model) ?? this.identify(model, agent);
    this.origins.set(model, origin);
    return origin;
  }

  private async paidFor<Value extends Json>(
    model: Model,
    agent: string,
    value: Value,
    inputTokens: number,
    outputTokens: number,
  ): Promise<Performed<Value>> {
    const usage = { costUsd: costOf(model, inputTokens, outputTokens), inputTokens, outputTokens };
    this.tally.countLive(usage);
    return { value, usage, origin: isOnNetwork(model) ? await this.origin(model, agent) : undefined };
  }

  /** Checks every model before the first call, so that none is found missing after the others were paid. */
  private async open(agent: string): Promise<void> {
    for (const model of this.setup.plan.models) await this.origin(model, agent);
    this.isOpen = true;
  }

  private async identify(model: Model, agent: string): Promise<string | undefined> {
    const provider = await loadProvider(model.provider);
    this.providers.set(model, provider);
    if (!isOnNetwork(model)) return undefined;
    return this.persist(model, agent, async ({ signal }) => {
      if (!provider.identify) return hostOf(model);
      const { digests, identities, journal } = this.setup;
      const { digest, version, warning } = identities?.get(model) ?? (await provider.identify(model, signal));
      const name = modelString(model);
      if ((digests?.get(placeOfModel(model)) ?? digest) !== digest) {
        throw new ModelError(
          `${name} is no longer the model that this began with. Restore that one, or start anew with "sim-agent fork".`,
        );
      }
      const event = { digest, model: placeOfModel(model), type: 'model', version } as const;
      if (!digests?.has(event.model)) this.setup.onIdentified?.(event);
      digests?.set(event.model, digest);
      identities?.set(model, { digest, version, warning });
      journal?.append(event);
      if (warning) journal?.append({ text: warning, type: 'warning' });
      return digest;
    });
  }

  /** Tries work within the model's time, and again as often as its `retries` allow. */
  private async persist<Value>(
    model: Model,
    agent: string,
    work: (control: CallController) => Promise<Value>,
    key?: string,
  ): Promise<Value> {
    const timeout = (): Error =>
      new ModelError(
        `${modelString(model)} timed out: no whole answer came within ${model.timeoutS} s. Raise the model's (timeout-s N).`,
        { passing: true },
      );
    for (let retry = 0; ; retry++) {
      const control = new CallController(this.setup.onText);
      try {
        return await this.interrupts.race(work(control), control, { ms: model.timeoutS * 1000, error: timeout });
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        const message = withoutKeys(`${agent}: ${error.message}`, this.setup.plan.models);
        const { passing, retryAfterMs, reason = 'model_error', tokens } = error.failure;
        if (tokens && key !== undefined) await this.paidInVain(model, key, tokens);
        const delayMs = retryAfterMs ?? Math.min(FIRST_BACKOFF_MS * 2 ** retry, LONGEST_BACKOFF_MS);
        const isWorthWaiting = (retryAfterMs ?? 0) <= model.timeoutS * 1000;
        if (!passing || retry >= model.retries || !isWorthWaiting)
          throw new Stop('failed', reason, message, error.cause);
        await this.pause(message, delayMs);
        if (tokens) await this.admitAgain(key ?? '');
      }
    }
  }

  private async paidInVain(model: Model, key: string, { inputTokens, outputTokens }: Tokens): Promise<void> {
    const { journal, ledger, meter, relay, trial } = this.setup;
    const usage = { costUsd: costOf(model, inputTokens, outputTokens), inputTokens, outputTokens };
    journal?.append({ key, trial, type: 'unused', usage });
    journal?.write();
    this.unused.set(key, [...(this.unused.get(key) ?? []), usage]);
    this.tally.countLive(usage, 0);
    meter?.count(usage.costUsd);
    if (usage.costUsd > 0) ledger?.add(modelString(model), usage.costUsd);
    await relay?.after({ usage });
  }

  /** A try that was paid for may have used up a limit, and then no other follows it. */
  private async admitAgain(key: string): Promise<void> {
    this.tally.admitRetry(this.unused.get(key) ?? []);
    await this.setup.relay?.before('model');
    this.setup.meter?.admit();
  }

  private async pause(error: string, delayMs: number): Promise<void> {
    this.setup.journal?.append({ delayMs, error, time: Date.now(), type: 'retry' });
    this.setup.journal?.flush();
    const control = new AbortController();
    await this.interrupts.race(setTimeout(delayMs, undefined, { signal: control.signal }), control);
  }
}
