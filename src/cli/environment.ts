import { statSync } from 'node:fs';
import { parse } from 'dotenv';
import { messageOf } from '../base/errors.js';
import { readText } from '../base/files.js';
import { printable } from '../base/text.js';

const FILE = '.env';

/** Reads `./.env`, where that is a file and not a virtual environment. It never overrides a variable. */
export function loadEnvFile(): void {
  try {
    if (!statSync(FILE, { throwIfNoEntry: false })?.isFile()) return;
    // Node's own parser loses the variable after a line of spaces.
    for (const [name, value] of Object.entries(parse(readText(FILE, 1)))) process.env[name] ??= value;
  } catch (error) {
    process.stderr.write(`${printable(messageOf(error))} It is left out.\n`);
  }
}
