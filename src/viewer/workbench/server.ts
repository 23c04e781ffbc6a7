import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { codeOf, messageOf, SimAgentError } from '../../base/errors.js';
import { TextCollector } from '../../base/files.js';
import { jsonOrText } from '../../base/json.js';
import { renderPage } from '../html.js';
import type { Answers } from '../page-data.js';
import { Workbench } from './answers.js';
import { Guard } from './guard.js';
import { NoSuchRecord } from './shelf.js';

const MAX_BODY_MEGABYTES = 1;

const HEADERS = {
  'cache-control': 'no-store',
  'content-security-policy': "frame-ancestors 'none'",
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};

type Reply = { status?: number; type?: string; body?: string | Uint8Array; version?: string };

/** Serves the records below the working folder on loopback, and gives the address, which has the token. */
export async function serveWorkbench(journalDir: string, port: number): Promise<string> {
  const [guard, workbench, page] = [new Guard(), new Workbench(journalDir), renderPage(null)];

  async function reply(request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
    const url = new URL(`http://localhost/${request.url?.slice(1)}`);
    const objection = guard.findObjection(request, url);
    if (objection) return { status: 403, body: objection };
    const [name, address] = [url.pathname.slice(1), url.searchParams];
    if (request.method === 'POST' && name === 'label') {
      const body = new TextCollector('The label', MAX_BODY_MEGABYTES);
      for await (const chunk of request) body.add(chunk);
      workbench.labels.save(jsonOrText(body.text()));
      return { status: 204 };
    }
    if (request.method !== 'GET') return { status: 405, body: 'The workbench only reads, and takes labels.' };
    if (name === '') return { type: 'text/html; charset=utf-8', body: page };
    if (name === 'image') {
      const { mediaType, bytes } = await workbench.readImage(address);
      return { type: mediaType, body: bytes };
    }
    if (!Object.hasOwn(workbench.answers, name))
      return { status: 404, body: 'The workbench serves nothing but records.' };
    const { value, version } = await workbench.answers[name as keyof Answers](address, signal);
    if (version !== undefined && version === address.get('seen')) return { status: 204 };
    return { type: 'application/json', body: JSON.stringify(value), version };
  }

  const server = createServer(async (request, response) => {
    const closed = new AbortController();
    response.on('close', () => closed.abort());
    send(response, await reply(request, closed.signal).catch(describeError));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'another program has it' : messageOf(error);
    throw new SimAgentError(
      `The workbench cannot use the port ${port}: ${cause}. Choose another, or leave out --port.`,
    );
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${guard.token}`;
}

function describeError(error: unknown): Reply {
  if (error instanceof SimAgentError) return { status: error instanceof NoSuchRecord ? 404 : 422, body: error.message };
  return { status: 500, body: `This could not be read: ${messageOf(error)}.` };
}

function send(
  response: ServerResponse,
  { status = 200, type = 'text/plain; charset=utf-8', body, version }: Reply,
): void {
  response.writeHead(status, { ...HEADERS, 'content-type': type, ...(version && { version }) }).end(body);
}
