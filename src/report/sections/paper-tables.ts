// The tables that stand alone in a paper. Each has its intervals, and the cost of one trial.

import { SimAgentError } from '../../base/errors.js';
import { suggest } from '../../base/text.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import { computePerTrial } from '../../records/reports/per-trial.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import { dollars, figure, pValue, range, showAmount, showSigned } from '../figures.js';
import { ModelNames } from '../model-names.js';
import { lacksTokens } from '../paid-text.js';
import { listCurves, listEqualCosts, makeCurveTable, showCost } from './cost-sections.js';
import { findHeadline, isCorrected, showHeadline } from './label-sections.js';
import { makeRankingTable } from './ranking-sections.js';
import { labelOf, mapTexts, type Section, type Table } from './section.js';

const TABLES: Record<string, (report: SweepReport, scorer: string) => Table> = {
  scores: makeScoreTable,
  curve: (report, scorer) => makeCurveTable(listCurves(report, scorer)),
  'equal-cost': makeEqualCostTable,
  ranking: makeRankingTable,
};

/** A bare name means the first scorer that has such a table, and another's is like `scores:SCORER`. A scorer's name stands for its scores. */
export function findPaperTable(report: AnyReport, wanted: string): Section {
  if (!('variants' in report))
    throw new SimAgentError(
      `${report.journal} is ${'reruns' in report ? 'from a why' : 'an optimisation'}, and --table takes a sweep. Leave it out.`,
    );
  const seen = new Set<string>();
  const tables = Object.keys(report.variants[0]?.scores ?? {}).flatMap((scorer) =>
    Object.entries(TABLES).flatMap(([kind, make]) => {
      const table = make(report, scorer);
      if (table.rows.length === 0) return [];
      const names = [...(seen.has(kind) ? [] : [kind]), `${kind}:${scorer}`, ...(kind === 'scores' ? [scorer] : [])];
      seen.add(kind);
      return { names, table };
    }),
  );
  const found = tables.find(({ names }) => names.includes(wanted));
  if (tables.length === 0) throw new SimAgentError(`${report.journal} has no scores for a table. Give it a scorer.`);
  const offered = tables.map(({ names: [name = ''] }) => name);
  if (!found) throw new SimAgentError(`There is no table "${wanted}".${suggest(wanted, offered)}`);
  const names = new ModelNames(report.variants);
  return mapTexts(found.table, (text) => names.shortenWithin(text));
}

function makeScoreTable(report: SweepReport, scorer: string): Table {
  const { variants, rows } = report;
  const hasLabels = isCorrected(report, scorer);
  const names = new ModelNames(variants);
  const hasModels = variants.some(({ model }) => model !== undefined);
  const isPriced = variants.some(({ usage }) => usage.costUsd > 0);
  const lacksRows = variants.some(({ scores }) => scores[scorer]?.rows !== rows);
  return {
    kind: 'table',
    head: [
      'variant',
      ...(hasModels ? ['model'] : []),
      ...(lacksRows ? ['rows'] : []),
      hasLabels ? `${scorer}, corrected` : scorer,
      '95% interval',
      ...(hasLabels ? ['labels', 'uncorrected'] : []),
      'calls/trial',
      'tokens/trial',
      ...(isPriced ? ['cost/trial'] : []),
    ],
    rows: variants.map((variant) => {
      const { base = variant.name, model = '', oracle, scores, usage } = variant;
      const [calls, tokens, costUsd] = [
        computePerTrial(variant, (used) => used.calls),
        computePerTrial(variant, (used) => used.inputTokens + used.outputTokens),
        computePerTrial(variant, (used) => used.costUsd),
      ];
      const headline = findHeadline(report, variant, scorer);
      const show = (amount: number | null, format: (value: number) => number | string): number | string =>
        lacksTokens(usage) ? 'unknown' : amount === null ? 'none' : format(amount);
      return [
        labelOf({ name: base, oracle }),
        ...(hasModels ? [names.shorten(model)] : []),
        ...(lacksRows ? [scores[scorer]?.rows ?? 0] : []),
        showHeadline(headline),
        range(headline.interval),
        ...(hasLabels ? [scores[scorer]?.corrected?.labels ?? 0, figure(scores[scorer]?.mean)] : []),
        calls === null ? 'none' : showAmount(calls),
        show(tokens, showAmount),
        ...(isPriced ? [show(costUsd, dollars)] : []),
      ];
    }),
  };
}

function makeEqualCostTable(report: SweepReport, scorer: string): Table {
  const isAdjusted = listEqualCosts(report).filter(({ p }) => p !== null).length > 1;
  const all = listEqualCosts(report, scorer);
  const hasSeveral = new Set(all.map(({ baseline }) => baseline)).size > 1;
  const holm = isAdjusted ? ' (Holm)' : '';
  return {
    kind: 'table',
    head: [
      'variant',
      'cost/trial',
      ...(hasSeveral ? ['against'] : []),
      'vote of',
      'difference',
      `95% interval${holm}`,
      `p${holm}`,
    ],
    rows: all.map((own) => [
      labelOf({
        name: own.variant,
        oracle: report.variants.some(({ name, oracle }) => oracle && name === own.variant),
      }),
      showCost(own.cost, own.unit),
      ...(hasSeveral ? [own.baseline] : []),
      showAmount(own.k),
      ...('samplesNeeded' in own
        ? ['beyond the pool', 'none', 'none']
        : [showSigned(own.difference), range(own.intervalAdjusted ?? null), pValue(own.pAdjusted)]),
    ]),
  };
}
