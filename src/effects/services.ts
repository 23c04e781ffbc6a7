import type { Stop } from '../base/stop.js';
import type { OutcomeEvent } from '../journal/events.js';
import type { Ledger } from '../journal/ledger.js';
import type { EnvironmentEvent } from '../journal/schemas/environment-event.js';
import type { Model } from '../models/model.js';
import type { RunResult } from '../records/runs/result.js';
import type { ApartRequest } from '../sandbox/environment/spec.js';
import type { ProgramFiles } from '../sandbox/programs/program-files.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { KnownModels } from './calls/known-models.js';
import type { PlacedRequest } from './environment/run-environment.js';
import type { Pricing } from './limits/call-sizes.js';
import type { Spent } from './performed.js';
import type { Store } from './stores/store.js';

/** What a run is given to work with. None of it changes what the run does, but some of it can stop it. */
export interface RunServices {
  signal?: AbortSignal;
  /** How many calls may be in flight. */
  jobs?: number;
  /** How often a failed call is tried again, whatever the plan says. */
  retries?: number;
  /** Is told why a call waits. */
  onWait?: (why: string) => void;
  /** Where other runs' outcomes are looked for, in this order. */
  stores?: Store[];
  ledger?: Ledger;
  /** That of its sweep, or of the scenarios that are tested with it. */
  budget?: SharedBudget;
  sandbox?: Sandbox;
  /** For commands that no journal records. */
  scratch?: string;
  knownModels?: KnownModels;
  /** The user says that a model's server has only moved, so that its replies from the old host still count. */
  serverMoved?: boolean;
  /** Set only for a trial. Merges into a workspace and writes to an archive are then skipped. */
  sweep?: SweepServices;
  /** For a trial whose scorers have commands in its environment, and for those scorers. */
  scoring?: EnvironmentScoring;
  ended?: EndedEnvironment;
  person?: Person;
  observers?: Observers;
}

export interface SweepServices {
  /** Each archive is read only up to the size that it had when the sweep began. */
  archiveSizes?: Map<string, number>;
  /** What each trial's programs get a copy of. */
  programFiles?: ProgramFiles;
  /** The stamps of what goes into environments, by whole path, and the digests of their images, by name. */
  copies?: Map<string, string>;
  images?: Map<string, string>;
  /** The folders of the study's gold and records. */
  withheld?: string[];
  /** Those of every variant and scorer. */
  models?: Model[];
  relay?: Relay;
  /** Is told of a fault that no trial can escape. */
  onFatal?: (stop: Stop) => void;
}

export interface EnvironmentScoring {
  /** The study's, from which the commands' paths start. */
  folder: string;
  mounted: string[];
  listCommands(result: RunResult): ApartRequest[];
}

/** With the folders that the plan mounts in it. */
export type MountedRequest = PlacedRequest & { mounted: string[] };

export interface EndedEnvironment {
  event: EnvironmentEvent;
  isRescored: boolean;
  /** What to make it again from, if that is on the user's word. */
  findRequest(): MountedRequest | undefined;
}

export type Release = () => void;

/** A try that wants to be sent. */
export interface Claim {
  /** These two change once the model has answered, so they are asked anew after each wait. */
  findPricing(): Pricing;
  computeMostUsd(): number;
  /** Waits for a change. Throws a `Stop` if the run is interrupted first. */
  wait(change: Promise<void>): Promise<void>;
}

/** A limit on cost that several runs share. */
export interface SharedBudget {
  /** Waits while the calls in flight could reach the limit, and throws a `Stop` once it is reached. */
  reserve(claim: Claim): Promise<Release>;
  count(paidUsd: number): void;
}

/** Shares a run with other machines as it goes. Each method may throw a `Stop`. */
export interface Relay extends Pick<SharedBudget, 'reserve'> {
  before(): Promise<void>;
  /** The run uses an outcome only once this has settled. */
  after(paid: Spent | undefined): Promise<void>;
}

/** Whoever sits at the terminal. */
export interface Person {
  /** Gives one of the choices, if there are any, or null if the person is gone. */
  ask?(question: string, choices: string[] | undefined, signal: AbortSignal): Promise<string | null>;
  /** Takes the lines that the person has typed unasked. */
  typed?(): string[];
}

export type TracePart = 'percept' | 'memory' | 'causal' | 'guard' | 'pain' | 'action' | 'reply' | 'driver';

/** They see a run as it goes, in a replay too, and cannot affect it. */
export interface Observers {
  /** Sees a model's text as it arrives. */
  onText?: (text: string) => void;
  /** Sees what a subject senses, remembers and does, and what a driver has to say. */
  onTrace?: (part: TracePart, text: string) => void;
  /** Sees each outcome as the run uses it. */
  onOutcome?: (outcome: OutcomeEvent) => void;
  /** Sees what a live call warns of. */
  onWarning?: (text: string) => void;
}
