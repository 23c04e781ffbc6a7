import { SimAgentError } from '../../base/errors.js';
import { GroupStore } from '../../effects/stores/group-store.js';
import { isPairwise } from '../../journal/trial-scores.js';
import { rowsToRun } from '../../records/reports/race-report.js';
import type { Trial } from '../../records/rows/sweep-rows.js';
import { readGroups } from '../../records/rows/sweep-rows.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import type { ScoringSetup } from '../../scoring/score-trial.js';
import { Race } from '../../stats/race.js';
import type { Inheritance } from '../inheritance.js';
import { indexOverrides } from '../overrides.js';
import { readPaidOutcomes, trialReader } from './live-trials.js';
import type { OwnEffects } from './own-effects.js';
import { isRival, Rivals } from './rivals.js';
import { drawGroups } from './row-order.js';
import type { RunTrial } from './trial.js';
import type { TrialTask } from './trial-engine.js';

export interface TaskSetup {
  /** Gives nothing for a trial that is to stay unfinished. */
  runOf(trial: Trial): RunTrial | undefined;
  inheritance?: Inheritance;
  /** Only in a resume: what the sweep's own journal holds. */
  ownEffects?: OwnEffects;
}

/** Streams of trials. Each is asked for only once the one before it has ended, so it may depend on their scores. */
export type Stages = Iterable<Stage> | AsyncIterable<Stage>;

export type Stage = {
  tasks: Iterable<TrialTask>;
  /** How many trials the whole may still come to, if that has changed. */
  trials?: number;
};

/** A sweep's own trials: every row, repeat and variant that has no scores yet. A race goes batch by batch. */
export function* planStages(
  record: SweepRecord,
  setup: TaskSetup,
  { journal }: Pick<ScoringSetup, 'journal'> = {},
): Generator<Stage> {
  const tasksOf = taskMaker(record, setup);
  if (!record.start.race || record.start.race.result) return yield { tasks: tasksOf(drawGroups(record)) };
  // A race's rows are recorded in a seeded order.
  const groups = readGroups(record);
  const race = new Race(record);
  try {
    while (!race.isOver) {
      const batch = Array.from({ length: race.batchRows * record.start.repeats }, () => groups.next().value as Trial[]);
      const trials = rowsToRun(record.start, race).reduce((sum, rows) => sum + rows * record.start.repeats, 0);
      yield {
        tasks: tasksOf(batch.map((group) => group.filter(({ variant }) => race.alive.includes(variant)))),
        trials,
      };
      if (!race.advance()) {
        if (race.problem) throw new SimAgentError(race.problem);
        return;
      }
      for (const drop of race.dropped.slice(record.drops.length)) journal?.append({ type: 'drop', ...drop });
      journal?.write();
    }
  } finally {
    groups.return(undefined);
  }
}

/** Gives the tasks for groups of trials that have the same row and repeat. By default, those that lack a score are due. */
export function taskMaker(
  record: SweepRecord,
  { runOf, inheritance, ownEffects }: TaskSetup,
): (groups: Iterable<Trial[]>, isDue?: (trial: Trial) => boolean) => Generator<TrialTask> {
  const { scorers } = record.start;
  const overridesOf = indexOverrides(record.start);
  const read = trialReader(record);
  return function* (groups, isDue = ({ number }) => !record.trials[number]?.scores) {
    for (const group of groups) {
      const unscored = group.filter(isDue);
      const groupStore = group.length > 1 && unscored.length > 0 ? new GroupStore() : undefined;
      if (groupStore && ownEffects)
        for (const outcome of group.flatMap((trial) => readPaidOutcomes(record, trial))) groupStore.put(outcome);
      const inherited = unscored[0] && inheritance?.outcomesFor(unscored[0].seed);
      const coming = unscored.map((trial) => ({ trial, run: runOf(trial) })).filter(({ run }) => run);
      const rivals = findRivals(
        record,
        group,
        coming.map(({ trial }) => trial.variant),
        read,
      );
      // Rivals go first, so that a stop leaves fewer trials without one.
      if (rivals)
        coming.sort(
          (left, right) => Number(isRival(scorers, right.trial.variant)) - Number(isRival(scorers, left.trial.variant)),
        );
      for (const { trial, run } of coming)
        if (run)
          yield {
            trial,
            run,
            groupStore,
            ...inherited,
            rivals,
            recorded: ownEffects?.forResume(trial.number),
            overrides: overridesOf(trial.number),
          };
    }
  };
}

/** Nothing, unless the sweep has a pairwise judge. */
export function findRivals(
  record: SweepRecord,
  group: Trial[],
  coming: number[],
  read: (trial: Trial) => RunTrial,
): Rivals | undefined {
  if (!record.start.scorers.some(isPairwise)) return undefined;
  return new Rivals(record, group, coming, (trial) => read(trial)({}));
}
