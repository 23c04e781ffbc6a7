import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import { VERSION } from '../../base/package.js';
import { deliver, type HttpRequest } from '../../models/providers/http/delivery.js';
import { headersIn } from '../../models/providers/http/http.js';

const BODILESS_STATUSES = [204, 205, 304];

/** MCP over streamable HTTP, with the same proxies and redirects as a model's server. */
export function makeHttpTransport(url: string, headers: [string, string][]): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: fetchFromServer });
}

const fetchFromServer: FetchLike = async (url, init = {}) => {
  const response = await deliver(new URL(url), {
    method: init.method as HttpRequest['method'],
    headers: {
      // `deliver` does not unpack a compressed body.
      'accept-encoding': 'identity',
      'user-agent': `sim-agent/${VERSION}`,
      ...Object.fromEntries(new Headers(init.headers)),
    },
    body: init.body as string | undefined,
    signal: init.signal,
  });
  const { statusCode: status, body } = response;
  // The SDK leaves some bodies unread, and the connection may break under one.
  body.on('error', () => {});
  return new Response(BODILESS_STATUSES.includes(status) ? null : body, { status, headers: headersIn(response) });
};
