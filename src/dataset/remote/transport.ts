// The way of a download: through the user's proxy, on to wherever the server redirects, and again after a passing fault.

import { setTimeout as sleep } from 'node:timers/promises';
import { SimAgentError } from '../../base/errors.js';
import { isThisMachine } from '../../models/hosts/hosts.js';
import { type Failure, ModelError } from '../../models/model.js';
import { findRedirect, MOST_REDIRECTS, sendOnce } from '../../models/providers/http/delivery.js';
import { headersIn, retryFailure, rootCause } from '../../models/providers/http/http.js';

const TRIES = 4;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
const SILENCE_MS = 60_000;

/** A status that is not 2xx. */
class StatusError extends Error {
  readonly failure: Failure;

  constructor(
    readonly status: number,
    headers: Headers,
    origin: string,
  ) {
    super(`${origin} answered ${status}`);
    this.failure = retryFailure(status, headers);
  }
}

/** A `fetch` for GET requests, which rejects unless the status is good. */
export async function fetchFile(address: string | URL | Request, init?: RequestInit): Promise<Response> {
  let url = new URL(String(address));
  const headers: Record<string, string> = {
    'accept-encoding': 'identity',
    'user-agent': 'sim-agent',
    ...Object.fromEntries(new Headers(init?.headers)),
  };
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const patience = { headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS };
    const response = await sendOnce(url, { method: 'GET', headers, signal: init?.signal, ...patience });
    const { statusCode: status, body } = response;
    // Whoever reads the body hears of its error. One that is left unread must not bring the process down.
    body.on('error', () => {});
    if (status === 200 || status === 206) return new Response(body, { status, headers: headersIn(response) });
    await body.dump();
    const target = findRedirect(url, response);
    if (!target) throw new StatusError(status, headersIn(response), url.origin);
    checkRedirect(url, target);
    if (target.origin !== url.origin) delete headers.authorization;
    url = target;
  }
  throw new SimAgentError(`${url.origin} redirects without end. Check the address.`);
}

function checkRedirect(from: URL, to: URL): void {
  const isPlainer = to.protocol !== 'https:' && to.protocol !== from.protocol;
  if (isPlainer || (isThisMachine(to.hostname) && !isThisMachine(from.hostname)))
    throw new SimAgentError(
      `${from.origin} redirects to ${to.protocol}//${to.host}, where nothing was asked. If you trust that address, give it in place of this one.`,
    );
}

/** Tries a download, and again after a fault that may pass. `name` is what a message calls it. */
export async function withRetries<Value>(
  name: string,
  attempt: () => Promise<Value>,
  signal?: AbortSignal,
): Promise<Value> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (signal?.aborted) throw new SimAgentError(`The download of ${name} was interrupted. Run the command again.`);
      if (error instanceof SimAgentError) throw error;
      const failure = error instanceof StatusError || error instanceof ModelError ? error.failure : undefined;
      const mayPass = failure === undefined || failure.retryable;
      if (!mayPass || tries === TRIES)
        throw new SimAgentError(`Cannot download ${name}: ${rootCause(error)}. ${suggestCure(name, error, tries)}`);
      await sleep(Math.min(failure?.retryAfterMs ?? FIRST_WAIT_MS * 2 ** (tries - 1), LONGEST_WAIT_MS));
    }
  }
}

function suggestCure(name: string, error: unknown, tries: number): string {
  const status = error instanceof StatusError ? error.status : 0;
  if ((status === 401 || status === 403) && /^hf:/i.test(name))
    return "Check the dataset's name. If it is private or gated, accept its terms on Hugging Face and set HF_TOKEN.";
  if (tries < TRIES) return 'Check the address, and that any SIM_AGENT_MIRROR has the file.';
  return `It was tried ${tries} times. Try again later, or on a machine without internet, set SIM_AGENT_MIRROR.`;
}
