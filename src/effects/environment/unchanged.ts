import { resolve } from 'node:path';
import { FatalStop } from '../../base/stop.js';
import { type ApartRequest, type EnvironmentRequest, listSources } from '../../sandbox/environment/spec.js';
import { hashCopy } from '../../sandbox/environment/staging.js';
import type { EffectEnvironment } from '../effect.js';

/** One table never mixes the trials of two versions of a file. */
export function requireUnchanged(
  request: EnvironmentRequest | ApartRequest,
  folder: string,
  { sweep }: EffectEnvironment,
): void {
  for (const source of listSources(request).map((path) => resolve(folder, path))) {
    const stamp = sweep?.copies?.get(source);
    if (stamp === undefined || stamp === hashCopy({ source, isWhole: true })) continue;
    throw new FatalStop(
      'source_changed',
      `${source} has changed since the sweep began. Undo that and resume, or fork the sweep.`,
    );
  }
}
