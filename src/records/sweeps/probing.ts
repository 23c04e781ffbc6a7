import { trialNumber } from '../../journal/grid.js';
import type { Subject } from '../../journal/schemas/sweep-events.js';
import { findScore, isRight, isSettled } from '../../journal/trial-scores.js';
import { countReruns, type Probe, type Probed, planProbes } from '../../stats/fall-search.js';
import type { SweepRecord } from './sweep-record.js';

/** A probe with the numbers of its trials. */
export type RecordedProbe = Probed & { trials: number[] };

/** Why the reruns of a subject say nothing of it. */
export type Obstacle = 'not_reproduced' | 'not_failing';

/** How far the search of one subject has come. */
export class Probing {
  readonly subject: Subject;
  readonly probes: RecordedProbe[] = [];

  constructor(
    private readonly record: SweepRecord,
    readonly row: number,
  ) {
    const { start, trials } = record;
    this.subject = start.why?.subjects[row] as Subject;
    for (const { purpose, kept, reruns } of record.probes.filter((probe) => probe.row === row)) {
      const first = countReruns(this.probes);
      const numbers = Array.from({ length: reruns }, (_, at) =>
        trialNumber(start, { row, repeat: first + at, variant: 0 }),
      );
      const scores = numbers.map((trial) => findScore(trials[trial], 0)?.score);
      this.probes.push({ purpose, kept, reruns, scores, trials: numbers });
    }
  }

  /** Whether every rerun so far has its score. */
  get isSettled(): boolean {
    return this.probes.every(({ trials }) => trials.every((trial) => isSettled(this.record.trials[trial])));
  }

  /** The first rerun keeps every call, so it has to be the subject over again. */
  get obstacle(): Obstacle | undefined {
    const [check] = this.probes;
    const event = check && this.record.trials[check.trials[0] as number];
    if (!event || !isSettled(event)) return undefined;
    if (event.digest !== this.subject.digest) return 'not_reproduced';
    return isRight(check.scores[0] ?? 0) ? 'not_failing' : undefined;
  }

  /** Those that follow the first so many probes, which have to be settled. */
  planAfter(count = this.probes.length): Probe[] {
    if (count > 0 && this.obstacle) return [];
    const done = this.probes.slice(0, count);
    // A kill may come between the two probes that confirm.
    const first = done.findIndex(({ purpose }) => purpose === 'confirm');
    const earlier = first < 0 ? done : done.slice(0, first);
    return planProbes(this.subject.calls.length, this.record.start.repeats, earlier).slice(count - earlier.length);
  }
}

export function listProbings(record: SweepRecord): Probing[] {
  return (record.start.why?.subjects ?? []).map((_, row) => new Probing(record, row));
}
