import { subtractAmounts } from '../../base/json.js';
import { computePerTrial } from '../../records/reports/per-trial.js';
import type { SweepReport, VariantReport } from '../../records/reports/report-types.js';
import { COST_UNITS, chooseUnit, toCost } from '../../records/scores/pools.js';
import { ModelNames } from '../model-names.js';
import { listCurves } from '../sections/cost-sections.js';
import { findHeadline, isCorrected, wasDropped } from '../sections/label-sections.js';
import { labelOf } from '../sections/section.js';
import type { PlotTrace, XyPlot } from './xy-plot.js';

type Shown = Pick<VariantReport, 'name' | 'base' | 'model' | 'models' | 'oracle'>;

/** How a variant looks in every plot: a colour for its design, and a shape for its model. */
export class Looks {
  readonly models: string[];
  readonly designs: string[];
  private readonly names: ModelNames;

  constructor(variants: Shown[]) {
    this.names = new ModelNames(variants);
    this.models = [...new Set(variants.map((variant) => this.nameModel(variant)))];
    this.designs = [...new Set(variants.map(nameDesign))];
  }

  find(variant: Shown): Required<Pick<PlotTrace, 'name' | 'label' | 'series' | 'shape'>> {
    const { base = variant.name, oracle } = variant;
    return {
      name: this.names.shortenWithin(labelOf(variant)),
      label: this.names.shortenWithin(labelOf({ name: base, oracle })),
      series: this.designs.indexOf(nameDesign(variant)),
      shape: this.models.indexOf(this.nameModel(variant)),
    };
  }

  nameModel({ model, models }: Shown): string {
    return (model === undefined ? models : [model]).map((each) => this.names.shorten(each)).join(' + ') || 'no model';
  }
}

/** The variants of one grid are one design. */
function nameDesign({ name }: Shown): string {
  return name.replace(/\[.*/s, '');
}

export function describeCostPlot(report: SweepReport, scorer: string, looks: Looks): XyPlot {
  const unit = chooseUnit(report.variants.map(({ usage }) => usage));
  const field = COST_UNITS[unit];
  const hasLabels = isCorrected(report, scorer);
  // A curve is by the scorer alone, and so on another footing than corrected means.
  const curves = (hasLabels ? [] : listCurves(report, scorer)).map(({ variant, points }) => {
    const { name, label, ...marker } = looks.find(variant);
    const range = `, k = 1 to ${points.length}`;
    const own = points.map(({ k, vote, tokens, costUsd }) => ({
      x: { calls: k * (variant.pool?.callsPerSample ?? 0), tokens, costUsd }[field],
      y: vote.mean ?? 0,
      interval: vote.interval,
      label: `k = ${k}`,
    }));
    return { variant, trace: { ...marker, name: name + range, label: label + range, points: own, isCurve: true } };
  });
  const scored = report.variants.flatMap((variant) => {
    const { mean: y, interval, mark, basis } = findHeadline(report, variant, scorer);
    const { name, label, ...marker } = looks.find(variant);
    const x = computePerTrial(variant, (usage) => toCost(usage)[field]) ?? 0;
    return y === null
      ? []
      : {
          variant,
          trace: { ...marker, name: name + mark + basis, label: label + mark + basis, points: [{ x, y, interval }] },
        };
  });
  // A variant that a race dropped has too rough a mean to beat any.
  const stayed = [...scored, ...curves].filter(({ variant }) => !wasDropped(report, variant));
  const traces = scored.map(({ variant, trace }) => {
    const rivals = stayed.filter((other) => other.variant !== variant).map((other) => other.trace);
    return { ...trace, isRinged: !wasDropped(report, variant) && isUnbeaten(trace, rivals) };
  });
  return {
    title: `${scorer} against cost`,
    x: `${unit} per trial`,
    y: `${hasLabels ? 'corrected ' : ''}mean of ${scorer}`,
    traces: [...traces, ...curves.map(({ trace }) => trace)],
    shapes: looks.models,
    ring: `${report.race ? 'Of those still in the race, none' : 'None'} beats it on both score and cost.`,
    note: curves.length > 0 ? 'Bars and bands are 95% intervals.' : undefined,
    xCounts: 'costs',
  };
}

/** Nothing, if the scorer has no curve. */
export function describeCurvePlot(report: SweepReport, scorer: string, looks: Looks): XyPlot | undefined {
  const curves = listCurves(report, scorer);
  const traces = curves.flatMap(({ variant, points }) =>
    (['vote', 'any'] as const).map((kind): PlotTrace => {
      const { name, ...marker } = looks.find(variant);
      const what = kind === 'vote' ? 'vote of k' : 'best of k';
      return {
        ...marker,
        name: `${name}, ${what}`,
        label: curves.length > 1 ? `${name}, ${what}` : what,
        points: points.map(({ k, [kind]: { mean, interval } }) => ({
          x: k,
          y: mean ?? 0,
          interval,
          label: `k = ${k}`,
        })),
        isCurve: true,
        isDashed: kind === 'any',
      };
    }),
  );
  if (traces.length === 0) return undefined;
  const title = `${scorer} by the number of samples, with 95% intervals`;
  return { title, x: 'k', y: `mean of ${scorer}`, traces, shapes: looks.models, xCounts: 'steps' };
}

export function isUnbeaten({ points }: PlotTrace, rivals: PlotTrace[]): boolean {
  return !points.some((point) =>
    rivals
      .flatMap((rival) => rival.points)
      .map((other) => [subtractAmounts(point.x, other.x), subtractAmounts(other.y, point.y)])
      .some((gains) => Math.min(...gains) >= 0 && Math.max(...gains) > 0),
  );
}
