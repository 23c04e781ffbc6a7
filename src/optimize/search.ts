import { DivergenceError } from '../base/errors.js';
import { roundFloatNoise } from '../base/json.js';
import { pick, randomStream, shuffled } from '../base/random.js';
import { locateTrial } from '../journal/grid.js';
import type { CandidateEvent, ChoiceEvent, TrialEvent } from '../journal/schemas/sweep-events.js';
import { Spending, totalUsage } from '../journal/spending.js';
import { CandidateScores } from '../records/sweeps/candidate-scores.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { mean } from '../stats/statistics.js';
import { roundsOf } from './schedule.js';

/** A candidate's trials on some rows, which go by their positions. */
export type Batch = { candidate: number; rows: number[] };

/** A child that is to be made, from what its parent did on these feedback rows. */
export type Birth = { place: number; parent: number; rows: number[] };

type SearchStep = { batches: Batch[] } | { birth: Birth } | { choice: ChoiceEvent; number: number };

/** Trials vary in cost, so this much more than their mean is set aside. */
const COST_MARGIN = 1.5;
/** Of each generation, this share comes from the best so far. */
const SHARE_OF_BEST = 0.75;

/**
 * The course of an optimisation. It goes by the record alone, and says only what it needs next. So it is the same with
 * any jobs, after a resume and on a queue, and a replay can follow it without running anything.
 */
export class Search extends CandidateScores {
  private best = 0;
  /** Set once the winner is frozen. */
  isFrozen = false;
  /** Whether the cost cap ended it before its last generation. */
  private endedEarly = false;
  private choices = 0;
  /** Those that have run every selection row. */
  private readonly finalists: number[] = [];
  private readonly counted = new Set<TrialEvent>();
  private readonly costs = new Map<number, { spending: Spending; trials: number }>();
  private readonly spending = new Spending();
  private costliestBirthUsd = 0;

  /** Each step has to be in the record before the next is asked for. */
  *steps(): Generator<SearchStep> {
    const { declared, generations, children } = this.schedule;
    yield* this.halve(
      0,
      Array.from({ length: declared - 1 }, (_, at) => at + 1),
    );
    for (let generation = 1; generation <= generations && !this.endedEarly; generation++) {
      const births = this.birthsOf(generation, declared + (generation - 1) * children);
      if (!(yield* this.runIfAffordable(births.map(({ parent, rows }) => ({ candidate: parent, rows }))))) break;
      const made: number[] = [];
      for (const birth of births) {
        if (!this.canAfford(0, this.costliestBirthUsd)) break;
        yield { birth };
        const { rejected, proposing } = this.record.candidates[birth.place] as CandidateEvent;
        this.spending.addUsage(proposing);
        this.costliestBirthUsd = Math.max(this.costliestBirthUsd, proposing.costUsd);
        if (rejected === null) made.push(birth.place);
      }
      yield* this.halve(generation, made);
    }
    if (this.endedEarly) yield this.choose(generations, 'stop', []);
    yield this.choose(generations, 'winner', [this.best]);
    this.isFrozen = true;
    yield { batches: [...new Set([0, this.best])].map((candidate) => ({ candidate, rows: this.rowsOf('test') })) };
  }

  isRecorded(step: SearchStep): boolean {
    if ('choice' in step) return this.record.choices.length > step.number;
    if ('birth' in step) return this.record.candidates?.[step.birth.place] !== undefined;
    return step.batches.every(({ candidate, rows }) => this.trialsOf(candidate, rows).every(this.isSettled));
  }

  private choose(generation: number, what: ChoiceEvent['what'], candidates: number[]): SearchStep {
    return { choice: { type: 'choice', generation, what, candidates }, number: this.choices++ };
  }

  /** The best so far stays in every round, which costs nothing once it has run every row. */
  private *halve(generation: number, entrants: number[]): Generator<SearchStep> {
    const order = shuffled(this.rowsOf('selection'), randomStream(this.record.start.seed, `rows/${generation}`));
    const rounds = roundsOf(entrants.length, order.length);
    let challengers = entrants;
    // One row first, to learn what a trial of each costs.
    yield* this.runIfAffordable([this.best, ...entrants].map((candidate) => ({ candidate, rows: order.slice(0, 1) })));
    for (const [at, size] of (rounds.length > 0 ? rounds.map(({ rows }) => rows) : [order.length]).entries()) {
      const rows = order.slice(0, size);
      if (!(yield* this.runIfAffordable([this.best, ...challengers].map((candidate) => ({ candidate, rows }))))) return;
      challengers = this.ranked(challengers, rows).slice(0, rounds[at + 1]?.challengers ?? 1);
      if (challengers.length > 0) yield this.choose(generation, 'kept', challengers);
    }
    this.finalists.push(...(generation === 0 ? [0] : []), ...challengers);
    this.best = this.ranked([this.best, ...challengers], order)[0] as number;
    yield this.choose(generation, 'best', [this.best]);
  }

  /** Ties go to the cheaper, and then to the earlier. */
  private ranked(candidates: number[], rows: number[]): number[] {
    const entries = candidates.map((candidate) => {
      const { costUsd, calls, inputTokens, outputTokens } = totalUsage(
        this.trialsOf(candidate, rows).map((trial) => trial?.usage),
      );
      const score = roundFloatNoise(mean(rows.map((row) => this.scoreOf(candidate, row) as number)));
      return { candidate, score, costUsd, calls, tokens: inputTokens + outputTokens };
    });
    entries.sort(
      (a, b) =>
        b.score - a.score ||
        a.costUsd - b.costUsd ||
        a.calls - b.calls ||
        a.tokens - b.tokens ||
        a.candidate - b.candidate,
    );
    return entries.map(({ candidate }) => candidate);
  }

  private birthsOf(generation: number, firstPlace: number): Birth[] {
    const { children, feedbackRows } = this.schedule;
    const random = randomStream(this.record.start.seed, `parents/${generation}`);
    const canBeParent = (candidate: number): boolean => this.record.candidates?.[candidate]?.canBeParent === true;
    const leaders = this.leaders(this.finalists.filter(canBeParent));
    const pool =
      leaders.length > 0 ? leaders : Array.from({ length: this.schedule.declared }, (_, at) => at).filter(canBeParent);
    return Array.from({ length: children }, (_, child) => ({
      place: firstPlace + child,
      parent: child < SHARE_OF_BEST * children && canBeParent(this.best) ? this.best : pick(pool, random),
      rows: shuffled(this.rowsOf('feedback'), random).slice(0, feedbackRows),
    }));
  }

  /** Each candidate once for every selection row on which it leads some other, so that a specialist has children too. */
  private leaders(candidates: number[]): number[] {
    const leading = this.rowsOf('selection').flatMap((row) => {
      const scores = candidates.map((candidate) => this.scoreOf(candidate, row) as number);
      const top = candidates.filter((_, at) => scores[at] === Math.max(...scores));
      return top.length < candidates.length ? top : [];
    });
    return leading.length > 0 ? leading : candidates;
  }

  private *runIfAffordable(batches: Batch[]): Generator<SearchStep, boolean> {
    const trials = (): (TrialEvent | undefined)[] =>
      batches.flatMap(({ candidate, rows }) => this.trialsOf(candidate, rows));
    // After a resume the record is ahead of the search, so only what the search has come to may count.
    if (!this.canAfford(trials().filter((trial) => !trial || !this.counted.has(trial)).length)) return false;
    yield { batches };
    for (const trial of trials()) if (trial && !this.counted.has(trial)) this.count(trial);
    return true;
  }

  private count(trial: TrialEvent): void {
    const { variant } = locateTrial(this.record.start, trial.trial);
    const { spending = new Spending(), trials = 0 } = this.costs.get(variant) ?? {};
    for (const total of [spending, this.spending]) total.addUsage(totalUsage([trial.usage, trial.scoring]));
    this.counted.add(trial);
    this.costs.set(variant, { spending, trials: trials + 1 });
  }

  /** Whether so many more trials leave enough for the test, if each cost what the costliest candidate's do. */
  private canAfford(trials: number, proposingUsd = 0): boolean {
    const { capUsd, split } = this.schedule;
    const each =
      COST_MARGIN * Math.max(0, ...[...this.costs.values()].map((cost) => cost.spending.costUsd / cost.trials));
    const neededUsd = COST_MARGIN * proposingUsd + each * (trials + 2 * split.test * this.record.start.repeats);
    this.endedEarly ||= capUsd !== null && this.spending.costUsd + neededUsd > capUsd;
    return !this.endedEarly;
  }
}

/** Throws unless the record's choices are among those that its scores lead to, in their order. */
export function checkChoices(record: SweepRecord): void {
  const search = new Search(record);
  const due: ChoiceEvent[] = [];
  for (const step of search.steps()) {
    if ('choice' in step) due.push(step.choice);
    else if (!search.isRecorded(step)) break;
  }
  let next = 0;
  for (const { what, candidates } of record.choices) {
    next =
      due.findIndex(
        (choice, at) => at >= next && choice.what === what && String(choice.candidates) === String(candidates),
      ) + 1;
    const names = candidates.map((place) => record.start.variants[place]?.name).join(', ');
    if (next === 0)
      throw new DivergenceError(
        `The search diverges: its scores do not lead to the recorded choice, ${what} ${names}.`,
      );
  }
}
