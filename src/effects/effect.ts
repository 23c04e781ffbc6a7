import type { Interrupts } from '../base/interrupts.js';
import type { Json, JsonObject } from '../base/json.js';
import type { EffectKind } from '../journal/effect-kinds.js';
import type { EffectEvent, Event, OutcomeEvent, StepEvent } from '../journal/events.js';
import type { Key } from '../journal/key.js';
import type { Conclusion } from '../journal/schemas/conclusions.js';
import type { Spending } from '../journal/spending.js';
import type { JournalWriter } from '../journal/writer.js';
import type { Model } from '../models/model.js';
import type { ModelClient } from './calls/model-client.js';
import type { Connections } from './connections.js';
import type { Performed, Spent } from './performed.js';
import type { RunServices } from './services.js';

/** Anything that comes from outside the plan's own logic. */
export interface Effect<Value extends Json = Json> {
  kind: EffectKind;
  /** Covers all that decides the outcome. */
  request: JsonObject;
  /** For a person who reads the journal. */
  label?: string;
  /** The events that spell out what the request names by id, but for those that are stored already. */
  attachments?(isStored: (id: string) => boolean): Event[];
  /** The bytes of the files that those name, where the record may lack them. */
  listContents?(): Uint8Array[];
  /** The outcome is slow or costly to get, so it is synced to disk. */
  fsync?: boolean;
  /** The keys of nested effects, such as a hook's `ask` calls. Each is added as it finishes. */
  nested?: string[];
  /** Those overlapped, so they were held to the limits in an order that is not recorded. */
  nestedOverlap?: boolean;
  /** What stands behind a reusable request and must be the same too: a model's digest or host, or a sandbox. */
  origin?(outside: EffectEnvironment): Promise<string | undefined>;
  /** Only if it has to be performed even where a store has its outcome: whether that may stand for the new one. */
  saysTheSame?(stored: Json, live: Json): boolean;
  /** The model that a call goes to. */
  model?: Model;
  /** The bytes of all that a call sends, with each file as the most tokens that it can take. */
  measurePrompt?(): number;
  /** Throws a `Stop` if it fails. */
  perform(outside: EffectEnvironment): Promise<Performed<Value>>;
}

/** What an effect works with when it is really performed. Roles never see it. */
export interface EffectEnvironment extends RunServices {
  models: ModelClient;
  interrupts: Interrupts;
  connections: Connections;
  /** Where the run keeps its private copies. */
  scratch: string;
  journal?: JournalWriter;
  /** Whether some store has an outcome for this effect. */
  isStored(effect: Effect): Promise<boolean>;
}

/** What the run's own journal holds already. */
export interface RecordedEffects {
  /** The record to use for an effect, or nothing if it is to be performed. */
  recall(key: Key, requestHash: string, effect: Effect): EffectEvent | Promise<EffectEvent> | undefined;
  /** The record of an effect that a recalled one stands for. */
  nested(key: string): OutcomeEvent;
  /** What the tries of a call cost that gave no reply. */
  unused?(key: string): Spent[];
  /** Whether the journal holds this step. */
  holds(step: StepEvent): boolean;
  /** The same for a conclusion. */
  holdsConclusion?(conclusion: Conclusion): boolean;
  /** All that the journal has paid for. */
  spending?: Spending;
}
