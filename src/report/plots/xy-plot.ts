import { CHARACTER_WIDTH, Drawing, EDGE, inkOf } from './drawing.js';
import { GRID_LINE, scaleOf } from './scale.js';

/** A point, or a line of them. Its number stands by its last point, and its name in the legend. */
export interface PlotTrace {
  name: string;
  series: number;
  points: { x: number; y: number; interval?: [number, number] | null; label?: string }[];
  isRinged?: boolean;
}

export interface XyPlot {
  title: string;
  x: string;
  y: string;
  traces: PlotTrace[];
  /** What a ring means. */
  ring?: string;
  /** What the line from 0 to 1 on both axes means. */
  diagonal?: string;
  /** The x axis counts steps. Otherwise it starts at 0. */
  countsSteps?: boolean;
}

type Spot = { x: number; y: number };

const HEIGHT = 250;

export function xyPlot(
  { title, x: xName, y: yName, traces, ring, diagonal, countsSteps }: XyPlot,
  width: number,
): string {
  const drawing = new Drawing(width, title);
  drawing.paragraph(`↑ ${yName}`);
  const points = traces.flatMap((trace) => trace.points);
  const [top, bottom] = [drawing.y + 16, drawing.y + 16 + HEIGHT];
  const ends = diagonal ? [0, 1] : [];
  const y = scaleOf([...points.flatMap((point) => [point.y, ...(point.interval ?? [])]), ...ends], [bottom, top]);
  const [left, right] = [
    EDGE + 8 + CHARACTER_WIDTH * Math.max(...y.ticks.map(({ text }) => text.length)),
    width - 3 * EDGE,
  ];
  const x = scaleOf(
    [...points.map((point) => point.x), ...(countsSteps ? [] : [0]), ...ends],
    [left + 10, right],
    countsSteps ? 1 : 0,
  );
  for (const { value, text } of y.ticks) {
    drawing.line([left, y.at(value)], [right, y.at(value)], GRID_LINE);
    drawing.text(text, left - 6, y.at(value) + 4, { 'text-anchor': 'end' });
  }
  for (const { value, text } of x.ticks) drawing.text(text, x.at(value), bottom + 24, { 'text-anchor': 'middle' });
  drawing.text(xName, (left + right) / 2, bottom + 42, { 'text-anchor': 'middle' });

  if (diagonal)
    drawing.line([x.at(0), y.at(0)], [x.at(1), y.at(1)], {
      stroke: 'currentColor',
      'stroke-opacity': 0.5,
      'stroke-dasharray': '4 4',
    });
  const spotOf = (point: Spot): Spot => ({ x: x.at(point.x), y: y.at(point.y) });
  for (const { series, points: own } of traces) {
    const stroke = inkOf(series);
    const path = own.map(spotOf).map((spot) => `${spot.x.toFixed(1)},${spot.y.toFixed(1)}`);
    if (own.length > 1) drawing.add('polyline', { points: path.join(' '), fill: 'none', stroke, 'stroke-width': 1.5 });
    for (const { x: value, interval } of own)
      if (interval)
        drawing.line([x.at(value), y.at(interval[0])], [x.at(value), y.at(interval[1])], {
          stroke,
          'stroke-opacity': 0.45,
        });
  }
  const taken = points.map(spotOf);
  for (const [at, { name, series, points: own, isRinged }] of traces.entries()) {
    for (const point of own)
      drawing.point(series, x.at(point.x), y.at(point.y), point.label ? `${name}: ${point.label}` : name);
    const end = spotOf(own.at(-1) as Spot);
    if (isRinged)
      drawing.add('circle', { class: 'ring', cx: end.x, cy: end.y, r: 8.5, fill: 'none', stroke: 'currentColor' });
    const label = freeSpotNear(
      end,
      taken,
      (spot) => spot.x > left + 8 && spot.x < width - EDGE && spot.y > top - 10 && spot.y < bottom + 4,
    );
    taken.push(label);
    const share = 1 - 9 / Math.hypot(label.x - end.x, label.y - end.y);
    drawing.line([end.x, end.y], [end.x + share * (label.x - end.x), end.y + share * (label.y - end.y)], {
      stroke: 'currentColor',
      'stroke-opacity': 0.4,
    });
    drawing.text(String(at + 1), label.x, label.y + 4, {
      class: 'number',
      'text-anchor': 'middle',
      'font-weight': 'bold',
    });
  }
  drawing.y = bottom + 52;
  for (const [at, { name, series, isRinged }] of traces.entries())
    drawing.legendEntry(series, `${at + 1}. ${name}${isRinged ? ' ○' : ''}`);
  if (ring && traces.some(({ isRinged }) => isRinged)) drawing.paragraph(`○ ${ring}`);
  if (diagonal) drawing.paragraph(diagonal);
  return String(drawing);
}

/** Looks in widening circles for room for a number. */
function freeSpotNear(point: Spot, taken: Spot[], isInside: (spot: Spot) => boolean): Spot {
  for (let radius = 20; radius < HEIGHT; radius += 12) {
    for (let turn = 0; turn < 16; turn++) {
      const angle = ((turn - 2) * Math.PI) / 8;
      const spot = { x: point.x + radius * Math.cos(angle), y: point.y + radius * Math.sin(angle) };
      if (isInside(spot) && taken.every((other) => Math.abs(other.x - spot.x) > 18 || Math.abs(other.y - spot.y) > 14))
        return spot;
    }
  }
  return { x: point.x + 14, y: point.y - 14 };
}
