import type { Json } from '../base/json.js';

export type Spent = { costUsd: number; inputTokens: number; outputTokens: number };

/** What came of an effect, before it is journalled. */
export interface Performed<Value extends Json = Json> {
  value: Value;
  usage?: Spent;
  /** The outcome taints the packet of its activation. */
  taint?: string;
  /** What stood behind the request. */
  origin?: string;
  /** For an outcome of another run: the store that had it, and how long it took when it was live. */
  reused?: string;
  durationMs?: number;
}
