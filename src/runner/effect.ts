import type { Json, JsonObject } from '../base/json.js';
import type { EffectEvent, Event, OutcomeEvent, StepEvent } from '../journal/events.js';
import type { Spent } from './tally.js';

/** Anything that comes from outside the plan's own logic. */
export interface Effect<Value extends Json = Json> {
  kind: string;
  /** Covers all that the callee sees. */
  request: JsonObject;
  /** For a person who reads the journal. */
  label?: string;
  /** The events that spell out what the request names by id, but for those that are stored already. */
  attachments?(isStored: (id: string) => boolean): Event[];
  /** The outcome is slow or dear to get, so it is synced to disk. */
  precious?: boolean;
  /** Fills with the keys of the effects that this one performs in its turn. */
  nested?: string[];
  /** Present if an outcome from another run may serve. */
  reuse?: Reuse;
  /** Throws a `Stop` if it fails. */
  perform(): Promise<Performed<Value>>;
}

export interface Performed<Value extends Json = Json> {
  value: Value;
  usage?: Spent;
  /** The outcome taints the packet of its activation. */
  taint?: string;
  /** What stood behind the request: a model's digest or host, or a command's sandbox. */
  origin?: string;
  /** From a store: how long it took when it was live. */
  durationMs?: number;
}

export interface Reuse {
  /** What stands behind the request, and must be the same too. */
  origin(): Promise<string | undefined>;
  /** Reads a stored value by this run's rules. */
  reread?(stored: Performed): Json;
  model?: {
    name: string;
    /** What these tokens cost now. */
    costOf(usage: Spent): number;
    /** A function that was handed to the library cannot be known again in another process. */
    isSourceless: boolean;
  };
}

/** Outcomes from outside the run's own journal. */
export interface Store {
  name: string;
  /** With `claims`, the caller will perform what is not found, and then `release` it. */
  find(requestHash: string, reuse: Reuse, claims: boolean): Promise<Performed | undefined>;
  keep?(outcome: OutcomeEvent, reuse: Reuse): void;
  release?(requestHash: string, reuse: Reuse): void;
}

/** What the run's own journal holds already. */
export interface Past {
  /** The record to use for an effect, or nothing if it is to be performed. */
  recall(key: string, requestHash: string, effect: Effect): EffectEvent | undefined;
  /** The record of an effect that a recalled one stands for. */
  nested(key: string): OutcomeEvent;
  /** What the tries of a call cost that gave no reply. */
  unused?(key: string): Spent[];
  /** Whether the journal holds this step. */
  holds(step: StepEvent): boolean;
}
