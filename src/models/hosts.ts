import { isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import type { Server } from './model.js';
import { type Model, ModelError } from './model.js';

/** Reads a host as Ollama itself does: `name`, `:port`, `name:port`, an IPv6 address, or a URL with or without a path. */
export function parseHost(text: string, server: Server | undefined): URL | undefined {
  const host = text.trim().replace(/^["']+|["']+$/g, '');
  const hasScheme = host.includes('://');
  const address = isIPv6(host) ? `[${host}]` : host.replace(/^(?=:|$)/, '127.0.0.1');
  const href = hasScheme ? host : `http://${address}`;
  if (!URL.canParse(href)) return undefined;
  const url = new URL(href);
  if (server?.defaultPath && url.pathname === '/') url.pathname = server.defaultPath;
  if (server?.defaultPort && !hasScheme && !/^[^/]*:\d+(\/|$)/.test(address)) url.port = server.defaultPort;
  // These are addresses to listen on, and not every system can connect to them.
  if (url.hostname === '0.0.0.0') url.hostname = '127.0.0.1';
  if (url.hostname === '[::]') url.hostname = '[::1]';
  return ['http:', 'https:'].includes(url.protocol) ? url : undefined;
}

export function hasCredentials(url: URL): boolean {
  return url.username !== '' || url.password !== '' || url.search !== '';
}

/** Where a model is served, without a final slash. */
export function hostOf(model: Model): string {
  const server = model.provider.server as Server;
  const variable = server.hostVariable;
  const url = parseHost(model.host ?? (process.env[variable]?.trim() || server.defaultHost), server);
  // The value is not quoted here, since it may hold a password.
  if (!url) throw new ModelError(`${variable} is not an address. Set it to one like http://127.0.0.1:11434.`);
  if (hasCredentials(url))
    throw new ModelError(`${variable} has credentials in it, which could reach a journal. Remove them.`);
  return url.href.replace(/\/+$/, '');
}

/** Whether a model is served by another machine, as far as its address tells. */
export function isRemote(model: Model): boolean {
  try {
    const name = model.provider.server ? new URL(hostOf(model)).hostname : 'localhost';
    return !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(name) && name !== hostname().toLowerCase();
  } catch {
    // A bad address is reported when the model is called.
    return false;
  }
}
