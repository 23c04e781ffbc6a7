import { roundFloatNoise } from '../../base/json.js';
import { oneLine, plural } from '../../base/text.js';
import type { Metric, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { listEntries } from '../../journal/trial-scores.js';
import { computeDifference, computeInterval, type Jackknifed, jackknife } from '../../stats/jackknife.js';
import {
  type Bin,
  computeAuroc,
  computeBrier,
  computeEce,
  computeEceNoise,
  computeMacroF1,
  type Forecast,
  listBins,
} from '../../stats/metrics.js';
import { findHolmLevels, holm, type Interval } from '../../stats/statistics.js';
import { TOLERATED_SHARE } from '../reports/report-problems.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { type MetricTrial, MetricTrials } from './metric-trials.js';

type MetricSummary = {
  value: number | null;
  interval: Interval | null;
  /** The trials that it is of, and those that it leaves out for want of a score or a confidence. */
  trials: number;
  missing: number;
  /** Only for a metric of confidence: the points of its reliability diagram. */
  bins?: Bin[];
};

/** It is of the `trials` that both variants have. Holm's correction is over the metrics' comparisons alone. */
export type MetricComparison = {
  baseline: string;
  variant: string;
  trials: number;
  difference: number | null;
  interval: Interval | null;
  p: number;
  pAdjusted: number;
  intervalAdjusted: Interval | null;
};

export type MetricReport = Pick<Metric, 'kind' | 'scorer'> & {
  variants: Record<string, MetricSummary>;
  comparisons: MetricComparison[];
};

/** `failure` says why a hook's metric has no value. */
type MetricFindings = { metrics: Record<string, MetricReport>; warnings: string[]; failure?: string };

/** One metric of one variant. `measure` takes it on those of its trials that stand at some places. */
type Measured = { trials: MetricTrial[]; measure(places?: Set<number>): Jackknifed; bins?: Bin[] };

const NONE: Jackknifed = { value: null, replicates: [] };
const DEFAULT_BINS = 10;
const RESCORE = 'Mend it, and apply it with "sim-agent report SWEEP --rescore FILE".';

export function computeMetrics(record: SweepRecord): MetricFindings | undefined {
  return record.start.metrics && new MetricFold(record).run(record.start.metrics);
}

class MetricFold {
  private readonly source: MetricTrials;
  private readonly warnings = new Set<string>();
  /** The metrics that lack the confidence of some trial. */
  private readonly unsure = new Set<string>();
  private failure: string | undefined;

  constructor(private readonly record: SweepRecord) {
    this.source = new MetricTrials(record);
  }

  run(declared: Metric[]): MetricFindings {
    const { variants, comparisons } = this.record.start;
    const names = variants.map(({ name }) => name);
    const measured = declared.map((metric, at) => names.map((_, variant) => this.measure(metric, at, variant)));
    const pairs = measured.flatMap((own, metric) =>
      comparisons.map(([baseline, variant]) => ({
        metric,
        baseline: names[baseline] ?? '',
        variant: names[variant] ?? '',
        ...pair(own[baseline] as Measured, own[variant] as Measured),
      })),
    );
    const pValues = pairs.map(({ sides }) => computeDifference(...sides).p);
    const [adjusted, levels] = [holm(pValues), findHolmLevels(pValues)];
    const compare = ({ metric: _, sides, ...named }: (typeof pairs)[number], at: number): MetricComparison => ({
      ...named,
      ...computeDifference(...sides),
      pAdjusted: adjusted[at] as number,
      intervalAdjusted: computeDifference(...sides, levels[at]).interval,
    });
    const reports = declared.map((metric, at): [string, MetricReport] => {
      const summaries = measured[at]?.map((own, variant) => [names[variant], this.summarise(metric, at, own, variant)]);
      const own = pairs.flatMap((each, place) => (each.metric === at ? compare(each, place) : []));
      const { name, kind, scorer } = metric;
      return [
        name,
        { kind, ...(scorer && { scorer }), variants: Object.fromEntries(summaries ?? []), comparisons: own },
      ];
    });
    if (this.unsure.size > 0)
      this.warnings.add(
        `Trials without a confidence are left out of ${[...this.unsure].join(', ')}. One comes from (pick-by likelihood), a vote, or a field "confidence" of the output, like 0.8 or "80%". For that of a whole reply, add (confidence likelihood).`,
      );
    return { metrics: Object.fromEntries(reports), warnings: [...this.warnings], failure: this.failure };
  }

  private summarise(
    { name, kind }: Metric,
    at: number,
    { trials, measure, bins }: Measured,
    variant: number,
  ): MetricSummary {
    const all = this.source.listAll(variant);
    const whole = measure();
    if (bins && all.some(({ trial }) => lacksConfidence(this.record.trials[trial], at))) this.unsure.add(name);
    return {
      value: whole.value === null ? null : roundFloatNoise(whole.value),
      interval: computeInterval(whole, kind !== 'hook'),
      trials: trials.length,
      missing: all.length - trials.length,
      ...(bins && { bins }),
    };
  }

  private measure(metric: Metric, at: number, variant: number): Measured {
    if (metric.kind === 'hook') return this.recallHook(metric, at, variant);
    if (metric.kind === 'macro-f1') return this.measureClasses(metric, at, variant);
    const { name, kind, scorer, bins: count = DEFAULT_BINS } = metric;
    const trials = this.source.listForecasts(at, variant);
    const fits = ({ score }: Forecast): boolean =>
      kind === 'auroc' ? score === 0 || score === 1 : score >= 0 && score <= 1;
    if (!trials.every(fits)) {
      this.warnings.add(
        `${name} has no value where the scores of ${scorer} are not ${kind === 'auroc' ? '0 or 1' : 'from 0 to 1'}.`,
      );
      return { trials, measure: () => NONE };
    }
    const compute = { ece: (kept: Forecast[]) => computeEce(kept, count), brier: computeBrier, auroc: computeAuroc }[
      kind
    ];
    const measure = (places?: Set<number>): Jackknifed => {
      const kept = keepAt(trials, places);
      return { ...jackknife(kept, compute), ...(kind === 'ece' && { noise: computeEceNoise(kept, count) }) };
    };
    return { trials, measure, bins: listBins(trials, count).map(roundBin) };
  }

  private measureClasses({ name, scorer }: Metric, at: number, variant: number): Measured {
    const trials = this.source.listPredictions(at, variant);
    if (trials.some(({ predicted }) => predicted) && trials.every(({ answer }) => answer === undefined)) {
      this.warnings.add(`${name} has no value, since ${scorer} names no classes. Have it return {score, answer}.`);
      return { trials, measure: () => NONE };
    }
    const strays = trials.filter(({ answer, predicted }) => answer && predicted === undefined);
    if (strays.length > TOLERATED_SHARE * trials.length)
      this.warnings.add(
        `In ${plural(strays.length, 'trial')} of ${this.record.start.variants[variant]?.name}, the answer is no gold's class, like "${oneLine(strays[0]?.answer ?? '', 40)}". So ${name} counts a miss, and holds it against no other class. If one was meant, ask for it alone.`,
      );
    return { trials, measure: (places) => jackknife(keepAt(trials, places), computeMacroF1) };
  }

  /** A hook's values are those that the sweep recorded, so two variants compare only where they have the same trials. */
  private recallHook({ name }: Metric, at: number, variant: number): Measured {
    const { trials, basis } = this.source.listScored(variant);
    const event = this.record.metrics.findLast((each) => each.metric === at && each.variant === variant);
    const found = event?.basis === basis && event.error === undefined ? event : undefined;
    const cure = event?.error === undefined ? 'A resume computes it.' : `${event.error} ${RESCORE}`;
    if (!found) this.failure ??= `The metric ${name} has no value. ${cure}`;
    if (found?.notFinite) {
      const [lack, when] = found.value === null ? ['value', ''] : ['interval', ' when some rows were left out'];
      this.warnings.add(
        `${name} has no ${lack} for ${this.record.start.variants[variant]?.name}, since the hook ${found.notFinite.hook} returned ${found.notFinite.value}${when}, as a division by zero does. It should return null where the metric is not defined. ${RESCORE}`,
      );
    }
    return { trials, measure: (places) => (found && (places?.size ?? trials.length) === trials.length ? found : NONE) };
  }
}

function lacksConfidence(trial: TrialEvent | undefined, metric: number): boolean {
  return listEntries(trial) !== undefined && (trial?.confidences?.[metric] ?? null) === null;
}

function pair(baseline: Measured, variant: Measured): { trials: number; sides: [Jackknifed, Jackknifed] } {
  const ofBaseline = new Set(baseline.trials.map(({ place }) => place));
  const shared = new Set(keepAt(variant.trials, ofBaseline).map(({ place }) => place));
  return { trials: shared.size, sides: [baseline.measure(shared), variant.measure(shared)] };
}

function keepAt<Item extends MetricTrial>(trials: Item[], places: Set<number> | undefined): Item[] {
  return places ? trials.filter(({ place }) => places.has(place)) : trials;
}

function roundBin({ from, to, trials, confidence, score }: Bin): Bin {
  return { from, to, trials, confidence: roundFloatNoise(confidence), score: roundFloatNoise(score) };
}
