// The way of a request to a model's or an MCP server: straight or through a proxy, and never on to another host.

import type { Socket } from 'node:net';
import { Agent, buildConnector, type Dispatcher, Pool } from 'undici';
import { codeOf, messageOf } from '../../../base/errors.js';
import { type Failure, ModelError } from '../../model.js';
import { findProxy, getPort, type ProxyServer } from './proxy.js';

// Node's own fetch gives up after 300 s without headers. A call's only time limit is its `timeout-s`.
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };
const TUNNEL_TIMEOUT_MS = 30_000;
export const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const [SEE_OTHER, PROXY_WANTS_LOGIN] = [303, 407];
const UNREACHED: Failure = { retryable: true, turnedAway: 'unreachable' };

export type HttpResponse = Dispatcher.ResponseData;

export interface HttpRequest extends Partial<typeof PATIENT> {
  method: Dispatcher.HttpMethod;
  /** Their names are in lower case. */
  headers: Record<string, string>;
  body?: string;
  signal?: AbortSignal | null;
}

const directAgent = new Agent(PATIENT);
const proxyClients = new Map<string, ProxyClient>();

/** Sends a request, and waits as long as it takes. A fault of the proxy or of a redirect is a `ModelError`. */
export async function deliver(url: URL, request: HttpRequest, redirects = 0): Promise<HttpResponse> {
  const response = await sendOnce(url, request);
  const { statusCode, body } = response;
  const target = findRedirect(url, response);
  if (!target) return response;
  await body.dump();
  // The keys, the headers and the prompt are for the declared host alone. The query may hold a token, so it is not shown.
  if (!isSameServer(url, target))
    throw new ModelError(
      `${url.origin} redirects to ${target.protocol}//${target.host}, where nothing was sent. If you trust that address, give it in place of this one.`,
      { isFatal: true },
    );
  if (redirects === MOST_REDIRECTS)
    throw new ModelError(`${url.origin} redirects without end. Check the address.`, { isFatal: true });
  const next: HttpRequest = statusCode === SEE_OTHER ? { ...request, method: 'GET', body: undefined } : request;
  return deliver(target, next, redirects + 1);
}

export function findRedirect(from: URL, { statusCode, headers: { location } }: HttpResponse): URL | undefined {
  const isRedirect = REDIRECTS.includes(statusCode) && typeof location === 'string';
  return isRedirect && URL.canParse(location, from.href) ? new URL(location, from) : undefined;
}

/** A step from HTTP up to HTTPS, on the usual ports, stays with the server. */
function isSameServer(from: URL, to: URL): boolean {
  return to.origin === from.origin || (from.port === '' && to.origin === `https://${from.hostname}`);
}

export function sendOnce(url: URL, request: HttpRequest): Promise<HttpResponse> {
  const options = { ...request, origin: url.origin, path: url.pathname + url.search };
  const proxy = findProxy(url);
  if (!proxy) return directAgent.request(options);
  const key = JSON.stringify(proxy);
  const client = proxyClients.get(key) ?? new ProxyClient(proxy);
  proxyClients.set(key, client);
  return url.protocol === 'https:' ? client.tunnels.request(options) : client.forward(url, request);
}

/** Undici's `ProxyAgent` tunnels plain HTTP too, which most proxies refuse, and its errors do not name the proxy. */
class ProxyClient {
  readonly tunnels: Agent;
  private readonly pool: Pool;

  constructor(private readonly proxy: ProxyServer) {
    const connect = buildConnector({});
    const { host } = new URL(proxy.origin);
    this.pool = new Pool(proxy.origin, {
      ...PATIENT,
      // The certificate to check is the proxy's, whatever host a request names.
      connect: (options, done) =>
        connect({ ...options, host, servername: undefined }, (error, socket) =>
          error ? done(this.makeConnectionError(error), null) : done(null, socket as Socket),
        ),
    });
    this.tunnels = new Agent({
      ...PATIENT,
      connect: (options, done) =>
        void this.openTunnel(new URL(`https://${options.host}`))
          .then((httpSocket) => connect({ ...options, httpSocket }, done))
          .catch((error: Error) => done(error, null)),
    });
  }

  /** Plain HTTP is handed to the proxy, with the whole address as its path. */
  async forward(url: URL, request: HttpRequest): Promise<HttpResponse> {
    const response = await this.pool.request({
      ...request,
      path: url.origin + url.pathname + url.search,
      headers: { host: url.host, ...request.headers, ...this.proxy.headers },
    });
    if (response.statusCode !== PROXY_WANTS_LOGIN) return response;
    await response.body.dump();
    throw this.makeRefusalError(PROXY_WANTS_LOGIN, url);
  }

  private async openTunnel(url: URL): Promise<Socket> {
    const path = `${url.hostname}:${getPort(url)}`;
    const headers = { host: path, ...this.proxy.headers };
    const options = { origin: this.proxy.origin, path, headers, headersTimeout: TUNNEL_TIMEOUT_MS };
    const { statusCode, socket } = await this.pool.connect(options).catch((error: unknown) => {
      throw error instanceof ModelError ? error : this.makeConnectionError(error);
    });
    if (statusCode >= 200 && statusCode < 300) return socket as Socket;
    socket.on('error', () => {}).destroy();
    throw this.makeRefusalError(statusCode, url);
  }

  private makeConnectionError(error: unknown): ModelError {
    const { variable, origin } = this.proxy;
    return new ModelError(
      `The connection to the proxy ${origin} failed (${messageOf(error) || codeOf(error)}). Check ${variable}, or add the host to NO_PROXY.`,
      UNREACHED,
    );
  }

  private makeRefusalError(status: number, { host, hostname }: URL): ModelError {
    const { variable, origin } = this.proxy;
    const cure =
      status === PROXY_WANTS_LOGIN
        ? `Check the user and the password in ${variable}.`
        : `Check the host, or add ${hostname} to NO_PROXY.`;
    const mayPass = status >= 500 || status === 408 || status === 429;
    return new ModelError(
      `The proxy ${origin} answered ${status} for ${host}. ${cure}`,
      mayPass ? UNREACHED : { isFatal: true },
    );
  }
}
