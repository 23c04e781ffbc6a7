import { GroupStore } from '../effects/stores/group-store.js';
import type { OutcomeEvent } from '../journal/events.js';
import type { Inheritance } from './inheritance.js';
import type { SweepRecord, Trial } from './sweep-record.js';
import { groupsOf } from './sweep-record.js';
import type { RunTrial } from './trial.js';
import type { TrialTask } from './trial-engine.js';

/**
 * A sweep's own stream of trials: every row, repeat and variant that has no scores yet, in order.
 * `runOf` gives nothing for a trial that is to stay unfinished. `paidBefore` gives what a trial's journal holds.
 */
export function* unscoredTrials(
  record: SweepRecord,
  runOf: (trial: Trial) => RunTrial | undefined,
  {
    paidBefore = () => [],
    inheritance,
  }: { paidBefore?: (trial: Trial) => OutcomeEvent[]; inheritance?: Inheritance } = {},
): Generator<TrialTask> {
  for (const group of groupsOf(record)) {
    const unscored = group.filter(({ number }) => !record.trials[number]?.scores);
    const groupStore = group.length > 1 && unscored.length > 0 ? new GroupStore() : undefined;
    if (groupStore) for (const outcome of group.flatMap(paidBefore)) groupStore.put(outcome);
    const inherited = unscored[0] && inheritance?.outcomesFor(unscored[0].seed);
    for (const trial of unscored) {
      const run = runOf(trial);
      if (run) yield { trial, run, groupStore, inherited };
    }
  }
}
