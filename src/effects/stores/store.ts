import { sha256 } from '../../base/hash.js';
import type { OutcomeEvent } from '../../journal/events.js';
import { trimOrigin } from '../../models/origin.js';
import type { Performed } from '../performed.js';

/** What a store is asked. Each store keys on the part of it that `docs/reuse.md` promises. */
export interface Lookup {
  kind: string;
  requestHash: string;
  /** It may take a request to a server, so a store that has nothing need not ask. */
  origin(): Promise<string | undefined>;
  /** The host of its model, which takes no request to know. */
  host(): string | undefined;
  /** Whether the run, or its whole sweep, has no other host for a model of that name. */
  hasOneHost(): boolean;
  /** The user says that the model's server has only moved. */
  serverMoved: boolean;
  /** Is told of a host whose reply would have been reused, had the user said so. */
  onOtherHost(host: string): void;
}

/** Outcomes from outside the run's own journal. */
export interface Store {
  /** What the journal says that an outcome was reused from. */
  name: string;
  /** Its outcomes may come from another process. */
  isLasting: boolean;
  /** The default is every kind that is reusable. */
  serves?(kind: string): boolean;
  get(lookup: Lookup): Promise<Performed | undefined>;
  put?(outcome: OutcomeEvent): void;
  /** Waits until no other run is making this request. Gives the function that lets the next one go ahead. */
  claim?(requestHash: string): Promise<() => void>;
}

export function storeKey(requestHash: string, origin = ''): string {
  return sha256(`${requestHash} ${trimOrigin(origin)}`);
}
