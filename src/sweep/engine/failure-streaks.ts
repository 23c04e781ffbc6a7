import { blameFor, Stop, type StopReason } from '../../base/stop.js';
import { plural } from '../../base/text.js';
import type { SweepEvent, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { isGap, listEntries, NO_FAULTS } from '../../journal/trial-scores.js';
import type { Trial } from '../../records/rows/sweep-rows.js';

/** The first trials stop a sweep once they have failed alike in so many rows, or so many times. */
const FIRST_ROWS = 3;
const FIRST_TRIALS = 10;
/** After a success, a fault is likelier to lie in some rows, so it takes more of them. */
const LATER_ROWS = 10;

/** The trials that a fault left unfinished before this process began, and the number of their rows. */
export type EarlierFailures = { trials: ReadonlySet<number>; rows: number };

type Failure = { row: Trial['row']['id']; worker: string | undefined; error: string };

/** Nothing is wrong with the journals, so the calls in flight may finish. */
export class AlikeStop extends Stop {}

/** A trial that its plan failed has its scores, so it is a result and no fault. */
export function hasFault({ scores, reason }: TrialEvent): boolean {
  return !scores && !NO_FAULTS.includes(reason ?? '');
}

/** The failures since the last success, by their reason. */
class Streak {
  hasSucceeded = false;
  readonly failures = new Map<string, Failure[]>();

  /** `whose` follows "3 trials". */
  constructor(readonly whose = '') {}

  succeed(): void {
    this.hasSucceeded = true;
    if (this.failures.size > 0) this.failures.clear();
  }

  fail(reason: string, failure: Failure): void {
    if (!this.failures.get(reason)?.push(failure)) this.failures.set(reason, [failure]);
  }
}

/** Stops a sweep once all its runs, one variant's runs or one scorer keep failing for the same reason. */
export class FailureStreaks {
  private readonly runs = new Streak();
  private readonly scorers: Streak[];
  /** Only those of which a trial has been given out. */
  private readonly variants = new Map<number, Streak>();
  /** The workers that have run a trial to its end. This machine goes by `undefined`. */
  private readonly soundWorkers = new Set<string | undefined>();
  /** Those of the streaks that have a failure. */
  private readonly open = new Set<Streak>();
  private underWay = 0;

  constructor(
    private readonly start: Pick<SweepEvent, 'variants' | 'scorers' | 'parent'>,
    private readonly earlier: EarlierFailures,
  ) {
    this.scorers = start.scorers.map(({ name }) => new Streak(` at the scorer ${name}`));
  }

  /** Passes tasks on, and throws an `AlikeStop` in place of one that would fail too. */
  *guard<Task extends { trial: Trial }>(tasks: Iterable<Task>): Generator<Task> {
    for (const task of tasks) {
      if (this.underWay === 0) this.throwIfFailing();
      const { variant } = task.trial;
      if (!this.variants.has(variant))
        this.variants.set(variant, new Streak(` of ${this.start.variants[variant]?.name}`));
      yield task;
    }
  }

  begin(): void {
    this.underWay += 1;
  }

  end(): void {
    this.underWay -= 1;
  }

  note({ number, variant, row }: Trial, event: TrialEvent, worker?: string): void {
    const fail = (streak: Streak, reason: string, error: string): void => {
      if (NO_FAULTS.includes(reason) || this.earlier.trials.has(number)) return;
      streak.fail(reason, { row: row.id, worker, error });
      this.open.add(streak);
    };
    const succeed = (streak: Streak): void => {
      streak.succeed();
      this.open.delete(streak);
    };
    const entries = listEntries(event);
    if (entries) this.soundWorkers.add(worker);
    for (const streak of [this.runs, this.variants.get(variant) as Streak])
      if (entries) succeed(streak);
      else fail(streak, event.reason ?? '', event.error ?? '');
    // These scores were given without asking the scorer.
    if ((event.partial ?? event).status === 'failed') return;
    for (const [at, entry] of entries?.entries() ?? []) {
      const streak = this.scorers[at] as Streak;
      if (!isGap(entry)) {
        const wasAsked =
          !entry.overridden &&
          (!entry.isIdle || entry.class !== undefined) &&
          this.start.scorers[at]?.against?.[variant] !== variant;
        if (wasAsked) succeed(streak);
      }
      // A scorer that works may still refuse some outputs, however many.
      else if (!streak.hasSucceeded || blameFor(entry.missing) !== 'plan') fail(streak, entry.missing, entry.error);
    }
  }

  /**
   * Whether the next trial should wait for those under way, here and `elsewhere`. A failure often comes back sooner
   * than a reply, so they may yet clear the doubt.
   */
  holdsBack(elsewhere = 0): boolean {
    if (this.open.size === 0 || this.underWay + elsewhere === 0) return false;
    const hasOnlyFailed = (streak: Streak): boolean => !streak.hasSucceeded && this.open.has(streak);
    return [this.runs, ...this.scorers].some(hasOnlyFailed) || this.findStop(0) !== undefined;
  }

  /**
   * How many more trials a queue may be given, which holds some and has so many slots. Until each variant has run a
   * trial to its end, that is only what it can run at once.
   */
  findRoom(held: number, slots: number): number {
    // Workers go on with all that they hold, so a streak that is longer than their slots could explain is not waited out.
    if (held > 0) this.throwIfFailing(Math.max(1, slots));
    if (this.holdsBack(held)) return 0;
    const isProven = [this.runs, ...this.variants.values()].every(({ hasSucceeded }) => hasSucceeded);
    return isProven ? Number.POSITIVE_INFINITY : Math.max(FIRST_ROWS, slots) - held;
  }

  private throwIfFailing(spareRows = 0): void {
    const stop = this.findStop(spareRows);
    if (stop) throw stop;
  }

  /** With `spareRows`, a streak has to be longer by so many rows. */
  private findStop(spareRows: number): AlikeStop | undefined {
    const { soundWorkers, earlier } = this;
    for (const streak of this.open) {
      for (const [reason, all] of streak.failures) {
        // A fault may be one worker's alone.
        const counted = all.filter(({ worker }) => soundWorkers.size === 0 || soundWorkers.has(worker));
        // Each resume bears as many more rows as have failed so far, so that it soon gets past any run of bad ones.
        const rows = Math.max(streak.hasSucceeded ? LATER_ROWS : FIRST_ROWS, earlier.rows) + spareRows;
        const trials = streak.hasSucceeded || spareRows > 0 ? Infinity : Math.max(FIRST_TRIALS, earlier.trials.size);
        if (counted.length >= trials || new Set(counted.map(({ row }) => row)).size >= rows)
          return this.makeStop(streak, reason, counted);
      }
    }
    return undefined;
  }

  private makeStop(streak: Streak, reason: string, failures: Failure[]): AlikeStop {
    const isScorer = this.scorers.includes(streak);
    const count = plural(failures.length, 'trial');
    const what = isScorer ? `${count} failed alike${streak.whose}` : `${count}${streak.whose} failed alike`;
    const cure =
      this.start.parent === null
        ? 'Mend that and resume, or fork the sweep if that changes its files. If only these rows are at fault, a resume goes past them.'
        : 'Mend that and rescore again. If only these rows are at fault, the next rescoring goes past them.';
    return new AlikeStop(
      (isScorer ? 'scorer_error' : reason) as StopReason,
      `It stopped since ${what}, one after the other. The first: ${failures[0]?.error} ${cure}`,
    );
  }
}
