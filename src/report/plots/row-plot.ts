import { Drawing, EDGE, inkOf } from './drawing.js';
import { GRID_LINE, scaleOf } from './scale.js';

export interface PlotRow {
  name: string;
  value: number;
  /** The value as it is written beside the name. */
  text: string;
  interval?: [number, number] | null;
  series: number;
  shape?: number;
  /** Rows with the same facet stand together, under it. */
  facet?: string;
}

/** One row for each name, as a point with its interval, or as a bar. The name stands above its row, so it may be long. */
export function rowPlot(
  title: string,
  axis: string,
  rows: PlotRow[],
  width: number,
  mark: 'point' | 'bar' = 'point',
): string {
  const drawing = new Drawing(width, title);
  const values = rows.flatMap(({ value, interval }) => [value, ...(interval ?? []), ...(mark === 'bar' ? [0] : [])]);
  const { at, ticks } = scaleOf(values, [2 * EDGE, width - 2 * EDGE], mark === 'bar' ? 1 : 0);
  for (const facet of new Set(rows.map((row) => row.facet))) {
    if (facet !== undefined) drawing.paragraph(facet, EDGE, { 'font-weight': 'bold' }, 8);
    for (const { name, value, text, interval, series, shape } of rows.filter((row) => row.facet === facet)) {
      drawing.paragraph(`${name}: ${text}`);
      const y = drawing.y + 7;
      for (const tick of ticks) drawing.line([at(tick.value), y - 6], [at(tick.value), y + 6], GRID_LINE);
      drawing.line([2 * EDGE, y], [width - 2 * EDGE, y], GRID_LINE);
      if (interval)
        drawing.line([at(interval[0]), y], [at(interval[1]), y], { stroke: inkOf(series), 'stroke-width': 2 });
      if (mark === 'bar') drawing.line([at(0), y], [at(value), y], { stroke: inkOf(series), 'stroke-width': 10 });
      else drawing.point({ series, shape }, at(value), y, name);
      drawing.y += 20;
    }
  }
  for (const { value, text } of ticks) drawing.text(text, at(value), drawing.y + 10, { 'text-anchor': 'middle' });
  drawing.text(axis, width / 2, drawing.y + 28, { 'text-anchor': 'middle' });
  drawing.y += 30;
  return String(drawing);
}
