import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import type { Server } from '../model.js';
import { type Model, ModelError } from '../model.js';

const SECRET_NAME = /key|token|secret|sig|pass|auth|code|cred/i;

/** Each call asks for its host several times. */
const parsed = new Map<string, URL>();
const hosts = new WeakMap<URL, string>();

/** Reads a host as Ollama itself does: `name`, `:port`, `name:port`, an IPv6 address, or a URL with or without a path. */
export function parseHost(text: string, server: Server | undefined): URL | undefined {
  const host = text.trim().replace(/^["']+|["']+$/g, '');
  const hasScheme = host.includes('://');
  const address = isIPv6(host) ? `[${host}]` : host.replace(/^(?=:|$)/, '127.0.0.1');
  const href = hasScheme ? host : `http://${address}`;
  if (!URL.canParse(href)) return undefined;
  const url = new URL(href);
  if (server?.defaultPath && url.pathname === '/') url.pathname = server.defaultPath;
  if (server?.defaultPort && !hasScheme && !/^[^/]*:\d+([/?]|$)/.test(address)) url.port = server.defaultPort;
  // These are addresses to listen on, and not every system can connect to them.
  if (url.hostname === '0.0.0.0') url.hostname = '127.0.0.1';
  if (url.hostname === '[::]') url.hostname = '[::1]';
  return ['http:', 'https:'].includes(url.protocol) ? url : undefined;
}

export function hasCredentials(url: URL): boolean {
  return (
    url.username !== '' || url.password !== '' || [...url.searchParams.keys()].some((name) => SECRET_NAME.test(name))
  );
}

/** The host as the plan, the environment or the provider gives it. */
function hostTextOf({ host, provider: { server } }: Model): string | undefined {
  return host ?? (server && (process.env[server.hostVariable]?.trim() || server.defaultHost));
}

export function urlOf(model: Model): URL | undefined {
  const server = model.provider.server as Server;
  const text = hostTextOf(model);
  if (text === undefined) return undefined;
  const key = `${server.hostVariable} ${text}`;
  const known = parsed.get(key);
  if (known) return known;
  const url = parseHost(text, server);
  // The value is not quoted here, since it may hold a password.
  if (!url)
    throw new ModelError(`${server.hostVariable} is not an address. Set it to one like http://127.0.0.1:11434.`);
  if (hasCredentials(url))
    throw new ModelError(`${server.hostVariable} has credentials in it, which could reach a journal. Remove them.`);
  parsed.set(key, url);
  hosts.set(url, (url.origin + url.pathname).replace(/\/+$/, ''));
  return url;
}

/** Where a model is served, without a query or a final slash. A host that only its package knows goes by that. */
export function hostOf(model: Model): string {
  const url = urlOf(model);
  return (url && hosts.get(url)) ?? `sdk://${model.provider.priceId}`;
}

export function queryOf(model: Model): string {
  return urlOf(model)?.search ?? '';
}

function isLoopback(name: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(name);
}

export function isThisMachine(name: string): boolean {
  return isLoopback(name) || ['0.0.0.0', '[::]', hostname().toLowerCase()].includes(name);
}

/** Whether a model is served by another machine, as far as its name and its address tell. */
export function isRemote(model: Model): boolean {
  if (!model.provider.server) return false;
  try {
    const name = findHostname(model);
    return model.provider.isHosted?.(model.name) || !isThisMachine(name);
  } catch {
    // A bad address is reported when the model is called.
    return false;
  }
}

/** The host with its query, if the model has a server and its address is sound. */
export function addressOf(model: Model): string | undefined {
  try {
    return model.provider.server && hostOf(model) + (urlOf(model) ? queryOf(model) : describePackageHost(model));
  } catch {
    // A bad address is reported when the model is called.
    return undefined;
  }
}

/** What the environment adds to a host that only its package knows. A region goes in the query, which no cache heeds. */
function describePackageHost({ provider }: Model): string {
  const given = (provider.server?.packageVariables ?? []).flatMap((name) => process.env[name]?.trim() || []);
  const start = provider.priceId === 'azure' ? '/' : '?';
  return given.length > 0 ? start + given.map(encodeURIComponent).join('&') : '';
}

export function findHostname(model: Model): string {
  return (urlOf(model) ?? new URL(hostOf(model))).hostname;
}

/** The name by which its server knows a model. */
export function findServerName({ provider, name }: Model): string {
  return provider.serverNameOf?.(name) ?? name;
}
