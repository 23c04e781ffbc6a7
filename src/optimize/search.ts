import { roundFloatNoise } from '../base/json.js';
import { pick, randomStream, shuffled } from '../base/random.js';
import type { CandidateEvent, Schedule, TrialEvent } from '../journal/sweep-events.js';
import type { SweepRecord } from '../records/sweep-record.js';
import { totalUsage } from '../records/sweep-report.js';
import { mean } from '../stats/statistics.js';
import { roundsOf } from './schedule.js';

/** A candidate's trials on some rows, which go by their positions. */
export type Batch = { candidate: number; rows: number[] };

/** A child that is to be made, from what its parent did on these feedback rows. */
export type Birth = { place: number; parent: number; rows: number[] };

export type SearchStep = { batches: Batch[] } | { birth: Birth };

/** Trials vary in cost, so this much more than their mean is set aside. */
const COST_MARGIN = 1.5;
/** Of each generation, this share comes from the best so far. */
const SHARE_OF_BEST = 0.75;

/**
 * The course of an optimisation. It goes by the record alone, and says only what it needs next. So it is the same with
 * any jobs, after a resume and on a queue, and a report or a replay can follow it without running anything.
 */
export class Search {
  best = 0;
  /** Set once the winner is frozen. */
  isFrozen = false;
  /** Whether the cost cap ended it before its last generation. */
  endedEarly = false;
  private readonly schedule: Schedule;
  private readonly scorer: number;
  /** Those that have run every selection row. */
  private readonly finalists: number[] = [];
  private readonly counted = new Set<TrialEvent>();
  private readonly costs = new Map<number, { costUsd: number; trials: number }>();
  private spentUsd = 0;
  private costliestBirthUsd = 0;

  constructor(private readonly record: SweepRecord) {
    this.schedule = record.start.optimize as Schedule;
    this.scorer = record.start.scorers.findIndex(({ name }) => name === this.schedule.scorer);
  }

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
        const { rejected, proposing } = (this.record.candidates ?? [])[birth.place] as CandidateEvent;
        this.spentUsd += proposing.costUsd;
        this.costliestBirthUsd = Math.max(this.costliestBirthUsd, proposing.costUsd);
        if (rejected === null) made.push(birth.place);
      }
      yield* this.halve(generation, made);
    }
    this.isFrozen = true;
    yield { batches: [...new Set([0, this.best])].map((candidate) => ({ candidate, rows: this.rowsOf('test') })) };
  }

  isRecorded(step: SearchStep): boolean {
    if ('birth' in step) return this.record.candidates?.[step.birth.place] !== undefined;
    return step.batches.every(({ candidate, rows }) => this.trialsOf(candidate, rows).every((trial) => trial?.scores));
  }

  rowsOf(part: keyof Schedule['split']): number[] {
    const { split } = this.schedule;
    const first = { feedback: 0, selection: split.feedback, test: split.feedback + split.selection }[part];
    return Array.from({ length: split[part] }, (_, at) => first + at);
  }

  trialsOf(candidate: number, rows: number[]): (TrialEvent | undefined)[] {
    const { start, trials } = this.record;
    return rows.flatMap((row) =>
      Array.from(
        { length: start.repeats },
        (_, repeat) => trials[(row * start.repeats + repeat) * start.variants.length + candidate],
      ),
    );
  }

  /** Its mean over the repeats of a row, or nothing if it has not run that. */
  scoreOf(candidate: number, row: number): number | undefined {
    const score = mean(
      this.trialsOf(candidate, [row]).map((trial) => trial?.scores?.[this.scorer]?.score ?? Number.NaN),
    );
    return Number.isNaN(score) ? undefined : score;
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
    }
    this.finalists.push(...(generation === 0 ? [0] : []), ...challengers);
    this.best = this.ranked([this.best, ...challengers], order)[0] as number;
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
    const candidate = trial.trial % this.record.start.variants.length;
    const { costUsd = 0, trials = 0 } = this.costs.get(candidate) ?? {};
    const cost = trial.usage.costUsd + trial.scoring.costUsd;
    this.counted.add(trial);
    this.costs.set(candidate, { costUsd: costUsd + cost, trials: trials + 1 });
    this.spentUsd += cost;
  }

  /** Whether so many more trials leave enough for the test, if each cost what the costliest candidate's do. */
  private canAfford(trials: number, proposingUsd = 0): boolean {
    const { capUsd, split } = this.schedule;
    const each = COST_MARGIN * Math.max(0, ...[...this.costs.values()].map((cost) => cost.costUsd / cost.trials));
    const neededUsd = COST_MARGIN * proposingUsd + each * (trials + 2 * split.test * this.record.start.repeats);
    this.endedEarly ||= capUsd !== null && this.spentUsd + neededUsd > capUsd;
    return !this.endedEarly;
  }
}
