import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isEnvFile } from '../../base/secrets/environment.js';
import type { Mount } from '../backend.js';

/** Lays an empty file over each `.env` at the top of a mounted folder, since a model's code runs there. */
export function maskEnvFiles(mounts: Mount[], scratch: string): Mount[] {
  const empty = join(scratch, 'empty');
  const masks = mounts.flatMap(({ source, target }) =>
    readdirSync(source, { withFileTypes: true })
      .filter((entry) => entry.isFile() && isEnvFile(entry.name))
      .map(({ name }) => ({ source: empty, target: `${target}/${name}` })),
  );
  if (masks.length > 0) writeFileSync(empty, '');
  return [...mounts, ...masks];
}
