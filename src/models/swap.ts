import { hasListPrice } from './cost/prices.js';
import { isThisMachine, parseHost } from './hosts/hosts.js';
import { type Model, modelString, placeOfModel } from './model.js';
import { defined, optionsFor } from './read-options.js';

/** What the options of a replacement say of its host. */
type HostChoice = { host: string | undefined; keepsHost: boolean | undefined };

/** For each model that a branch names: what each of a plan's models becomes. */
export type ModelSwaps = Map<string, Map<Model, Model>>;

export function findSwapped(swaps: ModelSwaps, name: string, called: Model): Model | undefined {
  const swapped = swaps.get(name) ?? new Map<Model, Model>();
  if (swapped.has(called)) return swapped.get(called);
  // A pick and a program's request call a copy of their model, with options of their own.
  const [, model] = [...swapped].find(([original]) => placeOfModel(original) === placeOfModel(called)) ?? [];
  return model && { ...model, options: optionsFor(model.provider, called) };
}

/** Swaps the string, and keeps the declared options that still apply. A price and a rate belong to one model at one host. */
export function swapModel(original: Model, replacement: Model, choice: HostChoice): Model {
  const { provider } = replacement;
  const { host, apiKeyEnv, headers, acceptedFinishes, fallback, timeoutS, retries, patienceS, price, rate } = original;
  const isSameServer = original.provider === provider && staysOnServer(original, replacement, choice);
  return {
    ...(original.provider === provider && { acceptedFinishes }),
    ...(isSameServer && { host, apiKeyEnv, headers }),
    ...(isSameServer && modelString(original) === modelString(replacement) && { price, rate }),
    // A model that an outer plan lends has options of its own.
    ...defined(replacement),
    // A function that is handed to the library stands in for the model, and has no other way to a price.
    ...(typeof replacement.function === 'function' && { price }),
    ...(!provider.isFake && { fallback }),
    options: optionsFor(provider, original),
    declaresMaxTokens: original.declaresMaxTokens,
    timeoutS,
    retries,
    patienceS,
  };
}

/** Whoever names a model expects it where its string says, and a plan may be a stranger's. */
function staysOnServer({ host }: Model, replacement: Model, choice: HostChoice): boolean {
  const given = choice.host ?? replacement.host;
  if (given !== undefined) return given === host;
  if (host === undefined) return true;
  if (choice.keepsHost !== undefined) return choice.keepsHost;
  // A plan for a server on this machine stays here, unless the user has a host set or names a model that is sold.
  const { server, isHosted } = replacement.provider;
  return (
    isThisMachine(parseHost(host, server)?.hostname ?? '') &&
    !process.env[server?.hostVariable ?? '']?.trim() &&
    !isHosted?.(replacement.name) &&
    !hasListPrice(replacement)
  );
}
