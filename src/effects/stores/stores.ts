import { isReusable } from '../../journal/effect-kinds.js';
import type { OutcomeEvent } from '../../journal/events.js';
import { isWritten } from '../../journal/views/requests.js';
import { learnVersion } from '../../models/cost/prices.js';
import { addressOf } from '../../models/hosts/hosts.js';
import type { Model } from '../../models/model.js';
import { modelString } from '../../models/model.js';
import { parseOrigin, UNTOLD } from '../../models/origin.js';
import { readStoredReply } from '../../models/read-reply.js';
import { priceTokens } from '../calls/charges.js';
import type { Effect, EffectEnvironment } from '../effect.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';

/** The one way in which a run looks for other runs' outcomes, and offers them its own. */
export class Stores {
  constructor(
    private readonly stores: Store[],

    /** Those of the run, or of its whole sweep. */
    private readonly models: Model[],
  ) {}

  get isEmpty(): boolean {
    return this.stores.length === 0;
  }

  /** The outcome of the first store that has one. */
  async find(effect: Effect, requestHash: string, outside: EffectEnvironment): Promise<Performed | undefined> {
    const { model } = effect;
    const lookup: Lookup = {
      kind: effect.kind,
      requestHash,
      origin: async () => effect.origin?.(outside),
      host: () => model && addressOf(model),
      hasOneHost: () => !model || this.hasOneHost(model),
      serverMoved: outside.serverMoved === true,
      onOtherHost: (host) =>
        outside.models.warn(
          `Replies that ${modelString(model as Model)} gave at ${host} are not reused, since it now has another host. If the same server has only moved, add --server-moved.`,
        ),
    };
    for (const store of this.storesFor(effect)) {
      const found = await store.get(lookup);
      if (!found) continue;
      const origin = model && found.origin ? await adoptOrigin(model, found.origin, lookup, outside) : found.origin;
      return { ...this.asIfLive(found, effect), origin, reused: store.name };
    }
    return undefined;
  }

  /** Holds back other runs that make the same request, until the function that this gives is called. */
  async claim(effect: Effect, requestHash: string): Promise<(() => void) | undefined> {
    return this.storesFor(effect)
      .find((store) => store.claim)
      ?.claim?.(requestHash);
  }

  /** A cache can fail to write, so the stores after it, which are in memory, go first. */
  put(effect: Effect, outcome: OutcomeEvent): void {
    for (const store of this.storesFor(effect).toReversed()) store.put?.(outcome);
  }

  private hasOneHost(model: Model): boolean {
    const namesakes = this.models.filter((each) => modelString(each) === modelString(model));
    return namesakes.every((each) => addressOf(each) === addressOf(model));
  }

  /** A function that was handed to the library has no source by which another process could know it. */
  private storesFor(effect: Effect): Store[] {
    const { kind, model } = effect;
    if (isWritten(effect)) return [];
    return this.stores.filter(({ serves = isReusable, isLasting }) => serves(kind) && !(isLasting && model?.function));
  }

  /** A stored outcome counts at today's price, and a reply is read as if the server had just given it. */
  private asIfLive(stored: Performed, { kind, model }: Effect): Performed {
    const { value, usage, origin, durationMs, adapted, answeredBy } = stored;
    if (!model || !usage) return { value, origin, durationMs };
    if (answeredBy) learnVersion(model, answeredBy.version);
    return {
      ...(kind === 'model' ? readStoredReply(stored, model, usage) : { value }),
      usage: priceTokens(model, usage),
      origin,
      durationMs,
      adapted,
      answeredBy,
    };
  }
}

/** Holds a model to the origin of a reply that is reused, so that no later reply is another's. Gives that origin as it is now. */
async function adoptOrigin(
  model: Model,
  stored: string,
  lookup: Lookup,
  { models }: EffectEnvironment,
): Promise<string> {
  const current = (await lookup.origin().catch(() => undefined)) ?? lookup.host() ?? stored;
  const [before, now] = [parseOrigin(stored), parseOrigin(current)];
  const isUnconfirmed = before.digest !== undefined && now.digest === undefined;
  if (isUnconfirmed && before.digest !== UNTOLD)
    models.warn(
      `The server of ${modelString(model)} did not say which model has that name now, so it is taken for the one whose replies are reused.`,
    );
  const origin = !isUnconfirmed ? current : before.host === undefined ? stored : `${now.host}#${before.digest}`;
  models.holdTo(model, origin);
  return origin;
}
