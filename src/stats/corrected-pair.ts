import { roundFloatNoise } from '../base/json.js';
import { roundInterval } from './columns.js';
import type { Difference, Paired, PairedRows } from './comparison.js';
import type { Correction, JudgedRow } from './correction.js';
import {
  computeCorrectedP,
  correctMean,
  findCorrectedInterval,
  isLabelled,
  OF_DIFFERENCES,
  subtractCorrections,
} from './correction.js';
import type { Side } from './readings.js';
import type { Interval } from './statistics.js';
import { findDetectable, LEAST_UNITS } from './statistics.js';

/** For each row of a sweep. One that has no part in the figure is `undefined`. */
export type JudgedColumn = (JudgedRow | undefined)[];

/** Two variants, with their difference corrected by labels. Those settle every doubt. */
export class CorrectedPair implements Paired {
  readonly figures: Difference;
  readonly doubted = [];
  readonly missing: number;

  constructor(
    private readonly judged: PairedRows,
    private readonly correction: Correction,
    private readonly labels: number,
  ) {
    const { rows, wins, losses, difference, interval, p } = judged.figures;
    const own = this.findInterval();
    const [least, greatest] = correction.range;
    const spread: Interval = [own[0] - least, own[1] - greatest];
    this.missing = judged.missing + Number(least !== greatest);
    this.figures = {
      rows,
      difference: roundFloatNoise(correction.centre) + 0,
      range: roundInterval(correction.range),
      interval: own,
      wins,
      losses,
      p: computeCorrectedP(correction),
      detectable: correction.units < LEAST_UNITS ? null : roundFloatNoise(findDetectable(spread)),
      labels,
      uncorrected: { difference, interval, p },
    };
  }

  findInterval(level?: number): Interval {
    return findCorrectedInterval(this.correction, level);
  }

  assumeLoser(side: Side): Paired {
    const { range, findEnds } = this.correction;
    const worst = range[side === 'variant' ? 0 : 1];
    const findOwnEnds = (quantile: number): Interval =>
      findEnds(quantile).map((end, at) => worst + end - (range[at] as number)) as Interval;
    const settled: Correction = { ...this.correction, centre: worst, range: [worst, worst], findEnds: findOwnEnds };
    return new CorrectedPair(this.judged, settled, this.labels);
  }

  readAgainst(): Paired {
    return this;
  }

  findLeastP(): number {
    return this.figures.p;
  }
}

/** Row by row, unless the two have most of their labels on different rows. Without labels on both sides, it is `judged` itself. */
export function correctPair(judged: PairedRows, baseline?: JudgedColumn, variant?: JudgedColumn): Paired {
  if (!baseline || !variant) return judged;
  const shared = baseline.flatMap((before, row) => (before && variant[row] ? { before, after: variant[row] } : []));
  const sides = [shared.map(({ before }) => before), shared.map(({ after }) => after)];
  const differences = shared.map(({ before, after }) => subtractRows(after, before));
  const countLabels = (rows: JudgedRow[]): number => rows.filter(isLabelled).length;
  const [inBoth, fewest] = [countLabels(differences), Math.min(...sides.map(countLabels))];
  if (2 * inBoth >= fewest) {
    const correction = correctMean(differences, OF_DIFFERENCES);
    return correction ? new CorrectedPair(judged, correction, inBoth) : judged;
  }
  const [before, after] = sides.map((rows) => correctMean(rows));
  return before && after ? new CorrectedPair(judged, subtractCorrections(after, before), fewest) : judged;
}

function subtractRows(left: JudgedRow, right: JudgedRow): JudgedRow {
  const score = left.score === null || right.score === null ? null : left.score - right.score;
  if (!left.drawn || !right.drawn) return { score, unit: right.unit };
  const [own, other] = [left.drawn.label, right.drawn.label];
  const label: Interval = [own[0] - other[1], own[1] - other[0]];
  return { score, unit: right.unit, drawn: { score: left.drawn.score - right.drawn.score, label } };
}
