// Tells the user's own records from all others. What a record has on its user's word is signed with a key in their home.

import { createHmac, randomBytes, randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf } from '../../base/errors.js';
import { listChangedModels } from '../../effects/branching.js';
import type { Event, StartEvent } from '../../journal/events.js';
import type { QueueEvent, SweepEvent } from '../../journal/schemas/sweep-events.js';

type FirstEvent = StartEvent | SweepEvent;

const KEY_FILE = join('.sim-agent', 'signing-key');
const KEY_BYTES = 32;
const keys = new Map<string, Buffer>();
/** Each trial asks about its sweep. */
const checked = new WeakMap<FirstEvent, boolean>();
/** The trials of a variant all have one signature. */
let last: { key: Buffer; text: string; signature: string } | undefined;

/** Covers the plan, its place and the settings. What differs from trial to trial is left out, so that they share it. */
export function signStart(start: FirstEvent): string {
  const { type, plan, model, cache, image, stamps } = start;
  const rest =
    start.type === 'sweep'
      ? [start.plans, start.maxCostUsd, ...listChangedModels(start.basis?.changes)]
      : [
          start.set,
          start.variantLimits,
          start.raisedLimits,
          start.policy,
          start.scenario?.driver,
          start.scenario?.models,
          ...(start.environment ? [start.environment] : []),
          ...listChangedModels(start.branch?.changes),
        ];
  return sign([type, plan, model, cache, image, stamps, rest]);
}

/** For a resume. Nothing, unless it raises the limit on cost. */
export function signRaise(start: FirstEvent, { max_cost_usd: capUsd }: Record<string, number>): string | undefined {
  return capUsd === undefined ? undefined : sign(['resume', start.time, start.signature, capUsd]);
}

export function signQueue({ id, url }: Pick<QueueEvent, 'id' | 'url'>): string {
  return sign(['queue', id, url]);
}

export function isSigned(start: FirstEvent): boolean {
  const isValid =
    checked.get(start) ?? (start.signature !== undefined && hasKey() && start.signature === signStart(start));
  checked.set(start, isValid);
  return isValid;
}

/** Follows a journal's events, and tells whether the user made it, with its latest limit on cost and its queue. */
export class Ownership {
  private start: FirstEvent | undefined;
  private hasOwnCap = true;
  private hasOwnQueue = true;

  readonly add = (event: Event): void => {
    if (event.type === 'start' || event.type === 'sweep') this.start = event;
    else if (event.type === 'queue') this.hasOwnQueue = event.url === null || event.signature === signQueue(event);
    else if (event.type === 'resume' && this.start && 'max_cost_usd' in event.raisedLimits)
      this.hasOwnCap = event.signature === signRaise(this.start, event.raisedLimits);
  };

  get isOwn(): boolean {
    return this.start !== undefined && isSigned(this.start) && this.hasOwnCap && this.hasOwnQueue;
  }
}

function sign(values: unknown[]): string {
  const [key, text] = [loadKey(), JSON.stringify(values)];
  if (last?.key !== key || last.text !== text)
    last = { key, text, signature: createHmac('sha256', key).update(text).digest('hex') };
  return last.signature;
}

/** A reader must not make one. */
function hasKey(): boolean {
  const home = findHome();
  return keys.has(home) || existsSync(join(home, KEY_FILE));
}

function loadKey(): Buffer {
  const home = findHome();
  const key = keys.get(home) ?? readOrMakeKey(home);
  keys.set(home, key);
  return key;
}

/** No variable of ours names the place, since a stranger's `.env` could set it. */
function findHome(): string {
  try {
    return homedir();
  } catch {
    // A container may run as a user who has no entry.
    return '';
  }
}

/** Where no key can be kept, this process has one of its own, and a later one takes its records for a stranger's. */
function readOrMakeKey(home: string): Buffer {
  const made = randomBytes(KEY_BYTES);
  if (home === '') return made;
  const file = join(home, KEY_FILE);
  try {
    if (!existsSync(file)) storeKey(file, made);
    const kept = readFileSync(file);
    return kept.length === KEY_BYTES ? kept : made;
  } catch {
    return made;
  }
}

/** A link appears whole and replaces nothing, so processes that start together all get the first one's key. */
function storeKey(file: string, key: Buffer): void {
  const partial = `${file}.${randomUUID()}`;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(partial, key, { mode: 0o600, flush: true });
  try {
    linkSync(partial, file);
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(partial);
  }
}
