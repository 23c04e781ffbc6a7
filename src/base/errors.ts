import { redactMessage } from './secrets/redaction.js';

/** An expected error. Its message names the place, the cause and the cure, so it needs no stack trace. */
export class SimAgentError extends Error {
  override name = 'SimAgentError';

  constructor(message = '', options?: ErrorOptions) {
    super(redactMessage(message), options);
  }
}

/** A journal is damaged, or is in a format that this release cannot read. */
export class JournalError extends SimAgentError {
  override name = 'JournalError';
}

/** A run did something other than what its journal records. */
export class DivergenceError extends SimAgentError {
  override name = 'DivergenceError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's code for an error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function damageError(place: string, cause: string): JournalError {
  return new JournalError(`${place}: the journal is damaged: ${cause}. Restore it from an intact copy.`);
}
