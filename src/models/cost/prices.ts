import { createRequire } from 'node:module';
import type * as genaiPrices from '@pydantic/genai-prices';
import { type JsonObject, roundFloatNoise } from '../../base/json.js';
import { addressOf, findServerName, isRemote, urlOf } from '../hosts/hosts.js';
import { isPaidService } from '../hosts/key-hosts.js';
import { type Model, modelString, type Tokens } from '../model.js';
import { findServedModel } from '../sdk-objects.js';
import { findClosedModel, findHostingService, findRoute, type Listing } from './hosted-models.js';

export type Cost = { costUsd: number; listPrice?: JsonObject };

/** Fewer than most tokenisers give, so that an estimate is too high rather than too low. */
export const BYTES_PER_TOKEN = 3;

const NO_TOKENS = { input_tokens: 0, output_tokens: 0 };

/** By a model's string and its host. Null is for one that has no list price. */
const listings = new Map<string, Listing | null>();

/** At the declared price, or else what the service says that it charged, or else at the list price, or else nothing. */
export function costOf(model: Model, tokens: Tokens): Cost {
  const { price } = model;
  if (price)
    return { costUsd: roundFloatNoise((tokens.inputTokens * price.input + tokens.outputTokens * price.output) / 1e6) };
  if (tokens.billedUsd !== undefined) return { costUsd: roundFloatNoise(tokens.billedUsd) };
  const listing = findListing(model);
  const tier = tokens.serviceTier ?? model.options.body?.service_tier;
  const found = listing && lookUp(listing, asListedUsage(tokens), typeof tier === 'string' ? tier : undefined);
  if (!found) return { costUsd: 0 };
  return { costUsd: roundFloatNoise(found.total_price), listPrice: JSON.parse(JSON.stringify(found.model_price)) };
}

export function hasListPrice(model: Model): boolean {
  return !model.price && findListing(model) !== undefined;
}

/** A gateway or a deployment may have a name of its own for a hosted model, and tell the real one with its reply. */
export function learnVersion(given: Model, version: string): void {
  const model = findServedModel(given);
  if (!model || model.price || findListing(model)) return;
  const listing = findClosedModel(version);
  if (listing && lookUp(listing, NO_TOKENS)) listings.set(describePlace(model), listing);
}

/** Whether its service says with each reply what it charged. */
export function tellsItsCost(given: Model): boolean {
  const model = findServedModel(given);
  return model !== undefined && !model.price && /^https:\/\/(api\.)?openrouter\.ai\//.test(addressOf(model) ?? '');
}

/** What to tell a user whose model may cost money, and would count as free. */
export function findPriceWarning(given: Model): string | undefined {
  const model = findUnpricedModel(given);
  if (!model || !mayCost(model)) return undefined;
  const why = isRemote(model) ? 'is not on this machine' : "is a hosted service's model,";
  return `${modelString(model)} ${why} and has no price, so max_cost_usd cannot protect you. Declare it with (price IN OUT), or with (price 0 0) if it is free.`;
}

/** Why a model may not be called: it is sure to cost money, and no cap could count it. */
export function findPriceRefusal(given: Model): string | undefined {
  const model = findUnpricedModel(given);
  if (!model || !isRemote(model) || model.provider.servesOwnWeights) return undefined;
  const url = urlOf(model);
  if (!isPaidService(url, model.provider.priceId) && !findClosedModel(findServerName(model))) return undefined;
  const cure = given.function
    ? 'export it from a module, and declare that as "function:FILE" with (price IN OUT)'
    : 'give it (price IN OUT), or --model-option price=IN,OUT after --model';
  return `${modelString(model)} is at a paid service and is not in the list of prices, so max_cost_usd could not stop it. Check its name, or ${cure}. Those are dollars per million tokens, and 0 if it is free.`;
}

/** Whether its calls are known to count against a cap. */
export function isPriced(model: Model): boolean {
  const { price } = model;
  return price ? price.input + price.output > 0 : hasListPrice(model) || tellsItsCost(model);
}

export function isUnpriced(model: Model): boolean {
  return findUnpricedModel(model) !== undefined;
}

/** Whether it has no price, and its server may be a gateway, whose first reply would tell one. */
export function mayBeAlias(model: Model): boolean {
  return !model.provider.servesOwnWeights && isUnpriced(model);
}

function findUnpricedModel(given: Model): Model | undefined {
  const model = findServedModel(given);
  return model && !model.price && !tellsItsCost(model) && !hasListPrice(model) ? model : undefined;
}

function mayCost(model: Model): boolean {
  return isRemote(model) || listByName(model).length > 0;
}

/** The host's own prices come first, since it is the one that bills. */
function findListing(given: Model): Listing | undefined {
  const model = findServedModel(given);
  if (!model) return undefined;
  const place = describePlace(model);
  if (!listings.has(place)) {
    const candidates = [...(isRemote(model) ? listByHost(model) : []), ...listByName(model)];
    listings.set(place, candidates.find((listing) => lookUp(listing, NO_TOKENS)) ?? null);
  }
  return listings.get(place) ?? undefined;
}

export function describePlace(model: Model): string {
  return `${modelString(model)} ${addressOf(model)}`;
}

function listByHost(model: Model): Listing[] {
  const { findProvider } = loadList();
  const { priceId: providerId } = model.provider;
  // The list knows only the older of Together's two hosts.
  const address = addressOf(model)?.replace('//api.together.ai/', '//api.together.xyz/') ?? '';
  const provider = findProvider({ providerApiUrl: address }) ?? (providerId && findProvider({ providerId }));
  // Many serve OpenAI's API, and the open weights in its list are not at its prices there.
  const isLookalike = provider && provider.id === 'openai' && !/^https:\/\/api\.openai\./.test(address);
  return provider && !isLookalike ? [{ service: provider.id, name: findServerName(model) }] : [];
}

/** Those who are paid wherever the model is reached. */
function listByName(model: Model): Listing[] {
  if (model.provider.servesOwnWeights) return [];
  const name = findServerName(model);
  const service = findHostingService(model.provider.priceId ?? '');
  return [service === undefined ? findRoute(name) : { service, name }, findClosedModel(name)].flatMap(
    (each) => each ?? [],
  );
}

function lookUp(
  { service, name }: Listing,
  usage: genaiPrices.Usage,
  tier?: string,
): genaiPrices.PriceCalculationResult {
  const priceContext = tier === undefined ? undefined : { service_tier: tier };
  return loadList().calcPrice(usage, name, { providerId: service, priceContext });
}

/** The list refuses parts that come to more than their whole, and a server may report such. */
function asListedUsage(tokens: Tokens): genaiPrices.Usage {
  const { inputTokens, outputTokens } = tokens;
  const read = Math.min(tokens.cachedTokens ?? 0, inputTokens);
  const written = Math.min(tokens.cacheWriteTokens ?? 0, inputTokens - read);
  return {
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    cache_read_tokens: read,
    cache_write_tokens: written,
    cache_write_1h_tokens: Math.min(tokens.hourCacheWriteTokens ?? 0, written),
    output_reasoning_tokens: Math.min(tokens.reasoningTokens ?? 0, outputTokens),
  };
}

let list: typeof genaiPrices | undefined;

/** It is large, and a plan of local models never needs it. */
function loadList(): typeof genaiPrices {
  list ??= createRequire(import.meta.url)('@pydantic/genai-prices') as typeof genaiPrices;
  return list;
}
