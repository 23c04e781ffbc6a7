// The reruns that explain some failed trials, as a source of trials.

import { resolve } from 'node:path';
import { describeDifference, findAnyDifference } from '../base/difference.js';
import { DivergenceError, SimAgentError } from '../base/errors.js';
import { deriveSeed } from '../base/random.js';
import { GroupStore } from '../effects/stores/group-store.js';
import { KeptHooks } from '../effects/stores/kept-hooks.js';
import { makeParentStores, makeRelatedStores } from '../effects/stores/parent-store.js';
import type { Store } from '../effects/stores/store.js';
import { openJournal } from '../journal/address.js';
import type { OutcomeEvent } from '../journal/events.js';
import { locateTrial } from '../journal/grid.js';
import type { Branch } from '../journal/schemas/branch.js';
import type { Basis } from '../journal/schemas/sweep-events.js';
import { isSettled } from '../journal/trial-scores.js';
import { computeWhyReport, type WhyReport } from '../records/reports/why-report.js';
import type { Row } from '../records/rows/row.js';
import { groupsOfRow, readRows, type Trial } from '../records/rows/sweep-rows.js';
import { readRecord } from '../records/runs/read-run.js';
import { computeRunDigest, listOutcomes } from '../records/runs/run-digest.js';
import { listProbings, Probing } from '../records/sweeps/probing.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { ScoringSetup } from '../scoring/score-trial.js';
import { type Stage, type TaskSetup, taskMaker } from '../sweep/engine/stages.js';
import type { TrialTask } from '../sweep/engine/trial-engine.js';
import { GRID, type SweepKind } from '../sweep/sweep-kind.js';
import { allowChanges, narrowStudy } from './narrowed-study.js';

export function makeRerunKind(basis: Omit<Basis, 'sweep'>, reruns: number): SweepKind<WhyReport> {
  return {
    prefix: 'why',
    report: computeWhyReport,
    checkDecisions,
    adapt(declared) {
      const study = narrowStudy(declared, basis, reruns);
      return {
        ...study,
        variants: study.variants.map((variant) => allowChanges(study, variant, basis.changes)),
      };
    },
    strategy: (study) => ({ ...GRID.strategy(study), stages }),
  };
}

/** Each stage has the next probes of every subject whose search is not over. */
function* stages(record: SweepRecord, setup: TaskSetup, { journal }: Pick<ScoringSetup, 'journal'>): Generator<Stage> {
  const subjects = [...readRows(record)].map((row, position) => new Reruns(record, setup, row, position));
  const tried = new Set<number>();
  for (;;) {
    for (const probing of listProbings(record).filter(({ isSettled }) => isSettled))
      for (const probe of probing.planAfter()) journal?.append({ type: 'probe', row: probing.row, ...probe });
    journal?.write();
    // A rerun that stays unfinished holds up only its own subject.
    const tasks = subjects.flatMap((subject) => subject.listTasks(({ number }) => !tried.has(number)));
    if (tasks.length === 0) return;
    for (const { trial } of tasks) tried.add(trial.number);
    yield { tasks };
  }
}

/** Makes the tasks of one subject. */
class Reruns {
  private readonly trials: Trial[];
  /** A judge that is shown the same output, and a command that is given the same files, are asked once. */
  private readonly groupStore = new GroupStore();
  private loaded: { outcomes: OutcomeEvent[]; stores: Store[] } | undefined;

  constructor(
    private readonly record: SweepRecord,
    private readonly setup: TaskSetup,
    row: Row,
    private readonly position: number,
  ) {
    this.trials = groupsOfRow(record.start, row, position).flat();
  }

  listTasks(isNew: (trial: Trial) => boolean): TrialTask[] {
    const { record, groupStore } = this;
    const probing = new Probing(record, this.position);
    const due = listBranches(record, probing)
      .map((branch, repeat) => ({ ...(this.trials[repeat] as Trial), branch }))
      .filter((trial) => isNew(trial) && !isSettled(record.trials[trial.number]));
    if (due.length === 0) return [];
    this.loaded ??= this.load(probing);
    const { outcomes, stores } = this.loaded;
    const makeTasks = taskMaker(record, { ...this.setup, inheritance: undefined });
    return [...makeTasks(due.map((trial) => [trial]))].map((task) => {
      const firstDrawn = probing.subject.calls[task.trial.branch?.rerun?.kept.length ?? 0];
      return { ...task, groupStore, kept: [new KeptHooks(outcomes, firstDrawn), ...stores] };
    });
  }

  private load({ subject }: Probing): { outcomes: OutcomeEvent[]; stores: Store[] } {
    const address = resolve(this.record.folder, subject.path);
    const run = readRecord(openJournal(address));
    if (computeRunDigest(run) !== subject.digest)
      throw new SimAgentError(
        `${address} is no longer the run that these reruns explain. Run "sim-agent why" on it again.`,
      );
    const outcomes = listOutcomes(run);
    const { inherited, related } = this.setup.inheritance?.outcomesFor(subject.seed) ?? {};
    return {
      outcomes,
      stores: [...makeParentStores(outcomes, true), ...makeParentStores(inherited), ...makeRelatedStores(related)],
    };
  }
}

/** One for each rerun so far. Its draw does not depend on the budget, so a `why` with more reruns reuses these. */
function listBranches({ start }: SweepRecord, { subject, probes }: Probing): Branch[] {
  const counts = new Map<string, number>();
  return probes.flatMap(({ purpose, kept, trials }) =>
    trials.map(() => {
      const name = `rerun/${purpose}/${kept}`;
      counts.set(name, (counts.get(name) ?? 0) + 1);
      const draw = deriveSeed(start.seed, `${name}/${counts.get(name)}`);
      return { changes: subject.changes, rerun: { kept: subject.calls.slice(0, kept), draw } };
    }),
  );
}

function checkDecisions(record: SweepRecord): void {
  for (const probing of listProbings(record)) {
    const branches = listBranches(record, probing);
    const begun = probing.probes.flatMap(({ trials }) => trials).filter((trial) => record.store.has(trial));
    const recorded = {
      probes: probing.probes.map(({ purpose, kept, reruns }) => ({ purpose, kept, reruns })),
      branches: begun.map((trial) => readRecord(record.store.journal(trial)).start.branch),
    };
    const due = {
      probes: probing.probes.map((_, at) => probing.planAfter(at)[0] ?? null),
      branches: begun.map((trial) => branches[locateTrial(record.start, trial).repeat]),
    };
    const difference = findAnyDifference(recorded, due);
    if (difference)
      throw new DivergenceError(`The search diverges: ${describeDifference(difference, 'in the record', 'now')}.`);
  }
}
