import { hostTextOf, isRemote, parseHost, urlOf } from './hosts.js';
import { keyVariableOf, takesKey } from './keys.js';
import type { Model } from './model.js';
import { modelString } from './model.js';
import { hasListPrice } from './prices.js';

const PRIVATE_NAME = /^[^.]*$|^[\d.]+$|\.(local|lan|home|internal|home\.arpa)$/;

/** What a user should know before a model on another machine is called. */
export function hostWarnings(model: Model): string[] {
  if (!isRemote(model)) return [];
  const name = modelString(model);
  const warnings = keyWarnings(model);
  if (!model.price && !hasListPrice(model))
    warnings.push(
      `${name} is not on this machine and has no price, so max_cost_usd cannot protect you. Declare it with (price IN OUT), or with (price 0 0) if it is free.`,
    );
  return warnings;
}

function keyWarnings(model: Model): string[] {
  const { server } = model.provider;
  const [url, variable] = [urlOf(model), keyVariableOf(model)];
  const sendsKey = Boolean(process.env[variable]?.trim()) && takesKey(model);
  if (!url || !server || !(sendsKey || model.headers)) return [];
  const usual = [process.env[server.hostVariable], server.defaultHost].map(
    (host) => host && parseHost(host, server)?.host,
  );
  const warnings: string[] = [];
  if (sendsKey && !model.apiKeyEnv && server.defaultHost && !usual.includes(url.host))
    warnings.push(
      `${variable} will be sent to ${url.host}, which only this plan names. If you mean that, add (api-key-env ${variable}). Otherwise name that host's own key there.`,
    );
  if (!hostTextOf(model)?.includes('://') && !PRIVATE_NAME.test(url.hostname))
    warnings.push(
      `A host with no scheme is reached by plain HTTP, so the key for ${url.host} could be read on the way. Write https:// before it.`,
    );
  return warnings;
}
