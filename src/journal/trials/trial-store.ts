import type { JournalSource } from '../source.js';

/** The journals of a sweep's trials, by their numbers in the grid. */
export interface TrialStore {
  /** Whether the trial's first event is there. */
  has(trial: number): boolean;
  journal(trial: number): JournalSource;
  /** Whether the journal has no end, in a file that a loss of power may have cut short. */
  lacksEnd(trial: number): boolean;
  /** Throws a `JournalError` if a file that belongs to no one trial was changed. */
  verify(): void;
}
