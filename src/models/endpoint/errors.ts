// The errors that a program is sent, each in the form of the API that it called.

import { messageOf } from '../../base/errors.js';
import { clip } from '../../base/text.js';

export type Dialect = 'chat' | 'responses' | 'embeddings' | 'anthropic';

/** An error that a real service would give too, and that is the program's to handle. `code` is OpenAI's for it. */
export class Declined extends Error {
  constructor(
    message: string,
    readonly code?: 'context_length_exceeded' | 'insufficient_quota',
  ) {
    super(message);
  }
}

/** A request that this endpoint cannot honour, though a real service might. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
    readonly code?: 'invalid_api_key' | 'previous_response_not_found',
  ) {
    super(message);
  }
}

/** Clients know a full context by the words with which each service begins. */
const TOO_LONG: Record<Dialect, string> = {
  chat: "This model's maximum context length is exceeded.",
  embeddings: "This model's maximum context length is exceeded.",
  responses: 'Your input exceeds the context window of this model.',
  anthropic: 'prompt is too long:',
};

const ANTHROPIC_TYPES: Record<number, string> = { 401: 'authentication_error', 413: 'request_too_large' };

export type ErrorFields = { type: string; message: string; code: string | null; param?: string | null };

export function describeError(error: unknown, dialect: Dialect): { status: number; error: ErrorFields } {
  const code = (error instanceof Declined || error instanceof Refusal ? error.code : undefined) ?? null;
  const isTooLong = code === 'context_length_exceeded';
  const message = `${isTooLong ? `${TOO_LONG[dialect]} ` : ''}sim-agent: ${messageOf(error)}`;
  const status = error instanceof Refusal ? error.status : 400;
  if (dialect === 'anthropic')
    return { status, error: { type: ANTHROPIC_TYPES[status] ?? 'invalid_request_error', message, code } };
  if (code === 'insufficient_quota') return { status: 429, error: { type: code, message, code, param: null } };
  const param = isTooLong ? (dialect === 'chat' ? 'messages' : 'input') : null;
  return { status, error: { type: 'invalid_request_error', message, code, param } };
}

export function refuseBuiltInTool(type: string): Refusal {
  return new Refusal(
    `the tool ${clip(type, 80)} cannot be honoured, since only its own service defines or runs it. Give the program a function in its place.`,
  );
}
