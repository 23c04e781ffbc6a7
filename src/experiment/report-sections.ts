import { plural } from '../base/text.js';
import type { Comparison, SweepReport, VariantReport } from './report.js';
import type { Interval } from './statistics.js';

/** A part of a report, before it is laid out as text, Markdown or a page. */
export type Section =
  { kind: 'alert' | 'heading' | 'text'; text: string } | { kind: 'table'; head: string[]; rows: (string | number)[][] };

const SIGNIFICANCE = 0.05;
const UNEXTRACTED =
  'An unextracted output is scored whole, since (extract …) found nothing in it. That is usual after a vote.';

export function sectionsOf(report: SweepReport): Section[] {
  const { variants, comparisons, rows, repeats, problems, error } = report;
  const oracles = variants.filter(({ oracle }) => oracle).map(({ name }) => name);
  const models = [...new Set(variants.flatMap((variant) => variant.models))].join(', ') || 'no model';
  const alert = (text: string): Section => ({ kind: 'alert', text });
  return [
    ...(error ? [alert(error)] : []),
    ...problems.map(({ status, reason, trials, error: first }) =>
      alert(`${trials} ${status === 'failed' ? 'failed, and score 0' : 'unfinished'} (${reason}). The first: ${first}`),
    ),
    ...(oracles.length > 0
      ? [alert(`Oracle: ${oracles.join(', ')} could see the gold, which no real use would have.`)]
      : []),
    { kind: 'text', text: `${plural(rows, 'row')}, ${plural(repeats, 'repeat')}, on ${models}` },
    ...(Object.keys(variants[0]?.scores ?? {}).length === 0 ? [scoreTable(report, undefined)] : []),
    ...Object.keys(variants[0]?.scores ?? {}).flatMap((scorer): Section[] => [
      { kind: 'heading', text: scorer },
      scoreTable(report, scorer),
      ...(variants.some(({ scores }) => scores[scorer]?.unextracted)
        ? [{ kind: 'text', text: UNEXTRACTED } as const]
        : []),
      ...comparisons
        .filter((comparison) => comparison.scorer === scorer)
        .map((comparison): Section => ({ kind: 'text', text: inWords(comparison, report) })),
      ...passTable(report, scorer),
      ...stepTable(report, scorer),
    ]),
  ];
}

export function scoreTable({ variants, rows }: SweepReport, scorer: string | undefined): Section {
  const perTrial = (amount: number, { started }: VariantReport): number =>
    Number((amount / Math.max(1, started)).toFixed(1));
  const counts: [string, (variant: VariantReport) => number][] = [
    ['unfinished', ({ unfinished }) => unfinished],
    ['failed', ({ failed }) => failed],
    ['limited', ({ limited }) => limited],
    ['tainted', ({ tainted }) => tainted],
    ['unextracted', ({ scores }) => scores[scorer ?? '']?.unextracted ?? 0],
    ['cost ($)', ({ usage }) => Number(usage.costUsd.toPrecision(3))],
  ];
  const shown = counts.filter(([, count]) => variants.some(count));
  return {
    kind: 'table',
    head: [
      'variant',
      ...(scorer ? ['mean', '95% interval'] : []),
      'calls/trial',
      'tokens/trial',
      ...shown.map(([name]) => name),
    ],
    rows: variants.map((variant) => {
      const { calls, inputTokens, outputTokens } = variant.usage;
      const score = variant.scores[scorer ?? ''];
      const partial = score && score.rows < rows ? ` (${plural(score.rows, 'row')})` : '';
      const figures = score ? [figure(score.mean) + partial, range(score.interval)] : [];
      return [
        labelOf(variant),
        ...figures,
        perTrial(calls, variant),
        perTrial(inputTokens + outputTokens, variant),
        ...shown.map(([, count]) => count(variant)),
      ];
    }),
  };
}

export function inWords(
  { baseline, variant, rows, difference, interval, wins, losses, p, pAdjusted }: Comparison,
  report: SweepReport,
): string {
  if (difference === null) return `${variant} and ${baseline} have no finished row in common.`;
  const finding =
    pAdjusted >= SIGNIFICANCE ? 'does not differ clearly from' : `scores ${difference > 0 ? 'higher' : 'lower'} than`;
  const adjusted = report.comparisons.length > 1 ? `, ${pAdjusted.toPrecision(3)} after Holm's correction` : '';
  const isThin = pAdjusted >= SIGNIFICANCE && interval !== null && interval[0] * interval[1] > 0;
  const counted = `better on ${wins} of ${plural(rows, 'row')} and worse on ${losses}`;
  return `${variant} ${finding} ${baseline}: ${difference > 0 ? '+' : ''}${figure(difference)} (${range(interval)}), ${counted}; p = ${p.toPrecision(3)}${adjusted}.${isThin ? ' More rows may settle it.' : ''}`;
}

function passTable({ variants, repeats }: SweepReport, scorer: string): Section[] {
  const rows = variants.flatMap((variant) => {
    const { passAtK, passAllK } = variant.scores[scorer] ?? {};
    return passAtK && passAllK ? [[labelOf(variant), figure(passAtK.at(-1)), figure(passAllK.at(-1))]] : [];
  });
  return repeats > 1 && rows.length > 0
    ? [{ kind: 'table', head: ['variant', `pass@${repeats}`, `pass^${repeats}`], rows }]
    : [];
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

export function labelOf({ name, oracle }: VariantReport): string {
  return oracle ? `${name} (oracle)` : name;
}

function figure(value: number | null | undefined): string {
  return value?.toFixed(3) ?? 'none';
}

function range(interval: Interval | null): string {
  return interval ? `${figure(interval[0])} to ${figure(interval[1])}` : 'none';
}
