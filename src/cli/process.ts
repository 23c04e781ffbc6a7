// The command line's own ways out of the process. Hooks run in it too, and get others.

import { flushPrinting } from '../base/secrets/printing.js';
import { redact } from '../base/secrets/redaction.js';

export const exit: (code?: number) => never = process.exit.bind(process);

const write = process.stdout.write.bind(process.stdout);

export function writeOut(text: string, done?: () => void): boolean {
  flushPrinting();
  return write(redact(text), done);
}

/** Sends to standard error whatever else is printed, so that standard output holds only the JSON. */
export function reserveStandardOutput(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
}
