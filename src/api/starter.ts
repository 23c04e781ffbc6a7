import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { PACKAGE_ROOT } from '../base/package.js';

const STARTER = join(PACKAGE_ROOT, 'examples', 'starter');

/** Copies the starter into a folder, and gives the files' paths. It overwrites nothing. */
export function writeStarter(dir: string): string[] {
  const names = readdirSync(STARTER, { recursive: true, encoding: 'utf8' }).filter(
    (name) => !name.startsWith('journal') && statSync(join(STARTER, name)).isFile(),
  );
  const files = new Map(names.sort().map((name) => [join(dir, name), readFileSync(join(STARTER, name), 'utf8')]));
  const taken = [...files.keys()].find((file) => existsSync(file));
  if (taken) throw new SimAgentError(`${taken} exists already, so nothing was written. Give init another folder.`);
  for (const [file, text] of files) {
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    } catch (error) {
      throw fileError('write', file, error);
    }
  }
  return [...files.keys()];
}
