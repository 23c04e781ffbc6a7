import { plural } from '../../base/text.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import type { OptimizeReport } from '../../records/reports/optimize-report.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import type { WhyReport } from '../../records/reports/why-report.js';
import { showSigned } from '../figures.js';
import { findHeadline, isCorrected, showHeadline } from '../sections/label-sections.js';
import { showRank } from '../sections/ranking-sections.js';
import { describeCostPlot, describeCurvePlot, isUnbeaten, Looks } from './cost-plots.js';
import type { PlotRow } from './row-plot.js';
import { rowPlot } from './row-plot.js';
import type { XyPlot } from './xy-plot.js';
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

/** A bare name means the first scorer that has such a plot, and another's is like `cost:SCORER`. */
export function plotsOf(report: AnyReport): Plot[] {
  if ('reruns' in report) return valuePlots(report);
  if ('verdict' in report) return optimizePlots(report);
  const ofScorers = Object.keys(report.variants[0]?.scores ?? {}).flatMap((scorer) =>
    scorerPlots(report, scorer).map((plot) => ({ ...plot, scorer })),
  );
  const named = ofScorers.map((plot) =>
    plot === ofScorers.find(({ name }) => name === plot.name) ? plot : { ...plot, name: `${plot.name}:${plot.scorer}` },
  );
  return [...named, ...reliabilityPlots(report)];
}

/** One for each metric of confidence, unless an earlier one has the same points. */
function reliabilityPlots({ metrics = {}, variants }: SweepReport): Plot[] {
  const drawn = new Set<string>();
  const looks = new Looks(variants);
  return Object.entries(metrics).flatMap(([name, metric]) => {
    const traces = variants.flatMap((variant, series) => {
      const points = (metric.variants[variant.name]?.bins ?? []).map(({ confidence, score, trials }) => ({
        x: confidence,
        y: score,
        label: plural(trials, 'trial'),
      }));
      return points.length > 0 ? { name: looks.find(variant).name, series, points } : [];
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

function scorerPlots(report: SweepReport, scorer: string): Plot[] {
  const looks = new Looks(report.variants);
  const scored = report.variants.flatMap((variant) => {
    const headline = findHeadline(report, variant, scorer);
    const { mean: value, interval } = headline;
    const shown = { text: showHeadline(headline) + headline.basis, steps: variant.scores[scorer]?.steps };
    return value === null ? [] : { variant, value, interval, ...shown, ...looks.find(variant) };
  });
  if (scored.length === 0) return rankingPlots(report, scorer, looks);
  const rows = scored.map(
    ({ variant, label, ...row }): PlotRow => ({
      ...row,
      name: label,
      facet: variant.model && `model: ${looks.nameModel(variant)}`,
    }),
  );
  const traces = scored.flatMap(({ steps, ...trace }) =>
    steps ? { ...trace, points: steps.map((step, at) => ({ x: at + 1, y: step.mean })) } : [],
  );
  const [y, title] = [
    `mean of ${scorer}`,
    `${scorer}, ${isCorrected(report, scorer) ? 'corrected by labels, ' : ''}with 95% intervals`,
  ];
  const curve = describeCurvePlot(report, scorer, looks);
  return [
    { name: 'scores', title, draw: (width) => rowPlot(title, y, rows, width) },
    plotOf('cost', describeCostPlot(report, scorer, looks)),
    ...rankingPlots(report, scorer, looks),
    ...(curve ? [plotOf('curve', curve)] : []),
    ...(traces.length > 0
      ? [
          plotOf('steps', {
            title: `${scorer} at each step`,
            x: 'step',
            y,
            traces,
            shapes: looks.models,
            xCounts: 'steps',
          }),
        ]
      : []),
  ];
}

function rankingPlots({ ranking, variants }: SweepReport, scorer: string, looks: Looks): Plot[] {
  const rows = (ranking?.[scorer] ?? []).flatMap((each): PlotRow[] =>
    variants
      .filter(({ name }) => name === each.variant)
      .map((variant) => ({
        ...looks.find(variant),
        value: each.strength,
        interval: each.interval,
        text: `${showSigned(each.strength)}, rank ${showRank(each)}`,
      })),
  );
  const title = `The ranking of ${scorer}, with 95% intervals`;
  return rows.length > 0
    ? [{ name: 'ranking', title, draw: (width) => rowPlot(title, 'strength, in log-odds', rows, width) }]
    : [];
}

/** V for each trial that a `why` explains. The first goes by the bare name, and the others like `values:2`. */
function valuePlots({ explanations, scorer }: WhyReport): Plot[] {
  return explanations.flatMap(({ row, values, step }, at) => {
    const traces = (['search', 'confirm', 'check'] as const).flatMap((purpose, series) => {
      const points = values.flatMap(({ kept, purpose: own, mean, interval, reruns }) =>
        own === purpose && mean !== null ? { x: kept, y: mean, interval, label: plural(reruns, 'rerun') } : [],
      );
      const name = { search: 'search', confirm: 'fresh reruns', check: 'the trial itself' }[purpose];
      return points.length > 0 ? { name, series, points } : [];
    });
    if (traces.length === 0) return [];
    return plotOf(at === 0 ? 'values' : `values:${at + 1}`, {
      title: `Row ${row}: V, the mean score of reruns, with 95% intervals`,
      x: 'calls kept',
      y: `mean of ${scorer}`,
      traces,
      xCounts: 'steps',
      note: step && `The run was lost at ${step.key}.`,
    });
  });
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
  const finalists = traces
    .filter(({ series }) => series === 0)
    .map((trace, _, all) => ({ ...trace, isRinged: isUnbeaten(trace, all) }));
  const plot: XyPlot = {
    xCounts: 'costs',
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
