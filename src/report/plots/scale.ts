export const GRID_LINE = { stroke: 'currentColor', 'stroke-opacity': 0.15 };

export interface Scale {
  at(value: number): number;
  ticks: { value: number; text: string }[];
}

/** Spreads values between two places, from one round number to another. */
export function scaleOf(values: number[], [from, to]: [number, number], leastStep = 0): Scale {
  const least = values.reduce((all, value) => Math.min(all, value));
  const most = values.reduce((all, value) => Math.max(all, value));
  const rough = (most - least || Math.abs(most) || 1) / Math.max(2, Math.min(6, Math.abs(to - from) / 55));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
  const first = Math.floor(least / step + 1e-9);
  const steps = Math.max(1, Math.ceil(most / step - 1e-9) - first);
  return {
    at: (value) => from + ((value / step - first) / steps) * (to - from),
    ticks: Array.from({ length: steps + 1 }, (_, at) => Number(((first + at) * step).toPrecision(10))).map((value) => ({
      value,
      text: String(value),
    })),
  };
}
