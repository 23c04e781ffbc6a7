import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

// The compiled file and the bundle both lie two folders below the package's root.
export const PACKAGE_ROOT: string = fileURLToPath(new URL('../../', import.meta.url));

export function readShipped(path: string): string {
  return readFileSync(PACKAGE_ROOT + path, 'utf8');
}

export const VERSION: string = JSON.parse(readShipped('package.json')).version;
