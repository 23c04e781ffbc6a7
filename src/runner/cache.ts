import { randomUUID } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileError } from '../base/files.js';
import { hashJson, sha256 } from '../base/hash.js';
import type { OutcomeEvent } from '../journal/events.js';
import type { Performed, Reuse, Store } from './effect.js';

/** Replies by request, one file each. A file is renamed into place whole, so any number of processes may share it. */
export class Cache implements Store {
  readonly name = 'cache';

  constructor(private readonly dir: string) {
    try {
      mkdirSync(dir, { recursive: true });
      accessSync(dir, constants.R_OK);
    } catch (error) {
      throw fileError('keep a cache in', dir, error);
    }
  }

  async find(requestHash: string, { model, origin: originOf }: Reuse): Promise<Performed | undefined> {
    if (!model || model.isSourceless) return undefined;
    const origin = await originOf();
    const key = cacheKey(requestHash, origin);
    try {
      const { value, usage, durationMs, check } = JSON.parse(readFileSync(this.fileFor(key), 'utf8'));
      return check === hashJson([key, value, usage, durationMs]) ? { value, usage, durationMs, origin } : undefined;
    } catch {
      // An entry that is absent or damaged is a miss, and the new reply replaces it.
      return undefined;
    }
  }

  keep({ requestHash, origin, value, usage, durationMs }: OutcomeEvent, { model }: Reuse): void {
    if (!model || model.isSourceless) return;
    const key = cacheKey(requestHash, origin);
    const file = this.fileFor(key);
    const partial = `${file}.${randomUUID()}`;
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(
        partial,
        `${JSON.stringify({ value, usage, durationMs, check: hashJson([key, value, usage, durationMs]) })}\n`,
      );
      renameSync(partial, file);
    } catch (error) {
      rmSync(partial, { force: true });
      throw fileError('write to the cache', this.dir, error);
    }
  }

  private fileFor(key: string): string {
    return join(this.dir, 'v1', key.slice(0, 2), `${key}.json`);
  }
}

export function cacheKey(requestHash: string, origin = ''): string {
  return sha256(`${requestHash} ${origin}`);
}
