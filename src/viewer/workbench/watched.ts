import { lstatSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../../base/hash.js';
import { isBelowTrials, isSweep } from '../../journal/folders.js';
import { EVENTS_FILE, ROWS_FILE, TRIALS_FOLDER } from '../../journal/format.js';
import { findWriter } from '../../journal/lock.js';

/** After reading something again, it rests so many times as long, so that watching leaves the machine to the sweep. */
const REST = 25;

/** A change of `writers` is read at once. */
type Stamp = { writers: string; files: string };

type Reading<Value> = { version: string; value: Promise<Value>; isSettled: boolean };

/** Something that is read again only when it has changed. Two readings never overlap. */
export class Watched<Value> {
  private latest: (Reading<Value> & { stamp: Stamp; restsUntil: number }) | undefined;

  constructor(
    private readonly takeStamp: () => Stamp,
    private readonly read: () => Promise<Value> | Value,
  ) {}

  get(): Reading<Value> {
    const { latest } = this;
    if (latest && !latest.isSettled) return latest;
    const [stamp, began, busyBefore] = [this.takeStamp(), performance.now(), countBusyMs()];
    if (latest?.stamp.writers === stamp.writers && (latest.stamp.files === stamp.files || began < latest.restsUntil))
      return latest;
    const value = Promise.resolve().then(this.read);
    const reading = {
      version: sha256(JSON.stringify(stamp)).slice(0, 16),
      value,
      isSettled: false,
      stamp,
      restsUntil: 0,
    };
    const settle = (): void => {
      reading.isSettled = true;
      // The first reading had all the past to get through.
      if (latest)
        reading.restsUntil = performance.now() + REST * Math.min(performance.now() - began, countBusyMs() - busyBefore);
    };
    value.then(settle, settle);
    this.latest = reading;
    return reading;
  }
}

/** On a busy machine, much of a reading's time is spent waiting for a core. */
function countBusyMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Of runs, sweeps, rescorings and trials. */
export function stampRecords(...addresses: string[]): Stamp {
  const folders = addresses.map((address) => (isBelowTrials(address) ? join(address, '../../..') : address));
  const files = folders.flatMap((folder) => {
    const home = isSweep(dirname(folder)) ? dirname(folder) : folder;
    return [join(folder, EVENTS_FILE), join(home, ROWS_FILE), ...listStored(join(home, TRIALS_FOLDER))];
  });
  const stats = files.map((file) => lstatSync(file, { throwIfNoEntry: false }));
  return {
    writers: folders.map(findWriter).join(),
    files: stats.map((each) => `${each?.size} ${each?.mtimeMs}`).join(),
  };
}

function listStored(store: string): string[] {
  try {
    return readdirSync(store).map((name) => join(store, name));
  } catch {
    // It is not there yet, or whoever reads it will say what is wrong.
    return [];
  }
}

/** Keeps the few values that were asked for last. */
export class Recent<Value> {
  private readonly values = new Map<string, Value>();

  constructor(private readonly most: number) {}

  find(key: string): Value | undefined {
    return this.values.get(key);
  }

  take(key: string, make: () => Value): Value {
    const value = this.values.get(key) ?? make();
    this.values.delete(key);
    this.values.set(key, value);
    if (this.values.size > this.most) this.values.delete(this.values.keys().next().value as string);
    return value;
  }
}
