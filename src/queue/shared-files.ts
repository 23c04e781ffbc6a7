import type { Redis } from 'ioredis';
import type { FileRef } from '../journal/files/file-ref.js';
import type { FileStore } from '../journal/files/file-store.js';

/**
 * The bytes of the files of the trials that Redis holds. The coordinator offers those that it has once for all trials.
 * Those that a worker makes stay with their trial, until the coordinator has them.
 */
export class SharedFiles {
  readonly offered: string;

  constructor(
    private readonly redis: Redis,
    private readonly state: string,
  ) {
    this.offered = `${state}:files`;
  }

  async offer(files: FileRef[], store: FileStore): Promise<void> {
    for (const file of new Map(files.map((each) => [each.$file, each])).values())
      if (!(await this.redis.hexists(this.offered, file.$file)))
        await this.redis.hset(this.offered, file.$file, Buffer.from(store.read(file)));
  }

  /** Those that one of the `others` needs stay. */
  async withdraw(files: FileRef[], others: { files: FileRef[] }[]): Promise<void> {
    const unused = files.filter(
      ({ $file }) => !others.some((other) => other.files.some((file) => file.$file === $file)),
    );
    if (unused.length > 0) await this.redis.hdel(this.offered, ...unused.map(({ $file }) => $file));
  }

  /** Gives false if one of them is there no longer. */
  async fetch(files: FileRef[], store: FileStore): Promise<boolean> {
    for (const file of files) {
      const bytes = store.has(file) ? undefined : await this.redis.hgetBuffer(this.offered, file.$file);
      if (bytes === null) return false;
      if (bytes) store.put(bytes);
    }
    return true;
  }

  async addMade(trial: number, name: string, bytes: Buffer): Promise<void> {
    await this.redis.hset(this.madeKey(trial), name, bytes);
  }

  /** A file is stored under the hash that its bytes have, whatever it was sent as. */
  async takeMade(trial: number, store: FileStore): Promise<void> {
    for (const bytes of await this.redis.hvalsBuffer(this.madeKey(trial))) store.put(bytes);
  }

  async forgetMade(trial: number): Promise<void> {
    await this.redis.del(this.madeKey(trial));
  }

  private madeKey(trial: number): string {
    return `${this.state}:files:${trial}`;
  }
}
