import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import type { Json } from '../../base/json.js';
import { parseJson } from '../../base/json.js';
import { oneLine } from '../../base/text.js';
import { serveChat } from './chat-completions.js';
import { serveEmbeddings } from './embeddings.js';
import { Declined, type Dialect, describeError, Refusal } from './errors.js';
import { countMessageTokens, serveMessages } from './messages.js';
import type { Answer, ProgramRequest, Protocol } from './protocol.js';
import { Responses } from './responses/responses.js';

const MAX_REQUEST_MEGABYTES = 16;
const LOOPBACK = '127.0.0.1';

interface EndpointHandlers {
  /** `hungUp` aborts if the client stops waiting. */
  answer(request: ProgramRequest, hungUp: AbortSignal): Promise<Answer>;
  /** Is told of the hints of a request that go no further. */
  onDropped(hints: string[]): void;
  /** Is told of a request that was refused. One that is no call may be a probe, or not even the program's. */
  onRefusal(why: string, isCall: boolean): void;
  /** Is told of any other error, once the program has been sent it. */
  onFailure(error: unknown): void;
}

type Route = { path: string; dialect: Dialect; protocol: Protocol };

export interface Endpoint {
  /** Points OpenAI's and Anthropic's clients here. */
  environment(inherited: NodeJS.ProcessEnv): NodeJS.ProcessEnv;
  /** A request that is still waiting counts as hung up. */
  close(): void;
}

/** A server on this machine alone, with a key that lasts as long as it does. */
export async function openEndpoint(handlers: EndpointHandlers): Promise<Endpoint> {
  const key = `sk-${randomBytes(24).toString('hex')}`;
  const routes = makeRoutes();
  const waiting = new Set<AbortController>();
  const server = createServer((request, response) => {
    const hangUp = new AbortController();
    waiting.add(hangUp);
    response.on('close', () => response.writableEnded || hangUp.abort());
    void serve(request, response, key, routes, handlers, hangUp.signal).finally(() => waiting.delete(hangUp));
  });
  // A client that reuses a connection just as it is closed would send its request twice.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, LOOPBACK), 'listening');
  const url = `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  return {
    environment({ ANTHROPIC_AUTH_TOKEN: _, ...inherited }) {
      const exempt = inherited.no_proxy || inherited.NO_PROXY;
      // A star means every host only when it stands alone.
      const unproxied = exempt === '*' ? exempt : [exempt, LOOPBACK].filter(Boolean).join();
      return {
        ...inherited,
        OPENAI_BASE_URL: `${url}/v1`,
        OPENAI_API_BASE: `${url}/v1`,
        OPENAI_API_KEY: key,
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: key,
        NO_PROXY: unproxied,
        no_proxy: unproxied,
      };
    },
    close() {
      server.close().closeAllConnections();
      for (const hangUp of waiting) hangUp.abort();
    },
  };
}

function makeRoutes(): Route[] {
  const responses = new Responses();
  return [
    { path: '/chat/completions', dialect: 'chat', protocol: serveChat },
    { path: '/responses', dialect: 'responses', protocol: responses.serve.bind(responses) },
    { path: '/responses/input_tokens', dialect: 'responses', protocol: responses.countTokens.bind(responses) },
    { path: '/embeddings', dialect: 'embeddings', protocol: serveEmbeddings },
    { path: '/messages', dialect: 'anthropic', protocol: serveMessages },
    { path: '/messages/count_tokens', dialect: 'anthropic', protocol: countMessageTokens },
  ];
}

async function serve(
  request: IncomingMessage,
  response: ServerResponse,
  key: string,
  routes: Route[],
  handlers: EndpointHandlers,
  hungUp: AbortSignal,
): Promise<void> {
  const given = [request.headers.authorization?.replace(/^Bearer /i, ''), request.headers['x-api-key']];
  // Hashes are compared, so that the time it takes says nothing of the key.
  const hasKey = given.some((each) => sha256(String(each)) === sha256(key));
  const [path = ''] = (request.url ?? '').split('?');
  const route = routes.find((each) => path.endsWith(each.path));
  const dropped = new Set<string>();
  try {
    if (!hasKey)
      throw new Refusal('This endpoint wants the key in OPENAI_API_KEY or ANTHROPIC_API_KEY.', 401, 'invalid_api_key');
    // A client that tries a WebSocket first takes this status as the sign to use HTTP.
    if (request.headers.upgrade?.toLowerCase() === 'websocket') return void response.writeHead(426).end();
    if (!route || request.method !== 'POST')
      throw new Refusal(
        `${request.method} ${oneLine(path, 80)} cannot be honoured. POST to one of ${routes.map((each) => `/v1${each.path}`).join(', ')}.`,
      );
    const sent = await route.protocol(await bodyOf(request), {
      ask: (asked) => handlers.answer(asked, hungUp),
      drop: (hint) => dropped.add(hint),
    });
    if (dropped.size > 0) handlers.onDropped([...dropped].sort());
    const isStream = typeof sent === 'string';
    response.writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' });
    response.end(isStream ? sent : JSON.stringify(sent));
  } catch (error) {
    sendError(response, error, route?.dialect ?? 'chat');
    if (error instanceof Refusal)
      handlers.onRefusal(error.message, hasKey && request.method === 'POST' && !hungUp.aborted && !request.errored);
    else if (!(error instanceof Declined)) setImmediate(handlers.onFailure, error);
  }
}

function bodyOf(request: IncomingMessage): Promise<Json> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    request.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes <= MAX_REQUEST_MEGABYTES * MEGABYTE) chunks.push(chunk);
      else reject(new Refusal(`it is larger than the limit of ${MAX_REQUEST_MEGABYTES} MB.`, 413));
    });
    request.on('error', () => reject(new Refusal('it was cut off.')));
    request.on('end', () => {
      try {
        resolve(parseJson(Buffer.concat(chunks).toString()));
      } catch (error) {
        reject(new Refusal(`it is not valid JSON (${oneLine(messageOf(error), 120)}).`));
      }
    });
  });
}

/** The header keeps the official clients from trying again. */
function sendError(response: ServerResponse, thrown: unknown, dialect: Dialect): void {
  const { status, error } = describeError(thrown, dialect);
  response.writeHead(status, { 'content-type': 'application/json', 'x-should-retry': 'false' });
  response.end(JSON.stringify(dialect === 'anthropic' ? { type: 'error', error } : { error }));
}
