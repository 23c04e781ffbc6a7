import { plural } from '../base/text.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { COST_UNITS, type Cost, type CostUnit } from '../records/scores/pools.js';
import { dollars, figure, range, showAmount } from '../report/figures.js';
import { Looks } from '../report/plots/cost-plots.js';
import type { PlotTrace, XyPlot } from '../report/plots/xy-plot.js';
import { showCost } from '../report/sections/cost-sections.js';
import { makeText, type Section } from '../report/sections/section.js';
import type { Estimate } from '../stats/summary.js';

/** On the held-out rows. The costs are of one trial. */
export type Measured = { name: string } & Pick<Estimate, 'mean' | 'interval'> & Cost;
export type FrontierDesign = Measured & { plan: string };

export type FrontierReport = {
  journal: string;
  scorer: string;
  /** What designs were priced in, and `budget` is. */
  unit: CostUnit;
  /** Those that chose the designs, those that measured them, and those that lack a score. */
  rows: { choosing: number; heldOut: number; leftOut: number };
  /** How many designs there were to choose from. */
  tried: number;
  /** Those that none beat on the choosing rows, cheapest first. */
  designs: FrontierDesign[];
  /** The sweep's own. */
  variants: Measured[];
  /** Only with `budget` or `atLeast`. It is null if no design met those on the choosing rows. */
  picked?: FrontierDesign | null;
  study: string;
  figure: string;
  warnings: string[];
};

/** What to pick a design by: the most that a trial may cost in the mean, or the least mean score. */
export type Wanted = { budget?: number; atLeast?: number };

export function listFrontierSections(report: FrontierReport, wanted: Wanted): Section[] {
  const { scorer, rows, tried, designs, variants, warnings, unit } = report;
  const toTable = (what: string, measured: Measured[]): Section => ({
    kind: 'table',
    head: [
      what,
      scorer,
      '95% interval',
      'calls/trial',
      ...(unit === 'calls' ? [] : ['tokens/trial']),
      ...(unit === 'dollars' ? ['cost/trial'] : []),
    ],
    rows: measured.map(({ name, mean, interval, calls, tokens, costUsd }) => [
      name,
      figure(mean),
      range(interval),
      showAmount(calls),
      ...(unit === 'calls' ? [] : [showAmount(tokens)]),
      ...(unit === 'dollars' ? [dollars(costUsd)] : []),
    ]),
  });
  return [
    ...warnings.map((words): Section => ({ kind: 'alert', text: words })),
    makeText(
      `Of ${plural(tried, 'design')}, none beat these on both ${scorer} and ${unit}, on ${plural(rows.choosing, 'row')}. All figures are of the other ${rows.heldOut}, so some may be out of order.`,
    ),
    toTable('design', designs),
    makeText(
      'A:5 is a vote of 5 samples of A. A:agreed-0.9-of-16 stops once it is that sure, or at 16. A:3:below-0.6:B:1 asks B if the winner of A:3 has a lower share.',
    ),
    toTable("the sweep's own", variants),
    ...(report.picked === undefined ? [] : [makeText(describePick(report, wanted))]),
  ];
}

function describePick({ picked, unit }: FrontierReport, { budget, atLeast }: Wanted): string {
  const demands = [
    budget !== undefined && `costs at most ${showCost(budget, unit)} a trial`,
    atLeast !== undefined && `scores at least ${atLeast}`,
  ];
  const demanded = demands.filter(Boolean).join(' and ');
  if (!picked) return `No design ${demanded} on the choosing rows.`;
  const cost = picked[COST_UNITS[unit]];
  const isMissed = cost > (budget ?? cost) || (picked.mean ?? 0) < (atLeast ?? Number.NEGATIVE_INFINITY);
  return `On the choosing rows, ${picked.name} is the ${atLeast === undefined ? 'best' : 'cheapest'} design that ${demanded}. On the others it scores ${figure(picked.mean)} (${range(picked.interval)}) for ${showCost(cost, unit)}${isMissed ? ', which misses that' : ''}. Its plan is ${picked.plan}.`;
}

export function describeFrontierPlot(
  { scorer, unit, designs, variants }: FrontierReport,
  declared: SweepEvent['variants'],
): XyPlot {
  const shown = declared.map((variant) => ({ ...variant, oracle: variant.oracles.length > 0 }));
  const looks = new Looks(shown);
  const toPoint = (measured: Measured): PlotTrace['points'][number] => ({
    x: measured[COST_UNITS[unit]],
    y: measured.mean ?? 0,
    interval: measured.interval,
    label: measured.name,
  });
  const points = designs.map(toPoint).sort((left, right) => left.x - right.x);
  const traces: PlotTrace[] = [
    ...shown.map((each, at) => ({ ...looks.find(each), points: [toPoint(variants[at] as Measured)] })),
    { name: 'frontier', series: looks.designs.length, shape: 3, points, isCurve: true, marksAll: true },
  ];
  const title = `${scorer} against cost, on the held-out rows`;
  const note = 'Bars and bands are 95% intervals.';
  return {
    title,
    x: `${unit} per trial`,
    y: `mean of ${scorer}`,
    traces,
    shapes: looks.models,
    note,
    xCounts: 'costs',
  };
}
