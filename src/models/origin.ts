// An origin says what stood behind a model's name. Journals and caches hold it, in one of three forms:
// `DIGEST` proves which model it is, wherever that is served. `HOST#DIGEST` has a hash of what the host lists of the
// weights, which can tell two models apart but never prove them the same. `HOST` is all that is known of the rest.

import { addressOf } from './hosts/hosts.js';
import type { Identity } from './identity.js';
import { adapterOf, type Model, modelString } from './model.js';

/** The digest of a model whose server was asked, and tells nothing of its weights. */
export const UNTOLD = 'untold';
const ASK_TIMEOUT_MS = 10_000;

type OriginChange = 'moved' | 'replaced';

export function composeOrigin(model: Model, identity: Identity | undefined): string {
  if (identity?.isProof) return identity.digest;
  return (addressOf(model) ?? '') + (identity?.digest ? `#${identity.digest}` : '');
}

/** Asks a model's server outside any run, with no retry. Gives nothing if it cannot say now. */
export async function askIdentity(model: Model): Promise<Identity | undefined> {
  const { identify } = await adapterOf(model);
  return identify?.(model, AbortSignal.timeout(ASK_TIMEOUT_MS)).catch(() => undefined);
}

export function parseOrigin(origin: string): { host?: string; digest?: string } {
  if (!origin.includes('://')) return { digest: origin };
  const [host, digest] = origin.split('#');
  return { host, digest };
}

/** Whether an origin tells of the weights, and not only of the host. */
export function namesWeights(origin: string): boolean {
  const { digest } = parseOrigin(origin);
  return Boolean(digest) && digest !== UNTOLD;
}

/** What is known to differ between two origins, if anything is. */
export function findChange(earlier: string, current: string): OriginChange | undefined {
  if (earlier === current) return undefined;
  const [before, now] = [parseOrigin(earlier), parseOrigin(current)];
  const hasMoved = before.host !== undefined && now.host !== undefined && before.host !== now.host;
  if (!before.digest || !now.digest || before.digest === now.digest) return hasMoved ? 'moved' : undefined;
  // At its new address, a server may stand behind a proxy that lists no models.
  return hasMoved && [before.digest, now.digest].includes(UNTOLD) ? 'moved' : 'replaced';
}

/** Whether replies from both may stand in one result. `serverMoved` is the user's word that only the host differs. */
export function isSameModel(earlier: string, current: string, serverMoved: boolean): boolean {
  const change = findChange(earlier, current);
  return change === undefined || (change === 'moved' && serverMoved);
}

/** Names the change and its cures. `fork` is the command that starts anew. */
export function describeChange(model: Model, earlier: string, current: string, fork = 'sim-agent fork'): string {
  const [before, now] = [parseOrigin(earlier).host, parseOrigin(current).host];
  const anew = `or run "${fork}", which makes that model's calls again`;
  if (before === undefined || now === undefined || before === now)
    return `${modelString(model)} is no longer the model that this began with: its server has other weights under that name. Restore the old ones, ${anew}.`;
  const { hostVariable, packageVariables = [] } = model.provider.server ?? {};
  const variables = [hostVariable, ...packageVariables].join(' or ');
  const moved = `${variables} has changed: ${modelString(model)} was served at ${before}, and would now be at ${now}`;
  return findChange(earlier, current) === 'replaced'
    ? `${moved}, which lists other weights. Set it back, ${anew}.`
    : `${moved}. Set it back, ${anew}. If the same server has only moved, add --server-moved.`;
}

/** The part of an origin that the cache files a reply under. A host that tells nothing keeps its earlier entries. */
export function trimOrigin(origin: string): string {
  // A region serves the same models as any other.
  if (origin.startsWith('sdk://')) return origin.replace(/\?.*/, '');
  return origin.endsWith(`#${UNTOLD}`) ? origin.slice(0, -UNTOLD.length - 1) : origin;
}
