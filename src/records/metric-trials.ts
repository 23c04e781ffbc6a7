import { hashJson } from '../base/hash.js';
import { asText, isObject } from '../base/json.js';
import { listRepeats } from '../journal/grid.js';
import type { Metric } from '../journal/sweep-events.js';
import { findScore } from '../journal/trial-scores.js';
import { normalised } from '../replies/answers/text.js';
import type { Forecast, Prediction } from '../stats/metrics.js';
import { makeRowTest } from './race-report.js';
import { groupOf, type Row } from './row.js';
import type { SweepRecord } from './sweep-record.js';
import { readRows } from './sweep-rows.js';

/** A trial of some variant. `place` is the same for the other variants' trials of its row and repeat. */
export type MetricTrial = { trial: number; row: number; place: number; unit: number };

/** The trials that each of a sweep's metrics rests on. */
export class MetricTrials {
  /** For each row, the first row of its cluster. */
  private readonly units: number[] = [];
  /** For each row, the spellings of its gold, and its choices by their labels. */
  private readonly golds: string[][] = [];
  private readonly choices: Map<string, string>[] = [];
  private readonly choiceSets = new Set<string>();

  constructor(private readonly record: SweepRecord) {
    const { cluster, goldColumns, metrics = [] } = record.start;
    const hasClasses = metrics.some(({ kind }) => kind === 'macro-f1');
    const firsts = new Map<string | number, number>();
    for (const row of readRows(record)) {
      const key = cluster === undefined ? this.units.length : groupOf(row, cluster, goldColumns);
      firsts.set(key, firsts.get(key) ?? this.units.length);
      this.units.push(firsts.get(key) as number);
      if (hasClasses) this.addClasses(row);
    }
  }

  private addClasses({ gold, input }: Row): void {
    this.golds.push([gold].flat().map(asText));
    const given = isObject(input) && Array.isArray(input.choices) ? input.choices.filter(isObject) : [];
    const choices = new Map(given.map(({ label, text }) => [asText(label), asText(text).trim().toLowerCase()]));
    if (this.choiceSets.size > 1) return;
    this.choiceSets.add(JSON.stringify([...choices.values()].sort()));
    this.choices.push(choices);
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

  /** A right answer has its gold's class. A wrong one has the class for which the same answer was right, or that it spells. */
  listPredictions(metric: number, variant: number): (MetricTrial & Prediction & { answer: string | undefined })[] {
    const scorer = this.findScorer(metric);
    const scored = this.listAll(variant).flatMap((each) => {
      const event = this.record.trials[each.trial];
      const score = findScore(event, scorer);
      if (!score) return [];
      const answer = score.answer === undefined ? undefined : this.nameClass(score.answer, each.row);
      return { ...each, gold: this.nameClass(event?.classes?.[metric] ?? '', each.row), answer, score: score.score };
    });
    const classes = new Map([
      ...scored.flatMap(({ score, answer, gold }): [string, string][] =>
        score === 1 && answer ? [[answer, gold]] : [],
      ),
      ...scored.flatMap(({ row, gold }) =>
        [gold, ...(this.golds[row] ?? []).map((each) => this.nameClass(each, row))].map((each): [string, string] => [
          each,
          gold,
        ]),
      ),
    ]);
    // Only this goes without punctuation, since -1 and 1 are two classes.
    const loosely = new Map([...classes].map(([spelling, name]) => [normalised(spelling), name]));
    return scored.map(({ score, ...each }) => {
      const named = classes.get(each.answer ?? '') ?? loosely.get(normalised(each.answer ?? ''));
      // An override may have failed an answer that spells the gold.
      return { ...each, predicted: score === 1 ? each.gold : named === each.gold ? undefined : named };
    });
  }

  /** Where all rows choose among the same texts, those are the classes, whatever label a row gives each. */
  private nameClass(text: string, row: number): string {
    const name = text.trim().toLowerCase();
    return (this.choiceSets.size === 1 && this.choices[row]?.get(name.toUpperCase())) || name;
  }

  private findScorer(metric: number): number {
    const { scorers, metrics = [] } = this.record.start;
    return scorers.findIndex(({ name }) => name === (metrics[metric] as Metric).scorer);
  }
}
