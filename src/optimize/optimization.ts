import { SimAgentError } from '../base/errors.js';
import { deriveSeed } from '../base/random.js';
import { Effects } from '../effects/effects.js';
import { MAX_TRIALS } from '../journal/format.js';
import { trialCount } from '../journal/grid.js';
import type { CandidateEvent, ChoiceEvent, Schedule, SweepEvent, TrialEvent } from '../journal/schemas/sweep-events.js';
import { totalUsage } from '../journal/spending.js';
import { findScore, listScores } from '../journal/trial-scores.js';
import { Texts } from '../kit/texts.js';
import type { Model } from '../models/model.js';
import type { OptimizeReport } from '../records/reports/optimize-report.js';
import { computeOptimizeReport } from '../records/reports/optimize-report.js';
import type { Row } from '../records/rows/row.js';
import type { SweepPlace, Trial } from '../records/rows/sweep-rows.js';
import { groupsOfRow, readRows } from '../records/rows/sweep-rows.js';
import { CandidateScores } from '../records/sweeps/candidate-scores.js';
import { readTrial } from '../records/sweeps/read-sweep.js';
import { findBest } from '../records/sweeps/sweep-digest.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import type { ScoringSetup } from '../scoring/score-trial.js';
import { outsideGateway } from '../scoring/score-trial.js';
import type { RowChoice } from '../study/checked-rows.js';
import { checkedRows } from '../study/checked-rows.js';
import type { Study } from '../study/study.js';
import { planPathOf } from '../study/written-plan.js';
import type { OwnEffects } from '../sweep/engine/own-effects.js';
import type { Stage, TaskSetup } from '../sweep/engine/stages.js';
import { taskMaker } from '../sweep/engine/stages.js';
import type { ExtraFiles, SweepKind, SweepStrategy } from '../sweep/sweep-kind.js';
import { Breeder } from './breeder.js';
import { editOfVariant } from './edits.js';
import type { Observation } from './feedback.js';
import { checkCandidates } from './recorded-candidates.js';
import type { OptimizeBound } from './schedule.js';
import { mostTrials, optimizeBound, sizesOf } from './schedule.js';
import type { Batch, Birth } from './search.js';
import { checkChoices, Search } from './search.js';
import type { OptimizeSettings } from './settings.js';
import { readSettings } from './settings.js';
import { countEarlierUses, splitRows } from './split.js';
import { OPTIMIZE_TEXTS } from './texts.js';
import { makeWinnerFiles } from './winner-files.js';

/** A search for a better plan, as a source of trials. */
export const OPTIMIZATION: SweepKind<OptimizeReport> = {
  prefix: 'optimize',
  report: computeOptimizeReport,
  checkDecisions: checkChoices,
  strategy: (study) => new OptimizeStrategy(study),
};

/** The most that an optimisation of these rows can do. */
export function checkOptimization(study: Study, rows: Row[]): OptimizeBound {
  const settings = readSettings(study);
  return optimizeBound(
    study,
    settings,
    sizesOf(settings, study.variants.length, splitRows(rows, study, settings, study.seed).split),
  );
}

class OptimizeStrategy implements SweepStrategy {
  readonly models: Model[];
  private readonly settings: OptimizeSettings;
  private split: Schedule['split'] | undefined;

  constructor(private readonly study: Study) {
    this.settings = readSettings(study);
    this.models = this.settings.proposer ? [this.settings.proposer] : [];
    Object.assign(study.texts.used, OPTIMIZE_TEXTS);
  }

  async rows({ seed, onSkipped, sweep }: RowChoice & { seed: number }): Promise<Row[]> {
    const all: Row[] = [];
    for await (const row of checkedRows(this.study, { seed, onSkipped, sweep })) all.push(row);
    const { rows, split } = splitRows(all, this.study, this.settings, seed);
    this.split = split;
    return rows;
  }

  opening(record: SweepPlace): SweepEvent {
    const { study, settings } = this;
    const { start } = record;
    const sizes = sizesOf(settings, study.variants.length, this.split as Schedule['split']);
    const slots = Array.from({ length: sizes.generations * sizes.children }, (_, at) => {
      const name = `g${Math.floor(at / sizes.children) + 1}.${(at % sizes.children) + 1}`;
      return { name, folder: `${sizes.declared + at + 1}-${name}`, agents: [], oracles: [], models: [], params: {} };
    });
    const variants = [...start.variants, ...slots];
    if (trialCount({ ...start, variants }) > MAX_TRIALS)
      throw new SimAgentError(
        `The rows times the candidates come to more than the limit of ${MAX_TRIALS}. Use fewer of either.`,
      );
    const optimize = {
      scorer: settings.scorer,
      ...sizes,
      capUsd: study.maxCostUsd,
      planPaths: study.variants.map(({ compiled }) => planPathOf(compiled)),
      earlierUses: countEarlierUses(record, sizes.split.test, study.dataset.id),
    };
    return {
      ...start,
      variants,
      optimize,
      comparisons: [],
      curves: undefined,
      requirements: undefined,
      race: undefined,
    };
  }

  checkRecord(record: SweepRecord): void {
    checkCandidates(this.study, this.settings, record);
  }

  async *stages(
    record: SweepRecord,
    setup: TaskSetup,
    outside: Pick<ScoringSetup, 'journal' | 'services'>,
  ): AsyncGenerator<Stage> {
    const { start } = record;
    const schedule = start.optimize as Schedule;
    const rows = [...readRows(record)];
    const breeder = new Breeder(
      this.study,
      this.settings,
      record,
      new Texts(start.texts, OPTIMIZE_TEXTS),
      rows.slice(0, schedule.split.feedback),
    );
    const candidates = record.candidates as CandidateEvent[];
    const note = (event: CandidateEvent | ChoiceEvent): void => {
      outside.journal?.append(event);
      outside.journal?.write();
    };
    for (const [place, variant] of this.study.variants.entries()) {
      const own = {
        place,
        parent: null,
        change: 'declared',
        reason: null,
        edit: editOfVariant(variant, place),
        rejected: null,
      };
      if (!candidates[place])
        note({
          type: 'candidate',
          ...own,
          canBeParent: breeder.canBeParent(variant.compiled),
          proposing: totalUsage([]),
        });
      breeder.admit(candidates[place] as CandidateEvent);
    }
    const tasksOf = taskMaker(record, setup);
    const search = new Search(record);
    for (const step of search.steps()) {
      if ('choice' in step) {
        if (!search.isRecorded(step)) note(step.choice);
      } else if ('birth' in step) {
        if (!search.isRecorded(step))
          note(await this.breed(breeder, step.birth, record, rows, outside, setup.ownEffects));
        breeder.admit(candidates[step.birth.place] as CandidateEvent);
      } else if (!search.isRecorded(step)) {
        const done = record.trials.filter(search.isSettled).length;
        const groups = groupsFor(step.batches, start, rows);
        const isDue = ({ number }: Trial): boolean => !search.isSettled(record.trials[number]);
        const left = groups.flat().filter(isDue).length;
        yield {
          tasks: tasksOf(groups, isDue),
          trials: search.isFrozen ? done + left : mostTrials(schedule, start.repeats),
        };
        if (!search.isRecorded(step)) return;
      }
    }
  }

  readonly makeFiles = (record: SweepRecord): ExtraFiles | undefined => {
    const scores = new CandidateScores(record);
    if (!scores.isComplete) return undefined;
    return makeWinnerFiles(this.study, record, findBest(record), [...readRows(record)].slice(scores.rowsOf('test')[0]));
  };

  private async breed(
    breeder: Breeder,
    birth: Birth,
    record: SweepRecord,
    rows: Row[],
    { journal, services }: Pick<ScoringSetup, 'journal' | 'services'>,
    ownEffects: OwnEffects | undefined,
  ): Promise<CandidateEvent> {
    const { start } = record;
    const at = start.scorers.findIndex(({ name }) => name === this.settings.scorer);
    const seen = groupsFor([{ candidate: birth.parent, rows: birth.rows }], start, rows)
      .flat()
      .map((trial): Observation => {
        const event = record.trials[trial.number] as TrialEvent;
        const reasons = [
          ...listScores(event).map(({ reason }) => reason),
          event.status === 'failed' && event.error,
        ].filter((reason) => typeof reason === 'string');
        return { row: trial.row, run: readTrial(record, trial), score: findScore(event, at)?.score ?? 0, reasons };
      });
    const seed = deriveSeed(start.seed, `child/${birth.place}`);
    const name = `(proposer-${start.variants[birth.place]?.name})`;
    const gateway = outsideGateway({ seed, journal, models: this.models }, services, ownEffects?.forResume(name));
    try {
      const effects = Effects.outsidePlan(gateway, name, null);
      return { ...(await breeder.child(birth, seen, effects)), proposing: gateway.spending.toSweepUsage() };
    } finally {
      await gateway.close();
    }
  }
}

/** The trials of some batches, each once, in groups that have the same row and repeat. */
function groupsFor(batches: Batch[], start: SweepEvent, rows: Row[]): Trial[][] {
  const wanted = new Map<number, Set<number>>();
  for (const { candidate, rows: own } of batches)
    for (const row of own) wanted.set(row, new Set(wanted.get(row)).add(candidate));
  return [...wanted].flatMap(([position, candidates]) =>
    groupsOfRow(start, rows[position] as Row, position).map((group) =>
      group.filter(({ variant }) => candidates.has(variant)),
    ),
  );
}
