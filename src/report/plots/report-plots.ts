import { plural } from '../../base/text.js';
import type { SweepUsage } from '../../journal/spending.js';
import type { OptimizeReport } from '../../records/optimize-report.js';
import type { SweepReport, VariantReport } from '../../records/report-types.js';
import { computePerTrial, figure } from '../figures.js';
import { labelOf } from '../section.js';
import type { PlotRow } from './row-plot.js';
import { rowPlot } from './row-plot.js';
import type { PlotTrace, XyPlot } from './xy-plot.js';
import { xyPlot } from './xy-plot.js';

/** A plot that can be drawn at any width. */
export interface Plot {
  /** As `--figure` takes it. */
  name: string;
  title: string;
  scorer?: string;
  draw(width: number): string;
}

export const SAVED_WIDTH = 640;
const UNBEATEN = 'None beats it on both score and cost.';

/** The first scorer's go by their bare names, and another's like `cost:SCORER`. */
export function plotsOf(report: SweepReport | OptimizeReport): Plot[] {
  if ('verdict' in report) return optimizePlots(report);
  const ofScorers = Object.keys(report.variants[0]?.scores ?? {}).flatMap((scorer, at) =>
    scorerPlots(report, scorer).map((plot) => ({
      ...plot,
      scorer,
      name: at === 0 ? plot.name : `${plot.name}:${scorer}`,
    })),
  );
  return [...ofScorers, ...reliabilityPlots(report)];
}

/** One for each metric of confidence, unless an earlier one has the same points. */
function reliabilityPlots({ metrics = {}, variants }: SweepReport): Plot[] {
  const drawn = new Set<string>();
  return Object.entries(metrics).flatMap(([name, metric]) => {
    const traces = variants.flatMap((variant, series) => {
      const points = (metric.variants[variant.name]?.bins ?? []).map(({ confidence, score, trials }) => ({
        x: confidence,
        y: score,
        label: plural(trials, 'trial'),
      }));
      return points.length > 0 ? { name: labelOf(variant), series, points } : [];
    });
    if (traces.length === 0 || drawn.has(JSON.stringify(traces))) return [];
    drawn.add(JSON.stringify(traces));
    const plot = plotOf(drawn.size === 1 ? 'reliability' : `reliability:${name}`, {
      title: `Reliability: ${metric.scorer} against confidence, for ${name}`,
      x: 'mean confidence in a bin',
      y: `mean of ${metric.scorer}`,
      traces,
      diagonal: 'On the dashed line, a plan is right as often as it expects. Below it, the plan is too sure.',
    });
    return { ...plot, scorer: name };
  });
}

function scorerPlots({ variants }: SweepReport, scorer: string): Plot[] {
  // One colour and shape for each model, or else for each grid.
  const familyOf = ({ name, model }: VariantReport): string => model ?? name.replace(/\[.*/s, '');
  const families = [...new Set(variants.map(familyOf))];
  const scored = variants.flatMap((variant) => {
    const { mean: value = null, interval, steps } = variant.scores[scorer] ?? {};
    return value === null
      ? []
      : { variant, name: labelOf(variant), series: families.indexOf(familyOf(variant)), value, interval, steps };
  });
  if (scored.length === 0) return [];
  const rows = scored.map(({ variant, ...row }): PlotRow => {
    const { base, model, oracle } = variant;
    const name = base === undefined ? row.name : labelOf({ name: base, oracle });
    return { ...row, name, text: figure(row.value), facet: model && `model: ${model}` };
  });
  const [unit, costOf] = unitOf(variants);
  const costs = scored.map(({ variant, value, interval, ...trace }) => ({
    ...trace,
    points: [{ x: computePerTrial(variant, costOf) ?? 0, y: value, interval }],
  }));
  const curves = scored.flatMap(({ steps, ...trace }) =>
    steps ? { ...trace, points: steps.map((step, at) => ({ x: at + 1, y: step.mean })) } : [],
  );
  const [y, title] = [`mean of ${scorer}`, `${scorer}, with 95% intervals`];
  return [
    { name: 'scores', title, draw: (width) => rowPlot(title, y, rows, width) },
    plotOf('cost', {
      title: `${scorer} against cost`,
      x: `${unit} per trial`,
      y,
      traces: withUnbeatenRinged(costs),
      ring: UNBEATEN,
    }),
    ...(curves.length > 0
      ? [plotOf('steps', { title: `${scorer} at each step`, x: 'step', y, traces: curves, countsSteps: true })]
      : []),
  ];
}

function optimizePlots({ candidates, scorer }: OptimizeReport): Plot[] {
  const hasTokens = candidates.some(({ tokensPerTrial }) => tokensPerTrial);
  const mostRows = Math.max(...candidates.map(({ rows }) => rows));
  const traces = candidates.flatMap(({ id, rows, mean: y, callsPerTrial, tokensPerTrial }) =>
    y === null
      ? []
      : {
          name: `${id}, on ${plural(rows, 'row')}`,
          series: Number(rows < mostRows),
          points: [{ x: (hasTokens ? tokensPerTrial : callsPerTrial) ?? 0, y }],
        },
  );
  // A candidate that was dropped early has too rough a mean to beat any.
  const finalists = withUnbeatenRinged(traces.filter(({ series }) => series === 0));
  const plot = {
    title: `${scorer} against cost, on the selection rows`,
    x: `${hasTokens ? 'tokens' : 'calls'} per trial`,
    y: `mean of ${scorer}`,
    traces: [...finalists, ...traces.filter(({ series }) => series > 0)],
    ring: 'Of those that ran every row, none beats it on both score and cost.',
  };
  return traces.length > 0 ? [plotOf('cost', plot)] : [];
}

export function plotOf(name: string, plot: XyPlot): Plot {
  return { name, title: plot.title, draw: (width) => xyPlot(plot, width) };
}

function withUnbeatenRinged(traces: PlotTrace[]): PlotTrace[] {
  const points = traces.flatMap((trace) => trace.points);
  const isBeaten = ({ x, y }: PlotTrace['points'][number]): boolean =>
    points.some((other) => other.x <= x && other.y >= y && (other.x < x || other.y > y));
  return traces.map((trace) => ({ ...trace, isRinged: !trace.points.some(isBeaten) }));
}

/** Dollars if anything has a price, else tokens if any were counted, else calls. */
function unitOf(variants: VariantReport[]): [string, (usage: SweepUsage) => number] {
  // A variant whose model reported no tokens would look free.
  if (variants.some(({ usage }) => usage.unreportedCalls)) return ['calls', ({ calls }) => calls];
  if (variants.some(({ usage }) => usage.costUsd > 0)) return ['dollars', ({ costUsd }) => costUsd];
  if (variants.some(({ usage }) => usage.inputTokens > 0))
    return ['tokens', ({ inputTokens, outputTokens }) => inputTokens + outputTokens];
  return ['calls', ({ calls }) => calls];
}
