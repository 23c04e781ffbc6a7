import { messageOf } from '../base/errors.js';
import { loadEnvFile, noteSecrets } from '../base/secrets/environment.js';
import { flushPrinting, redactPrinting } from '../base/secrets/printing.js';
import { printable } from '../base/text.js';

/** Reads `./.env`, and from then on redacts whatever the process prints. */
export function prepareEnvironment(): void {
  const warn = (text: string): void => void process.stderr.write(`${printable(text)}\n`);
  try {
    loadEnvFile(warn);
  } catch (error) {
    warn(`${messageOf(error)} It is left out.`);
  }
  noteSecrets();
  redactPrinting();
  process.on('exit', flushPrinting);
}
