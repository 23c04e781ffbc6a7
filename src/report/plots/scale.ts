export const GRID_LINE = { stroke: 'currentColor', 'stroke-opacity': 0.15 };

export interface Scale {
  at(value: number): number;
  ticks: { value: number; text: string }[];
}

/** Spreads values between two places, from one round number to another. */
export function scaleOf(values: number[], [from, to]: [number, number], leastStep = 0): Scale {
  const [least, most] = findExtent(values);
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

/** A log axis has no place for 0. */
export function isFarApart(values: number[]): boolean {
  const [least, most] = findExtent(values);
  return least > 0 && most / least > 10;
}

/** The same on a log axis, with ticks at 1, 2 and 5 where there is room for those. */
export function logScaleOf(values: number[], [from, to]: [number, number]): Scale {
  const [least, most] = findExtent(values);
  const [low, high] = [Math.floor(Math.log10(least)), Math.ceil(Math.log10(most))];
  const rounds = Array.from({ length: high - low + 1 }, (_, at) =>
    [1, 2, 5].map((factor) => Number(`${factor}e${low + at}`)),
  ).flat();
  const first = rounds.findLast((value) => value <= least) ?? least;
  const last = rounds.find((value) => value >= most) ?? most;
  const decade = Math.abs(to - from) / Math.log10(last / first);
  const every = decade > 170 ? 1 : 3 * Math.ceil(55 / decade);
  return {
    at: (value) => from + (Math.log(value / first) / Math.log(last / first)) * (to - from),
    ticks: rounds
      .filter((value, at) => at % every === 0 && value >= first && value <= last)
      .map((value) => ({ value, text: String(value) })),
  };
}

function findExtent(values: number[]): [least: number, most: number] {
  return [values.reduce((all, value) => Math.min(all, value)), values.reduce((all, value) => Math.max(all, value))];
}
