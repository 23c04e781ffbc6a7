import { randomUUID } from 'node:crypto';
import { accessSync, constants, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanText, fileError } from '../../base/files.js';
import { hashJson } from '../../base/hash.js';
import { writeWhole } from '../../base/whole-file.js';
import { isCall } from '../../journal/effect-kinds.js';
import type { OutcomeEvent } from '../../journal/events.js';
import type { Performed } from '../performed.js';
import type { Lookup, Store } from './store.js';
import { storeKey } from './store.js';

/** Replies by request and origin, one file each. A file is renamed into place whole, so processes may share a cache. */
export class Cache implements Store {
  readonly name = 'cache';
  readonly isLasting = true;

  constructor(private readonly dir: string) {
    try {
      mkdirSync(dir, { recursive: true });
      accessSync(dir, constants.R_OK);
    } catch (error) {
      throw fileError('keep a cache in', dir, error);
    }
  }

  async get(lookup: Lookup): Promise<Performed | undefined> {
    if (!isCall(lookup.kind)) return undefined;
    const origin = await lookup.origin();
    const key = storeKey(lookup.requestHash, origin);
    try {
      const { value, raw, usage, durationMs, adapted, answeredBy, check } = JSON.parse(
        cleanText(readFileSync(this.fileFor(key), 'utf8')),
      );
      return check === computeCheck(key, { value, raw, usage, durationMs })
        ? { value, raw, usage, durationMs, origin, adapted, answeredBy }
        : undefined;
    } catch {
      // An entry that is absent or damaged is a miss, and the new reply replaces it.
      return undefined;
    }
  }

  put({ kind, requestHash, origin, value, raw, usage, durationMs, adapted, answeredBy }: OutcomeEvent): void {
    if (!isCall(kind)) return;
    const key = storeKey(requestHash, origin);
    const file = this.fileFor(key);
    const check = computeCheck(key, { value, raw, usage, durationMs });
    const entry = JSON.stringify({ value, raw, usage, durationMs, adapted, answeredBy, check });
    try {
      writeWhole(file, `${entry}\n`, { partial: `${file}.${randomUUID()}` });
    } catch (error) {
      throw fileError('write to the cache', this.dir, error);
    }
  }

  private fileFor(key: string): string {
    return join(this.dir, 'v1', key.slice(0, 2), `${key}.json`);
  }
}

function computeCheck(key: string, { value, raw, usage, durationMs }: Performed): string {
  return hashJson([key, value, usage, durationMs, ...(raw ? [raw] : [])]);
}
