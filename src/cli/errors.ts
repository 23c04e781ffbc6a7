import { CommanderError } from 'commander';
import { DivergenceError, JournalError, messageOf, SimAgentError } from '../base/errors.js';
import type { Status } from '../base/stop.js';
import { printable } from '../base/text.js';
import { PlanError } from '../syntax/diagnostics.js';
import { Output } from './output.js';

export const EXIT = { done: 0, failed: 1, badInput: 2, limit: 3, diverged: 4, interrupted: 130 } as const;

export function exitCodeFor(status: Status): number {
  return status === 'completed' ? EXIT.done : EXIT[status];
}

/** Prints an error, and gives the exit code for it. */
export function reportError(error: unknown, args: string[]): number {
  // Commander has printed its own.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
  const output = new Output({ json: args.includes('--json') });
  const expected = error instanceof SimAgentError;
  const message = expected
    ? error.message
    : `sim-agent has a fault: ${messageOf(error)}. Please report it, with what --dev prints.`;
  output.problem(
    args.includes('--dev') && error instanceof Error ? `${message}\n${printable(error.stack ?? '')}` : message,
  );
  output.result({ error: message, ...(error instanceof PlanError && { diagnostics: error.diagnostics }) });
  if (error instanceof JournalError || error instanceof DivergenceError) return EXIT.diverged;
  return expected ? EXIT.badInput : EXIT.failed;
}
