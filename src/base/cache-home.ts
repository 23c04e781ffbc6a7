import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Where sim-agent keeps what it can fetch or work out again. */
export function findCacheHome(): string {
  return resolve(process.env.XDG_CACHE_HOME?.trim() || join(homedir(), '.cache'), 'sim-agent');
}
