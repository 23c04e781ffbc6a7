import type { Json } from '../base/json.js';
import type { ModelEvent, OutcomeEvent } from '../journal/events.js';
import type { Ledger } from '../journal/ledger.js';
import type { JournalWriter } from '../journal/writer.js';
import type { TracePart } from '../memory/memory.js';
import type { Identity, Model } from '../models/model.js';
import type { Reading } from '../replies/reading.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Past, Store } from './effect.js';
import type { Limits } from './limits.js';
import type { ScenarioReport } from './scenario-report.js';

/** A limit that several runs share. */
export interface Meter {
  /** Throws a `Stop` unless one more call may be made. */
  admit(): void;
  count(costUsd: number): void;
}

/** Shares a run with other machines as it goes. Either method may throw a `Stop`. */
export interface Relay {
  before(kind: string): Promise<void>;
  /** The run uses an outcome only once this has settled. */
  after(outcome: Pick<OutcomeEvent, 'usage'>): Promise<void>;
}

/** Gives one of the choices, if there are any, or null if the person is gone. */
export type Person = (question: string, choices: string[] | undefined, signal: AbortSignal) => Promise<string | null>;

export type Flaw = 'truncated' | 'refused' | 'invalid';

/** What a run is placed in. None of it changes what the run does, but some of it can stop it. */
export interface Surroundings {
  signal?: AbortSignal;
  /** How many calls may be in flight. */
  jobs?: number;
  stores?: Store[];
  ledger?: Ledger;
  meter?: Meter;
  relay?: Relay;
  isolation?: Sandbox;
  person?: Person;
  /** Takes the lines that the person has typed unasked. */
  typed?: () => string[];
  /** Is handed a way to see how a scenario stands. */
  onSession?: (look: () => ScenarioReport) => void;
  /** In a sweep, nothing outside is changed, and each archive is read only up to the size that it had at the start. */
  frozen?: { archives: Map<string, number> };
  /** The digests that models must have, by `placeOfModel`. It gains those that are learnt. */
  digests?: Map<string, string>;
  /** Spares runs that share it from each asking a server about the same model. */
  identities?: Map<Model, Identity>;
  /** Is told the first time that a model is identified. */
  onIdentified?: (event: ModelEvent) => void;
  /** Sees a model's text as it arrives. */
  onText?: (text: string) => void;
  /** Sees what a subject senses, remembers and does, and what a driver has to say. */
  onTrace?: (part: TracePart, text: string) => void;
  /** Sees each output, drafts included. */
  onDraft?: (agent: string, draft: Json) => void;
  /** Sees each reply that is cut off or invalid, and the words of each refusal. */
  onFlaw?: (flaw: Flaw, text: string) => void;
  /** Sees what each activation made, and what else its role reports. */
  onSettled?: (agent: string, activation: number, outcome: { output?: Json; details?: Json }) => void;
}

/** Those of the surroundings that a replay serves too. */
export type Observers = Pick<Surroundings, 'onDraft' | 'onFlaw' | 'onSettled'>;

/** What a gateway works with. */
export interface Setup extends Surroundings {
  plan: { limits: Limits; models: Model[] };
  seed: number;
  reading: Reading;
  /** A replay has none. */
  journal?: JournalWriter;
  past?: Past;
  /** Marks the effects, where those of many trials go into one journal. */
  trial?: number;
}
