import type { Json, JsonObject } from '../base/json.js';
import type { Cost } from '../models/cost/prices.js';
import type { Tokens } from '../models/model.js';

export type Spent = Cost & Tokens & Marks;

/** How a charge came about, if its server did not count it. */
type Marks = {
  estimated?: true;
  /** What the estimate of a lost try rests on. `replyBytes` is absent if the reply was made, but not seen. */
  promptBytes?: number;
  replyBytes?: number;
  /** How much more a reply that was not seen may have cost. A cap counts this too. */
  marginUsd?: number;
  /** The figures are differences, to be added to the estimates of the call's earlier tries. */
  correction?: true;
  /** A correction of tries from before a resume, which is not this process's to count as live. */
  earlier?: true;
  /** A server's fault lost the try. It counts for no trial's limits, nor for its usage once the call is answered. */
  sweepPays?: true;
  /** A function model gave no counts. */
  unreported?: true;
};

/** What came of an effect, before it is journalled. */
export interface Performed<Value extends Json = Json> {
  value: Value;
  /** A reply as the server gave it, if reading it may have made `value` differ. */
  raw?: JsonObject;
  usage?: Spent;
  /** A server was paid for it, though the effect could not know that beforehand. */
  fsync?: boolean;
  /** The outcome taints the packet of its activation. */
  taint?: string;
  /** What stood behind the request. */
  origin?: string;
  /** The model, and its server's name for the version that answered. */
  answeredBy?: { model: string; version: string };
  /** What was added to the prompt for a model that takes no tools or no schema. */
  adapted?: { instruction: string; toolMode?: 'json' };
  /** For an outcome of another run: the store that had it, and how long it took when it was live. */
  reused?: string;
  durationMs?: number;
}
