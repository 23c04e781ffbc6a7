import type { JournalWriter } from '../journal/writer.js';
import type { Model } from '../models/model.js';
import type { Branching } from './branching.js';
import type { RunEnvironment } from './environment/run-environment.js';
import type { CallLimits } from './limits/usage.js';

/** What all the effects of one run have in common. */
export interface RunSettings {
  seed: number;

  limits: CallLimits & { max_iterations: number };
  /** Whether the run goes on, without calls, once its calls or tokens are spent. */
  finishesOnLimit?: boolean;
  /** Every model that the run may call. */
  models: Model[];

  environment?: RunEnvironment;
  branching?: Branching;
  /** A replay has none. */
  journal?: JournalWriter;
  /** Marks the effects, where those of many trials go into one journal. */
  trial?: number;
  /** The effects are a scorer's or a proposer's. */
  isOutsidePlan?: boolean;
}
