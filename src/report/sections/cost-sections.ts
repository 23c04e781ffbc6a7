// What a report says of a vote's curve, and of each design beside it.

import { plural } from '../../base/text.js';
import type { SweepReport, VariantReport } from '../../records/reports/report-types.js';
import type { CurvePoint } from '../../records/scores/curves.js';
import type { CostUnit, EqualCost } from '../../records/scores/pools.js';
import { listSizes } from '../../records/scores/pools.js';
import { dollars, figure, range, showAmount } from '../figures.js';
import { lacksTokens } from '../paid-text.js';
import { MOST_IN_WORDS, tabulateComparisons } from './comparison-table.js';
import { inWords } from './comparison-text.js';
import { labelOf, type Section, type Table } from './section.js';

type NamedEqualCost = EqualCost & Record<'variant' | 'scorer', string>;

export function showCost(amount: number, unit: CostUnit): string {
  return unit === 'dollars' ? dollars(amount) : plural(showAmount(amount), unit.slice(0, -1));
}

export function listEqualCosts({ variants }: SweepReport, scorer?: string): NamedEqualCost[] {
  return variants.flatMap(({ name: variant, scores }) =>
    Object.entries(scores).flatMap(([name, { atEqualCost }]) =>
      atEqualCost && name === (scorer ?? name) ? { ...atEqualCost, variant, scorer: name } : [],
    ),
  );
}

export function equalCostSections(report: SweepReport, scorer: string): Section[] {
  const comparisons = listEqualCosts(report).filter(({ p }) => p !== null);
  const all = listEqualCosts(report, scorer);
  const compared = all.flatMap((own) => ('samplesNeeded' in own ? [] : own));
  if (compared.length <= MOST_IN_WORDS) return all.map((own) => describeEqualCost(report, own, comparisons));
  return [
    { kind: 'text', text: 'At equal cost, each design meets a vote of as many samples as it costs, or of one.' },
    ...tabulateComparisons(compared, comparisons.length, [
      ['samples', ({ k }) => Number(k.toFixed(1))],
      ['cost/trial', ({ cost, unit }) => showCost(cost, unit)],
      ["the vote's", ({ baselineCost, unit }) => showCost(baselineCost, unit)],
    ]),
    ...all.flatMap((own) => ('samplesNeeded' in own ? describeEqualCost(report, own, comparisons) : [])),
  ];
}

function describeEqualCost(report: SweepReport, own: NamedEqualCost, comparisons: unknown[]): Section {
  const { variant, baseline, k, cost, baselineCost, unit } = own;
  const { of = 'samples', size = 0 } = report.variants.find(({ name }) => name === baseline)?.pool ?? {};
  const spent = `${showCost(cost, unit)} a trial`;
  if ('samplesNeeded' in own)
    return {
      kind: 'text',
      text: `${variant} takes ${spent}, which is more than all ${size} ${of} of ${baseline}. To compare them at equal cost, give ${baseline} at least ${own.samplesNeeded} ${of}. A fork pays only for the new ones.`,
    };
  const [isEqual, count] = [Math.abs(cost - baselineCost) <= 0.05 * baselineCost, Number(k.toFixed(1))];
  const opening = isEqual
    ? `At equal cost (${spent})`
    : `At less cost (${spent}, against ${showCost(baselineCost, unit)})`;
  const rival = count === 1 ? `one ${of.slice(0, -1)} of ${baseline}` : `a vote of ${count} ${of} of ${baseline}`;
  return { kind: 'text', text: `${opening}, ${inWords({ ...own, baseline: rival }, { comparisons })}` };
}

export function curveSections(report: SweepReport, scorer: string): Section[] {
  return listCurves(report, scorer).flatMap((curve): Section[] => {
    const { of = 'samples', size = 0 } = curve.variant.pool ?? {};
    const text = `${labelOf(curve.variant)}, over all subsets of its ${size} ${of}. The best of k is picked by its score, so no real design is sure to reach it.`;
    return [{ kind: 'text', text }, makeCurveTable([curve])];
  });
}

type ShownCurve = { variant: VariantReport; points: CurvePoint[] };

export function listCurves({ variants, curves }: SweepReport, scorer: string): ShownCurve[] {
  return variants.flatMap((variant) => {
    const points = variant.pool && curves?.[variant.name]?.[scorer];
    return points?.length ? { variant, points } : [];
  });
}

export function makeCurveTable(curves: ShownCurve[]): Table {
  const [isPriced, hasSeveral] = [curves.some(({ variant }) => variant.usage.costUsd > 0), curves.length > 1];
  // An expected score comes ever closer to 1, and its further digits say nothing.
  const round = (score: number): number => Number(score.toFixed(3));
  const rows = curves.flatMap(({ variant, points }) => {
    const sizes = listSizes(points.length);
    const ifKnown = (amount: number | string): number | string => (lacksTokens(variant.usage) ? 'unknown' : amount);
    return points
      .filter(({ k }) => sizes.includes(k))
      .map(({ k, vote, any, tokens, costUsd }) => [
        ...(hasSeveral ? [labelOf(variant)] : []),
        k,
        ...[vote, any].flatMap(({ mean, interval }) => [
          figure(mean && round(mean)),
          range(interval && [round(interval[0]), round(interval[1])]),
        ]),
        ifKnown(showAmount(tokens)),
        ...(isPriced ? [ifKnown(dollars(costUsd))] : []),
      ]);
  });
  const head = ['k', 'vote of k', '95% interval', 'best of k', '95% interval', 'tokens/trial'];
  return {
    kind: 'table',
    head: [...(hasSeveral ? ['variant'] : []), ...head, ...(isPriced ? ['cost/trial'] : [])],
    rows,
  };
}
