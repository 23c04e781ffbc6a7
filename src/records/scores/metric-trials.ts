import { hashJson } from '../../base/hash.js';
import { listRepeats } from '../../journal/grid.js';
import type { Metric } from '../../journal/schemas/sweep-events.js';
import { findScore } from '../../journal/trial-scores.js';
import type { Forecast, Prediction } from '../../stats/metrics.js';
import { makeRowTest } from '../reports/race-report.js';
import { groupOf } from '../rows/row.js';
import { readRows } from '../rows/sweep-rows.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { type Answered, Predictions } from './predictions.js';

/** A trial of some variant. `place` is the same for the other variants' trials of its row and repeat. */
export type MetricTrial = { trial: number; row: number; place: number; unit: number };

/** The trials that each of a sweep's metrics rests on. */
export class MetricTrials {
  /** For each row, the first row of its cluster. */
  private readonly units: number[] = [];
  private readonly predictions = new Predictions();

  constructor(private readonly record: SweepRecord) {
    const { cluster, goldColumns, metrics = [] } = record.start;
    const hasClasses = metrics.some(({ kind }) => kind === 'macro-f1');
    const firsts = new Map<string | number, number>();
    for (const row of readRows(record)) {
      const key = cluster === undefined ? this.units.length : groupOf(row, cluster, goldColumns);
      firsts.set(key, firsts.get(key) ?? this.units.length);
      this.units.push(firsts.get(key) as number);
      if (hasClasses) this.predictions.addRow(row);
    }
  }

  listAll(variant: number): MetricTrial[] {
    const { start } = this.record;
    const hasPart = makeRowTest(this.record);
    return this.units.flatMap((unit, row) =>
      (hasPart(row, variant) ? listRepeats(start, row, variant) : []).map((trial, repeat) => ({
        trial,
        row,
        place: row * start.repeats + repeat,
        unit,
      })),
    );
  }

  /** A hook sees every score, so it gets the trials that have them all. `basis` tells whether those are still the same. */
  listScored(variant: number): { trials: MetricTrial[]; basis: string } {
    const trials = this.listAll(variant).filter(({ trial }) => this.record.trials[trial]?.scores);
    return { trials, basis: hashJson(trials.map(({ place }) => place)) };
  }

  listForecasts(metric: number, variant: number): (MetricTrial & Forecast)[] {
    const scorer = this.findScorer(metric);
    return this.listAll(variant).flatMap((each) => {
      const event = this.record.trials[each.trial];
      const [score, confidence = null] = [findScore(event, scorer)?.score, event?.confidences?.[metric]];
      return score === undefined || confidence === null ? [] : { ...each, score, confidence };
    });
  }

  listPredictions(metric: number, variant: number): (MetricTrial & Answered & Prediction)[] {
    const scorer = this.findScorer(metric);
    const answered = this.listAll(variant).flatMap((each) => {
      const event = this.record.trials[each.trial];
      const score = findScore(event, scorer);
      if (!score) return [];
      return { ...each, gold: event?.classes?.[metric] ?? '', answer: score.answer, isRight: score.score === 1 };
    });
    return this.predictions.classify(answered);
  }

  private findScorer(metric: number): number {
    const { scorers, metrics = [] } = this.record.start;
    return scorers.findIndex(({ name }) => name === (metrics[metric] as Metric).scorer);
  }
}
