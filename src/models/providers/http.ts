import { Agent, type RequestInit, fetch as undiciFetch } from 'undici';
import { codeOf, messageOf } from '../../base/errors.js';

// Node's own fetch gives up after 300 s without headers. A call's only time limit is its `timeout-s`.
const patientAgent = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

/** A `fetch` that waits as long as it takes, and ends with the signal. */
export function patientFetch(signal: AbortSignal): typeof fetch {
  return (url, init) => {
    const options = { ...(init as RequestInit), signal, dispatcher: patientAgent };
    return undiciFetch(url as string, options) as unknown as Promise<Response>;
  };
}

/** The innermost cause, which for a failed fetch is the only one that says anything. */
export function rootCause(error: unknown): string {
  const cause = (error as { cause?: unknown } | undefined)?.cause;
  return cause ? rootCause(cause) : messageOf(error) || (codeOf(error) ?? 'no cause given');
}

/** Whether a status may pass, and how long the server asks to be left alone. */
export function retryAdvice(
  status: number,
  headers: Headers | undefined,
): { retryable: boolean; retryAfterMs?: number } {
  const after = headers?.get('retry-after')?.trim() ?? '';
  const ms = /^\d+(\.\d+)?$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now();
  return { retryable: status === 429 || status >= 500, retryAfterMs: Number.isNaN(ms) ? undefined : Math.max(0, ms) };
}
