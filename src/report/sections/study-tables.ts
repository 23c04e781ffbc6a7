// The tables that only some studies have.

import { oneLine, plural } from '../../base/text.js';
import type { SweepUsage } from '../../journal/spending.js';
import type { RaceReport } from '../../records/reports/race-report.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import { describeRange, dollars, figure, range, showAmount, showSigned } from '../figures.js';
import { ModelNames } from '../model-names.js';
import { describePaid, describeTokens, lacksTokens, sumReportUsage } from '../paid-text.js';
import { findHeadline, showHeadline } from './label-sections.js';
import { groupKey, labelOf, makeText, markClass, type Section } from './section.js';

/** More columns than this would not fit on a page, so they go into further tables. */
const MOST_ACROSS = 6;

export function modelTables(report: SweepReport, scorer: string): Section[] {
  const { variants } = report;
  const models = [...new Set(variants.flatMap(({ model }) => model ?? []))];
  const bases = [...new Set(variants.flatMap(({ base }) => base ?? []))];
  const names = new ModelNames(variants);
  return across(
    models.map((model) => names.shorten(model)),
    bases.map((base) => {
      const own = variants.filter((variant) => variant.base === base);
      const label = labelOf({ name: base, oracle: own.some(({ oracle }) => oracle) });
      const headlines = own.map((variant) => findHeadline(report, variant, scorer));
      return [label, ...headlines.map((headline) => showHeadline(headline) + headline.basis)];
    }),
  );
}

export function groupTables({ variants }: SweepReport, scorer: string, layout: 'terminal' | 'document'): Section[] {
  return Object.entries(variants[0]?.scores[scorer]?.groups ?? {}).flatMap(([column, groups]) => {
    const values = Object.keys(groups);
    const names = [...values.map((value) => value || '(blank)'), 'mean of groups'];
    const countRows = (value: string): number[] =>
      variants.map(({ scores }) => scores[scorer]?.groups?.[column]?.[value]?.rows ?? 0);
    // After a race or a stop, each mean has rows of its own.
    const isEven = values.every((value) => new Set(countRows(value)).size === 1);
    const lines = variants.map((variant) => {
      const { groups: own, macro } = variant.scores[scorer] ?? {};
      const means = values.map((value) => {
        const { mean, rows = 0 } = own?.[column]?.[value] ?? {};
        return isEven ? figure(mean) : `${figure(mean)} (${plural(rows, 'row')})`;
      });
      return [labelOf(variant), ...means, figure(macro?.[column])];
    });
    if (layout === 'document') return [{ kind: 'text', text: `By ${column}:` }, ...across(names, lines)];
    const rows = names.map((name, at) => [
      name,
      ...(isEven ? [at < values.length ? (countRows(values[at] as string)[0] ?? 0) : ''] : []),
      ...lines.map((line) => line[at + 1] ?? ''),
    ]);
    const links = values.map((value) => {
      const group = { scorer, [groupKey(column)]: value };
      return [group, ...(isEven ? [undefined] : []), ...variants.map(({ name }) => ({ ...group, wrong: name }))];
    });
    return { kind: 'table', head: [column, ...(isEven ? ['rows'] : []), ...variants.map(labelOf)], rows, links };
  });
}

export function across(names: string[], lines: string[][]): Section[] {
  return Array.from({ length: Math.ceil(names.length / MOST_ACROSS) }, (_, table) => {
    const part = (cells: string[]): string[] => cells.slice(table * MOST_ACROSS, (table + 1) * MOST_ACROSS);
    return {
      kind: 'table',
      head: ['variant', ...part(names)],
      rows: lines.map(([name = '', ...cells]) => [name, ...part(cells)]),
    };
  });
}

/** How often each criterion of a rubric was met. */
export function criterionTables({ variants }: SweepReport, scorer: string): Section[] {
  const rows = (variants[0]?.scores[scorer]?.criteria ?? []).map(({ text, weight }, at) => [
    oneLine(text, 60),
    weight,
    ...variants.map(({ scores }) => figure(scores[scorer]?.criteria?.[at]?.mean)),
  ]);
  return rows.length > 0
    ? [{ kind: 'table', head: ['how often it was met', 'weight', ...variants.map(labelOf)], rows }]
    : [];
}

export function classSections({ classes = {} }: SweepReport): Section[] {
  return Object.entries(classes).flatMap(([scorer, byVariant]): Section[] => {
    const rows = Object.entries(byVariant).flatMap(([variant, { trials: all, shares }]) =>
      Object.entries(shares).map(([name, { trials, share, interval }]) => [
        variant,
        name,
        `${trials} of ${all}`,
        figure(share),
        range(interval),
      ]),
    );
    const links = Object.entries(byVariant).flatMap(([variant, { shares }]) =>
      Object.entries(shares).map(([name, { trials }]) => [
        undefined,
        undefined,
        trials > 0 ? { only: markClass(scorer, name), of: variant } : undefined,
      ]),
    );
    return [
      { kind: 'heading', text: scorer },
      { kind: 'table', head: ['variant', 'class', 'trials', 'share', '95% interval'], rows, links },
    ];
  });
}

export function upgradeSections({ upgrades }: SweepReport): Section[] {
  if (!upgrades) return [];
  const show = (amount: number | null, format: (value: number) => string | number): string | number =>
    amount === null ? 'none' : format(amount);
  const rows = upgrades.map(({ agent, gain, interval, costUsd, extraCostUsd, extraTokens }) => [
    agent,
    showSigned(gain),
    range(interval),
    show(costUsd, dollars),
    show(extraCostUsd, (extra) => `${extra < 0 ? '-' : '+'}${dollars(Math.abs(extra))}`),
    show(extraTokens, showAmount),
  ]);
  return [
    { kind: 'heading', text: `one agent at a time on ${upgrades[0]?.model}` },
    {
      kind: 'table',
      head: ['agent', 'gain', '95% interval', 'cost/trial', 'extra cost/trial', 'extra tokens/trial'],
      rows,
    },
  ];
}

export function closingSections(report: SweepReport): Section[] {
  const { race, requirements, scoring, forecast, paid } = report;
  const usage = sumReportUsage(report);
  const sections = race ? raceSections(race) : [];
  if (requirements) {
    const rows = requirements.map(({ name, found, passed, range, doubts, needsLabels }) => [
      name,
      figure(found) + (range === undefined ? '' : `, and ${describeRange(range, doubts)}`),
      passed ? 'holds' : needsLabels ? 'fails, for want of labels' : 'fails',
    ]);
    sections.push({ kind: 'table', head: ['requirement', 'found', 'result'], rows });
  }
  if (scoring.calls > 0)
    sections.push(makeText(`Apart from the variants, the judges took ${describeAmounts(scoring)}.`));
  const spent = describePaid(paid, usage, scoring.calls > 0 ? 'the variants and the judges' : 'the variants');
  if (spent.length > 0) sections.push(makeText(spent.join(' ')));
  if (forecast)
    sections.push(
      makeText(
        `At this rate, all ${forecast.rows} rows would take ${describeAmounts({ ...usage, ...forecast, inputTokens: forecast.tokens, outputTokens: 0 })}${paid && paid.calls < usage.calls ? ', with no call reused' : ''}.`,
      ),
    );
  return sections;
}

function describeAmounts(usage: SweepUsage): string {
  const calls = plural(usage.calls, 'call');
  return lacksTokens(usage) ? calls : `${calls}, ${describeTokens(usage)} and ${dollars(usage.costUsd)}`;
}

function raceSections({ survivors, dropped, trials, trialsWithout }: RaceReport): Section[] {
  const rows = dropped.map((each) => [each.variant, each.rows, each.by]);
  return [
    { kind: 'heading', text: 'race' },
    {
      kind: 'text',
      text: `Still in: ${survivors.join(', ')}. The race ran ${trials} of ${plural(trialsWithout, 'trial')}.`,
    },
    ...(rows.length > 0 ? [{ kind: 'table' as const, head: ['dropped', 'after rows', 'beaten by'], rows }] : []),
    {
      kind: 'text',
      text: 'There are no p values, since stopping early makes them invalid. For the same reason, the means and intervals above are only rough.',
    },
  ];
}
