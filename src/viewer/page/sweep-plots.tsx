import { dot, line, type PlotOptions, ruleX, ruleY, text } from '@observablehq/plot';
import type { JSX } from 'preact';
import type { SweepReport, SweepUsage, VariantReport } from '../../experiment/report-types.js';
import { labelOf } from '../../report/section.js';
import { Chart, INKS } from './figure.js';

type ScoredVariant = {
  number: number;
  name: string;
  mean: number;
  low: number;
  high: number;
  cost: number;
  ink: string | undefined;
};

export function SweepPlots({ report: { variants }, scorer }: { report: SweepReport; scorer: string }): JSX.Element {
  const [unit, costOf] = unitOf(variants);
  const points = variants.flatMap((variant, at): ScoredVariant[] => {
    const { mean = null, interval } = variant.scores[scorer] ?? {};
    if (mean === null || !interval) return [];
    return [
      {
        number: at + 1,
        name: labelOf(variant),
        mean,
        low: interval[0],
        high: interval[1],
        cost: costOf(variant.usage) / Math.max(1, variant.started),
        ink: INKS[at % INKS.length],
      },
    ];
  });
  const curves = points.flatMap((point) => {
    const steps = variants[point.number - 1]?.scores[scorer]?.steps;
    return steps ? [steps.map(({ mean }, step) => ({ ...point, mean, step: step + 1 }))] : [];
  });
  if (points.length === 0) return <p class="muted">No row is finished yet.</p>;
  return (
    <div class="plots">
      <Chart title={`${scorer}, with 95% intervals`} options={(width) => intervals(points, width)} />
      <Chart title={`${scorer} against cost`} options={(width) => againstCost(points, unit, width)} />
      {curves.length > 0 && <Chart title={`${scorer} at each step`} options={(width) => byStep(curves, width)} />}
    </div>
  );
}

/** Dollars if anything has a price, else tokens if any were counted, else calls. */
function unitOf(variants: VariantReport[]): [string, (usage: SweepUsage) => number] {
  if (variants.some(({ usage }) => usage.costUsd > 0)) return ['dollars', ({ costUsd }) => costUsd];
  if (variants.some(({ usage }) => usage.inputTokens > 0))
    return ['tokens', ({ inputTokens, outputTokens }) => inputTokens + outputTokens];
  return ['calls', ({ calls }) => calls];
}

/** The room that names get beside a plot, and each name cut to it from its start, since a grid's names differ at the end. */
function naming(points: ScoredVariant[], width: number): { margin: number; label(point: ScoredVariant): string } {
  const most = Math.min(Math.floor(width / 15), Math.max(...points.map(({ name }) => name.length)));
  return { margin: 20 + 6.6 * most, label: ({ name }) => (name.length > most ? `…${name.slice(1 - most)}` : name) };
}

function intervals(points: ScoredVariant[], width: number): PlotOptions {
  const { margin, label } = naming(points, width);
  const y = (_point: ScoredVariant, at: number): number => at;
  return {
    height: 60 + Math.max(120, 40 * points.length),
    marginLeft: margin,
    marginBottom: 40,
    x: { label: 'mean', grid: true, nice: true, ticks: 5, inset: 8 },
    y: { label: null, type: 'point', padding: 0.6, tickFormat: (at: number) => label(points[at] as ScoredVariant) },
    marks: [
      ruleY(points, { y, x1: 'low', x2: 'high', stroke: 'ink', strokeWidth: 2 }),
      dot(points, { y, x: 'mean', fill: 'ink', r: 4.5 }),
      text(points, { y, x: 'mean', text: ({ mean }: ScoredVariant) => mean.toFixed(3), dy: -13 }),
    ],
  };
}

/** A plot of means, with room for names on its right. */
function meansWithNames(margin: number): PlotOptions {
  return {
    height: 260,
    marginRight: margin,
    marginLeft: 46,
    marginTop: 28,
    marginBottom: 40,
    y: { label: 'mean', grid: true, nice: true },
  };
}

function againstCost(points: ScoredVariant[], unit: string, width: number): PlotOptions {
  const { margin, label } = naming(points, width);
  return {
    ...meansWithNames(margin),
    x: { label: `${unit} per trial`, zero: true, nice: true, ticks: 4 },
    marks: [
      ruleX(points, { x: 'cost', y1: 'low', y2: 'high', stroke: 'ink' }),
      dot(points, { x: 'cost', y: 'mean', fill: 'ink', r: 4.5 }),
      ...labels(points, 'cost', label),
    ],
  };
}

function byStep(curves: (ScoredVariant & { step: number })[][], width: number): PlotOptions {
  const ends = curves.flatMap((curve) => curve.slice(-1));
  const { margin, label } = naming(ends, width);
  return {
    ...meansWithNames(margin),
    x: { label: 'step', type: 'linear', interval: 1, tickFormat: 'd', inset: 8 },
    marks: [
      line(curves.flat(), { x: 'step', y: 'mean', z: 'number', stroke: 'ink' }),
      dot(curves.flat(), { x: 'step', y: 'mean', fill: 'ink' }),
      ...labels(ends, 'step', label),
    ],
  };
}

/** Points that coincide share one label, with a line for each name. */
function labels<Point extends ScoredVariant>(
  points: Point[],
  x: keyof Point & string,
  label: (point: ScoredVariant) => string,
): ReturnType<typeof text>[] {
  const together = new Map<string, Point[]>();
  for (const point of points) {
    const key = `${Number(point[x]).toPrecision(2)} ${point.mean.toFixed(2)}`;
    together.set(key, [...(together.get(key) ?? []), point]);
  }
  return [...together.values()].map((group) =>
    text(group.slice(0, 1), { x, y: 'mean', text: () => group.map(label).join('\n'), dx: 9, textAnchor: 'start' }),
  );
}
