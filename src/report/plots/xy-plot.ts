import { Drawing, EDGE, inkOf, type Marker, measureText } from './drawing.js';
import { type Box, boxAround, LabelRoom, type Spot } from './labels.js';
import { GRID_LINE, isFarApart, logScaleOf, type Scale, scaleOf } from './scale.js';

type PlotPoint = { x: number; y: number; interval?: [number, number] | null; label?: string };

/** A point, or a line of them. */
export interface PlotTrace extends Marker {
  name: string;
  /** What stands beside it, if that is less than its name. */
  label?: string;
  points: PlotPoint[];
  isRinged?: boolean;
  /** Its intervals make a band, and its markers are small. Only its ends have those, unless it `marksAll`. */
  isCurve?: boolean;
  marksAll?: boolean;
  isDashed?: boolean;
}

export interface XyPlot {
  title: string;
  x: string;
  y: string;
  traces: PlotTrace[];
  /** What each shape stands for, if there are several. */
  shapes?: string[];
  /** What a ring means. */
  ring?: string;
  /** What the line from 0 to 1 on both axes means. */
  diagonal?: string;
  note?: string;
  /** Steps are whole numbers. Costs get a log axis where they are far apart. Any other axis starts at 0. */
  xCounts?: 'steps' | 'costs';
}

/** Where the data's figures lie in the picture. */
type Frame = { x: Scale; y: Scale; area: Box };

const HEIGHT = 250;
/** A name that finds no room this near its point gets a number there, and stands in the legend. */
const NAME_REACH = 60;
const FAINT = { stroke: 'currentColor', 'stroke-opacity': 0.4 };

export function xyPlot(plot: XyPlot, width: number): string {
  const { title, traces, shapes = [], ring, diagonal, note } = plot;
  const drawing = new Drawing(width, title);
  drawing.paragraph(`↑ ${plot.y}`);
  const frame = drawAxes(drawing, plot);
  const { x, y } = frame;
  if (diagonal) drawing.line([x.at(0), y.at(0)], [x.at(1), y.at(1)], { ...FAINT, 'stroke-dasharray': '4 4' });
  const lines = traces.flatMap((trace) => drawLines(drawing, frame, trace));
  const markers = traces.flatMap((trace) => drawMarkers(drawing, frame, trace));
  const numbered = drawLabels(drawing, frame, traces, new LabelRoom(frame.area, markers, lines));

  drawing.y = frame.area.bottom + 48;
  for (const [at, trace] of numbered.entries())
    drawing.legendEntry(trace, `${at + 1}. ${trace.name}${trace.isRinged ? ' ○' : ''}`);
  if (shapes.length > 1) for (const [shape, name] of shapes.entries()) drawing.legendEntry({ shape }, name);
  if (ring && traces.some(({ isRinged }) => isRinged)) drawing.paragraph(`○ ${ring}`);
  for (const text of [diagonal, note]) if (text) drawing.paragraph(text);
  return String(drawing);
}

function drawAxes(drawing: Drawing, { x: name, traces, diagonal, xCounts }: XyPlot): Frame {
  const points = traces.flatMap((trace) => trace.points);
  const [top, bottom] = [drawing.y + 16, drawing.y + 16 + HEIGHT];
  const ends = diagonal ? [0, 1] : [];
  const y = scaleOf([...points.flatMap((point) => [point.y, ...(point.interval ?? [])]), ...ends], [bottom, top]);
  const left = EDGE + 8 + Math.max(...y.ticks.map(({ text }) => measureText(text)));
  const right = drawing.width - 3 * EDGE;
  const values = points.map((point) => point.x);
  const isLog = xCounts === 'costs' && isFarApart(values);
  const x = isLog
    ? logScaleOf(values, [left + 10, right])
    : scaleOf(
        [...values, ...(xCounts === 'steps' ? [] : [0]), ...ends],
        [left + 10, right],
        Number(xCounts === 'steps'),
      );
  for (const { value, text } of y.ticks) {
    drawing.line([left, y.at(value)], [right, y.at(value)], GRID_LINE);
    drawing.text(text, left - 6, y.at(value) + 4, { 'text-anchor': 'end' });
  }
  for (const { value, text } of x.ticks) {
    drawing.line([x.at(value), bottom + 6], [x.at(value), bottom + 11], FAINT);
    drawing.text(text, x.at(value), bottom + 24, { 'text-anchor': 'middle' });
  }
  drawing.text(isLog ? `${name} (log scale)` : name, (left + right) / 2, bottom + 42, { 'text-anchor': 'middle' });
  return { x, y, area: { left: left + 2, top: top - 14, right: drawing.width - 2, bottom: bottom + 4 } };
}

/** Gives the room that they take. */
function drawLines(drawing: Drawing, { x, y }: Frame, { series, points, isCurve, isDashed }: PlotTrace): Box[] {
  const stroke = inkOf(series);
  const write = (spots: Spot[]): string => spots.map((spot) => `${spot.x.toFixed(1)},${spot.y.toFixed(1)}`).join(' ');
  const bars = points.flatMap(({ x: value, interval }) =>
    interval ? { x: x.at(value), low: y.at(interval[0]), high: y.at(interval[1]) } : [],
  );
  const hasBand = isCurve && bars.length > 1;
  if (hasBand) {
    const outline = [
      ...bars.map((bar) => ({ x: bar.x, y: bar.low })),
      ...bars.map((bar) => ({ x: bar.x, y: bar.high })).reverse(),
    ];
    drawing.add('polygon', { class: 'band', points: write(outline), fill: stroke, 'fill-opacity': 0.14 });
  } else for (const bar of bars) drawing.line([bar.x, bar.low], [bar.x, bar.high], { stroke, 'stroke-opacity': 0.45 });
  const spots = points.map((point) => ({ x: x.at(point.x), y: y.at(point.y) }));
  const dashes = isDashed ? '5 4' : undefined;
  if (spots.length > 1)
    drawing.add('polyline', {
      points: write(spots),
      fill: 'none',
      stroke,
      'stroke-width': 1.5,
      'stroke-dasharray': dashes,
    });
  return [
    ...(hasBand ? [] : bars).map((bar) => ({ left: bar.x - 1, top: bar.high, right: bar.x + 1, bottom: bar.low })),
    ...spots.slice(1).map((spot, at) => {
      const before = spots[at] as Spot;
      const middle = { x: (before.x + spot.x) / 2, y: (before.y + spot.y) / 2 };
      return boxAround(middle, Math.abs(spot.x - before.x) / 2, Math.abs(spot.y - before.y) / 2 + 1);
    }),
  ];
}

/** Gives the room that they take. */
function drawMarkers(drawing: Drawing, { x, y }: Frame, trace: PlotTrace): Box[] {
  const { name, points, isCurve, marksAll, isRinged } = trace;
  return points.flatMap((point, at) => {
    const spot = { x: x.at(point.x), y: y.at(point.y) };
    if (isCurve && !marksAll && at > 0 && at < points.length - 1) return [];
    drawing.point(trace, spot.x, spot.y, point.label ? `${name}: ${point.label}` : name, isCurve ? 0.6 : 1);
    if (isRinged)
      drawing.add('circle', { class: 'ring', cx: spot.x, cy: spot.y, r: 8.5, fill: 'none', stroke: 'currentColor' });
    return boxAround(spot, isRinged ? 9 : 6);
  });
}

/** Gives the traces that got a number in place of their names. */
function drawLabels(drawing: Drawing, { x, y }: Frame, traces: PlotTrace[], room: LabelRoom): PlotTrace[] {
  const numbered: PlotTrace[] = [];
  for (const trace of traces) {
    const { name, label = name, points, isCurve } = trace;
    // A curve's last point is where its variant's own stands.
    const point = points.at(isCurve ? Math.ceil((points.length - 1) / 3) : -1) as PlotPoint;
    const spot = { x: x.at(point.x), y: y.at(point.y) };
    const named = room.place(spot, measureText(label), NAME_REACH);
    const text = named ? label : String(numbered.push(trace));
    const box =
      named ?? room.place(spot, measureText(text) + 4, HEIGHT) ?? boxAround({ x: spot.x + 14, y: spot.y - 14 }, 7);
    const clamp = (value: number, least: number, most: number): number => Math.min(most, Math.max(least, value));
    const near: [number, number] = [clamp(spot.x, box.left, box.right), clamp(spot.y, box.top, box.bottom)];
    drawing.line([spot.x, spot.y], near, FAINT);
    // A name is set from the side of its point, since its width is only an estimate.
    const [anchor, at] =
      box.left >= spot.x
        ? ['start', box.left + 1]
        : box.right <= spot.x
          ? ['end', box.right - 1]
          : ['middle', (box.left + box.right) / 2];
    drawing.text(text, at, box.bottom - 3, {
      class: named ? 'trace-name' : 'number',
      'text-anchor': anchor,
      'font-weight': named ? undefined : 'bold',
    });
  }
  return numbered;
}
