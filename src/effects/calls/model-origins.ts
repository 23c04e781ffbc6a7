import { setTimeout } from 'node:timers/promises';
import type { JournalWriter } from '../../journal/writer.js';
import { hostOf } from '../../models/hosts/hosts.js';
import { keyOf } from '../../models/hosts/keys.js';
import type { Identity } from '../../models/identity.js';
import type { Adapter, Model, Tokens } from '../../models/model.js';
import { adapterOf, ModelError, modelString, placeOfModel } from '../../models/model.js';
import { composeOrigin, describeChange, parseOrigin, UNTOLD } from '../../models/origin.js';
import type { RunServices } from '../services.js';
import { KnownModels } from './known-models.js';
import type { Tries } from './tries.js';

/** A reply has been paid for by now, so a server that fails to list its models is asked again after these waits. */
const WAITS_MS = [0, 100, 500, 2000];

/** Finds out what stands behind the names of one run's models, and keeps it the same. It throws `ModelError`. */
export class ModelOrigins {
  private readonly known: KnownModels;
  private readonly journalled = new Map<Model, string>();

  constructor(
    private readonly services: RunServices,
    private readonly journal: JournalWriter | undefined,
  ) {
    this.known = services.knownModels ?? new KnownModels();
  }

  lacksTools(model: Model): boolean {
    return this.known.identityOf(model)?.lacksTools === true;
  }

  lacksImages(model: Model): boolean {
    return this.known.identityOf(model)?.lacksImages === true;
  }

  hasOwnWeights(model: Model): boolean {
    return this.known.identityOf(model)?.hasOwnWeights === true;
  }

  find(model: Model): string | undefined {
    return model.provider.server && this.known.findOrigin(model);
  }

  /** Checks, before its first call, that a model can be called and is the one that has answered so far. */
  async identify(model: Model, tries: Tries): Promise<void> {
    if (!model.provider.server) return;
    const { identify } = await adapterOf(model);
    // A bad address or a missing key is found out here too.
    hostOf(model);
    keyOf(model);
    const identity = await this.known.identify(model, async () =>
      identify ? tries.run(({ signal }) => identify(model, signal), false) : undefined,
    );
    this.known.check(model, this.known.findOrigin(model), this.services.serverMoved);
    if (identity?.warning) this.journal?.append({ text: identity.warning, type: 'warning' });
  }

  /** Holds a model to the origin of a reply that is used, whether that is live or reused. */
  hold(model: Model, origin: string): void {
    if (this.journalled.get(model) === origin) return;
    const held = this.known.hold(model, origin, this.services.serverMoved);
    this.journalled.set(model, origin);
    // A sweep's own journal has the host for all of its trials.
    if (this.services.sweep && parseOrigin(held).host) return;
    const version = this.known.identityOf(model)?.version ?? '';
    this.journal?.append({ digest: held, model: placeOfModel(model), type: 'model', version });
  }

  /**
   * Gives the origin of an answer that has just come. No answer says which weights made it, so the server is asked
   * again, and the answer is dropped unless they are still the same. `tokens` are what it cost.
   */
  async confirm(adapter: Adapter, model: Model, signal: AbortSignal, tokens?: Tokens): Promise<string | undefined> {
    if (!model.provider.server) return undefined;
    try {
      const before = this.known.findOrigin(model);
      const { digest = UNTOLD } = parseOrigin(before);
      const wasIdentified = this.known.identityOf(model) !== undefined;
      if (digest !== UNTOLD) {
        const identity = await askAgain(adapter, model, signal);
        const now = composeOrigin(model, identity);
        if (now !== before) throw new ModelError(describeChange(model, before, now), { isFatal: true });
        await this.known.identify(model, async () => identity);
      } else if (!wasIdentified && this.known.mustBeListed(model))
        // A fork may run a new row before any that it reuses.
        await this.known.identify(model, () => askAgain(adapter, model, signal));
      else if (!wasIdentified)
        // A server that answers calls, but still gives no list, is not asked again.
        await this.known.identify(model, async () => (await adapter.identify?.(model, signal)) ?? NO_IDENTITY);
      signal.throwIfAborted();
      const origin = this.known.findOrigin(model);
      this.hold(model, origin);
      return origin;
    } catch (error) {
      throw error instanceof ModelError ? new ModelError(error.message, { ...error.failure, tokens }) : error;
    }
  }
}

const NO_IDENTITY: Identity = { digest: '', version: '' };

async function askAgain(adapter: Adapter, model: Model, signal: AbortSignal): Promise<Identity> {
  for (const waitMs of WAITS_MS) {
    if (waitMs > 0) await setTimeout(waitMs, undefined, { signal });
    const identity = await (adapter.identifyAgain ?? adapter.identify)?.(model, signal);
    if (identity) return identity;
  }
  throw new ModelError(
    `${hostOf(model)} answered, but then did not list its models, so the reply may not be from ${modelString(model)} as it was. Check that the server still runs.`,
    { retryable: true },
  );
}
