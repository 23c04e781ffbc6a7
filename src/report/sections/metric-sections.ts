import { plural } from '../../base/text.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import type { MetricComparison, MetricReport } from '../../records/scores/metric-report.js';
import { findVerdict } from '../../stats/comparison.js';
import { figure, range, showSigned } from '../figures.js';
import { MOST_IN_WORDS, tabulateComparisons } from './comparison-table.js';
import { describeP } from './comparison-text.js';
import { labelOf, type Section } from './section.js';

const MEANINGS: Record<MetricReport['kind'], string | undefined> = {
  ece: 'This is the expected calibration error of <scorer>. Lower is better. Chance alone raises it, and the intervals allow for that.',
  brier: 'This is the Brier score of <scorer>. Lower is better.',
  auroc: 'This is the chance that a trial which <scorer> passes was surer than one which it fails. A guess gives 0.5.',
  'macro-f1': "This is the mean F1 of the gold's classes, by the answers that <scorer> read.",
  hook: undefined,
};

export function metricSections({ metrics = {}, variants }: SweepReport): Section[] {
  const family = Object.values(metrics).flatMap(({ comparisons }) => comparisons).length;
  return Object.entries(metrics).flatMap(([name, metric]): Section[] => {
    const meaning = MEANINGS[metric.kind]?.replace('<scorer>', () => metric.scorer ?? '');
    const lacksSome = Object.values(metric.variants).some(({ missing }) => missing > 0);
    const rows = variants.map((variant) => {
      const { value, interval = null, trials = 0, missing = 0 } = metric.variants[variant.name] ?? {};
      return [labelOf(variant), figure(value), range(interval), trials, ...(lacksSome ? [missing] : [])];
    });
    const isTabled = metric.comparisons.length > MOST_IN_WORDS;
    const texts = [
      ...(meaning ? [meaning] : []),
      ...(isTabled ? [] : metric.comparisons).map((each) => describe(each, name, family)),
    ];
    return [
      { kind: 'heading', text: name, scorer: name },
      { kind: 'table', head: ['variant', 'value', '95% interval', 'trials', ...(lacksSome ? ['left out'] : [])], rows },
      ...texts.map((text): Section => ({ kind: 'text', text })),
      ...(isTabled
        ? tabulateComparisons(metric.comparisons, family, [['pairs of trials', ({ trials }) => trials]])
        : []),
    ];
  });
}

function describe(comparison: MetricComparison, name: string, family: number): string {
  const { baseline, variant, trials, difference, intervalAdjusted, pAdjusted } = comparison;
  if (difference === null) return `${variant} and ${baseline} have no ${name} on the same trials.`;
  if (difference !== 0 && intervalAdjusted === null)
    return `${variant} differs in ${name} from ${baseline} by ${showSigned(difference)}, on ${plural(trials, 'pair')} of trials. That cannot be tested, since there are too few rows, or leaving some out does not move it.`;
  const verdict = findVerdict(difference, pAdjusted);
  const finding = verdict === 'unclear' ? `does not differ clearly in ${name} from` : `has a ${verdict} ${name} than`;
  const correction = family > 1 ? `, with Holm's correction for ${family} comparisons of metrics` : '';
  return `${variant} ${finding} ${baseline}: ${showSigned(difference)} (${range(intervalAdjusted)}), on ${plural(trials, 'pair')} of trials; ${describeP(pAdjusted)}${correction}.`;
}
