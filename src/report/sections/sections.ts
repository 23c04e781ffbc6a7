import { plural } from '../../base/text.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import { computePerTrial, countScored } from '../../records/reports/per-trial.js';
import type { SweepReport, VariantReport } from '../../records/reports/report-types.js';
import type { Comparison } from '../../records/scores/doubts.js';
import { isOpen } from '../../stats/comparison.js';
import { figure, nameOpenScores, range, showAmount } from '../figures.js';
import { ModelNames } from '../model-names.js';
import { lacksTokens } from '../paid-text.js';
import { alertsOf } from './alerts.js';
import { MOST_IN_WORDS, tabulateComparisons } from './comparison-table.js';
import { inWords } from './comparison-text.js';
import { curveSections, equalCostSections } from './cost-sections.js';
import { findHeadline, isCorrected, judgeTables, labelNotes, showHeadline } from './label-sections.js';
import { metricSections } from './metric-sections.js';
import { optimizeSections } from './optimize-sections.js';
import { rankingSections } from './ranking-sections.js';
import type { Section } from './section.js';
import { labelOf, mapTexts } from './section.js';
import {
  classSections,
  closingSections,
  criterionTables,
  groupTables,
  modelTables,
  upgradeSections,
} from './study-tables.js';
import { whySections } from './why-sections.js';

const UNEXTRACTED =
  'An unextracted output is scored whole, since (extract …) found nothing in it. That is usual after a vote.';
const DOUBTFUL = 'A trial is doubtful if another fair reading would change its score. trials.csv shows both readings.';
const TOTAL_COST = "The cost is the total of all of a variant's trials, while calls and tokens are for one trial.";
const EVERY_K = 'For every k, with intervals and a vote, add (curve VARIANT) and rescore. That runs no plan again.';
const CORRECTED_RANGE =
  'A range is the least and the greatest mean that missing labels, and missing or doubtful scores, allow.';
const INFERRED = 'An inferred answer was not marked as one, and was read from the prose. trials.csv shows each answer.';

/** A document has room to put models and groups across, as a paper does. */
export function sectionsOf(report: AnyReport, layout: 'terminal' | 'document' = 'terminal'): Section[] {
  if ('reruns' in report) return whySections(report);
  if ('verdict' in report) return optimizeSections(report);
  const { variants, rows, repeats } = report;
  const names = new ModelNames(variants);
  const used = variants.flatMap((variant) => variant.models.map((model) => names.describe(model)));
  const models = [...new Set(used)].join(', ') || 'no model';
  const sections: Section[] = [
    ...alertsOf(report),
    {
      kind: 'text',
      text: `${plural(rows, 'row')}, ${plural(repeats, 'repeat')}, on ${models}${report.cluster === undefined ? '' : `. Intervals and tests take each ${report.cluster} as one unit.`}`,
    },
    ...(Object.keys(variants[0]?.scores ?? {}).length === 0 ? scoreSections(report, undefined) : []),
    ...Object.keys(variants[0]?.scores ?? {}).flatMap((scorer): Section[] => [
      { kind: 'heading', text: scorer, scorer },
      ...(layout === 'document' ? modelTables(report, scorer) : []),
      ...scoreSections(report, scorer),
      ...(hasOpenRange(report, scorer) ? [{ kind: 'text' as const, text: explainRange(report, scorer) }] : []),
      ...labelNotes(report, scorer),
      ...notesOn(report, scorer),
      ...rankingSections(report, scorer),
      ...equalCostSections(report, scorer),
      ...comparisonSections(report, scorer),
      ...curveSections(report, scorer),
      ...passTable(report, scorer),
      ...stepTable(report, scorer),
      ...groupTables(report, scorer, layout),
      ...criterionTables(report, scorer),
      ...judgeTables(report, scorer),
    ]),
    ...classSections(report),
    ...metricSections(report),
    ...upgradeSections(report),
    ...closingSections(report),
  ];
  return sections.map((section) => mapTexts(section, (text) => names.shortenWithin(text)));
}

function comparisonSections(report: SweepReport, scorer: string): Section[] {
  const own = report.comparisons.filter((comparison) => comparison.scorer === scorer);
  if (own.length <= MOST_IN_WORDS)
    return own.map((comparison) => ({ kind: 'text', text: describeComparison(comparison, report), comparison }));
  const isApart = isCorrected(report, scorer) && own.every(({ uncorrected }) => !uncorrected);
  return [
    ...tabulateComparisons(own, report.comparisons.length),
    ...(isApart
      ? [{ kind: 'text' as const, text: 'These comparisons are by the scorer alone, with its errors.' }]
      : []),
  ];
}

function describeComparison(comparison: Comparison, report: SweepReport): string {
  const isApart = !comparison.uncorrected && isCorrected(report, comparison.scorer);
  return `${isApart ? 'By the scorer alone, with its errors, ' : ''}${inWords(comparison, report)}`;
}

function hasOpenRange(report: SweepReport, scorer: string): boolean {
  return report.variants.some(
    (variant) => variant.scores[scorer] && isOpen(findHeadline(report, variant, scorer).range),
  );
}

function explainRange(report: SweepReport, scorer: string): string {
  const { variants } = report;
  if (isCorrected(report, scorer)) return CORRECTED_RANGE;
  const sum = (count: 'missing' | 'doubtful'): number =>
    variants.reduce((total, { scores }) => total + (scores[scorer]?.[count] ?? 0), 0);
  const [trials, missing] = [sum('doubtful'), sum('missing')];
  const basis = trials > 0 && missing === 0 ? 'the scores as they were read' : 'the rows that have all their scores';
  return `A mean is of ${basis}. Its range is the least and the greatest mean of all the rows that ${nameOpenScores({ trials, missing })} allow.`;
}

function notesOn({ variants }: SweepReport, scorer: string): Section[] {
  const notes = [
    ['doubtful', DOUBTFUL],
    ['unextracted', UNEXTRACTED],
    ['inferred', INFERRED],
  ] as const;
  return notes.flatMap(([count, text]) =>
    variants.some(({ scores }) => scores[scorer]?.[count]) ? { kind: 'text', text } : [],
  );
}

function scoreSections(report: SweepReport, scorer: string | undefined): Section[] {
  const { variants } = report;
  // A total would favour the variant that ran fewer trials.
  const isUneven = new Set(variants.map(countScored)).size > 1;
  const cost = isUneven ? 'cost/trial ($)' : 'cost ($)';
  const hasLabels = isCorrected(report, scorer ?? '');
  const show = (amount: number | null): number | string => (amount === null ? 'none' : showAmount(amount));
  const counts: [string, (variant: VariantReport) => number][] = [
    ['doubtful', ({ scores }) => scores[scorer ?? '']?.doubtful ?? 0],
    ['unfinished', ({ scores, unfinished }) => scores[scorer ?? '']?.missing ?? unfinished],
    ['failed', ({ failed }) => failed],
    ['limited', ({ limited }) => limited],
    ['tainted', ({ tainted }) => tainted],
    ['unextracted', ({ scores }) => scores[scorer ?? '']?.unextracted ?? 0],
    ['unparsed', ({ scores }) => scores[scorer ?? '']?.unparsed ?? 0],
    ['inferred', ({ scores }) => scores[scorer ?? '']?.inferred ?? 0],
    ['invalid replies', ({ invalidReplies }) => invalidReplies],
    [
      cost,
      (variant) =>
        Number(
          (isUneven ? (computePerTrial(variant, ({ costUsd }) => costUsd) ?? 0) : variant.usage.costUsd).toPrecision(3),
        ),
    ],
  ];
  const shown = counts.filter(([, count]) => variants.some(count));
  const showsRange = hasOpenRange(report, scorer ?? '');
  const table: Section = {
    kind: 'table',
    head: [
      'variant',
      ...(scorer ? [hasLabels ? 'corrected' : 'mean', '95% interval'] : []),
      ...(showsRange ? ['range'] : []),
      ...(hasLabels ? ['labels', "scorer's mean"] : []),
      'calls/trial',
      'tokens/trial',
      ...shown.map(([name]) => name),
    ],
    rows: variants.map((variant) => {
      const score = variant.scores[scorer ?? ''];
      const headline = findHeadline(report, variant, scorer ?? '');
      const figures = score ? [showHeadline(headline) + headline.basis, range(headline.interval)] : [];
      return [
        labelOf(variant),
        ...figures,
        ...(showsRange ? [headline.range ? range(headline.range) : 'any'] : []),
        ...(hasLabels ? [score?.corrected?.labels ?? score?.labelled ?? 0, figure(score?.mean)] : []),
        show(computePerTrial(variant, ({ calls }) => calls)),
        lacksTokens(variant.usage)
          ? 'unknown'
          : show(computePerTrial(variant, ({ inputTokens, outputTokens }) => inputTokens + outputTokens)),
        ...shown.map(([name, count]) => (name === cost && lacksTokens(variant.usage) ? 'unknown' : count(variant))),
      ];
    }),
  };
  const showsTotal = !isUneven && shown.some(([name]) => name === cost);
  return showsTotal ? [table, { kind: 'text', text: TOTAL_COST }] : [table];
}

function passTable({ variants, repeats, curves, ranking }: SweepReport, scorer: string): Section[] {
  const rows = variants.flatMap((variant) => {
    const { passAtK, passAllK } = variant.scores[scorer] ?? {};
    return passAtK && passAllK ? [[labelOf(variant), figure(passAtK.at(-1)), figure(passAllK.at(-1))]] : [];
  });
  if (repeats === 1 || rows.length === 0 || ranking?.[scorer]) return [];
  const table: Section = { kind: 'table', head: ['variant', `pass@${repeats}`, `pass^${repeats}`], rows };
  return curves ? [table] : [table, { kind: 'text', text: EVERY_K }];
}

function stepTable({ variants }: SweepReport, scorer: string): Section[] {
  const rows = variants.flatMap((variant) => {
    const { steps, rightToWrong = 0, wrongToRight = 0 } = variant.scores[scorer] ?? {};
    return steps
      ? [[labelOf(variant), steps.map(({ mean }) => figure(mean)).join(' '), wrongToRight, rightToWrong]]
      : [];
  });
  return rows.length > 0
    ? [{ kind: 'table', head: ['variant', 'mean at each step', 'wrong to right', 'right to wrong'], rows }]
    : [];
}
