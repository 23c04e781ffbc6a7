// Plots are SVG text with plain attributes, so that a page, a converter and a paper all show the same.

import { xmlText } from '../xml-text.js';

/** Readable on both white and black. */
const INKS = ['#2f7fd6', '#d9730d', '#1a9b78', '#c2569c', '#8a72d9', '#8f8a1f'];
/** Each is a path around the origin, so that series differ without colour too. */
const SHAPES = [
  'M-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0',
  'M-4-4h8v8h-8z',
  'M0-5.5l5.5 9.5h-11z',
  'M0-5.5l5.5 5.5l-5.5 5.5l-5.5-5.5z',
  'M0 5.5l5.5-9.5h-11z',
  'M-1.8-5.5h3.6v3.7h3.7v3.6h-3.7v3.7h-3.6v-3.7h-3.7v-3.6h3.7z',
  'M5.5 0l-9.5 5.5v-11z',
  'M-5.5 0l9.5 5.5v-11z',
];
const LINE_HEIGHT = 16;
export const EDGE = 12;
/** A little more than the widest common font takes at 12 px. */
const CHARACTER_WIDTH = 7;

type Attributes = Record<string, string | number | undefined>;

/** Without a series it has the text's colour, and without a shape that of its series. */
export type Marker = { series?: number; shape?: number };

/** Scripts like Chinese are twice as wide. */
export function measureText(text: string): number {
  return CHARACTER_WIDTH * (text.length + (text.match(/[\u2e80-\uffff]/g)?.length ?? 0));
}

export function inkOf(series: number | undefined): string {
  return series === undefined ? 'currentColor' : (INKS[series % INKS.length] as string);
}

/** A picture that grows downwards. */
export class Drawing {
  /** Where the next thing goes. */
  y = EDGE;
  private readonly parts: string[] = [];

  constructor(
    readonly width: number,
    private readonly title: string,
  ) {
    this.paragraph(title, EDGE, { 'font-weight': 'bold' }, 8);
    this.y += 6;
  }

  add(tag: string, attributes: Attributes, inner = ''): void {
    const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
    const written = given.map(
      ([name, value]) => ` ${name}="${typeof value === 'number' ? Number(value.toFixed(1)) : xmlText(String(value))}"`,
    );
    this.parts.push(`<${tag}${written.join('')}>${inner}</${tag}>`);
  }

  text(text: string, x: number, y: number, attributes: Attributes = {}): void {
    this.add('text', { x, y, ...attributes }, xmlText(text));
  }

  line([x1, y1]: [number, number], [x2, y2]: [number, number], attributes: Attributes): void {
    this.add('line', { x1, y1, x2, y2, ...attributes });
  }

  point({ series, shape = series ?? 0 }: Marker, x: number, y: number, name?: string, size = 1): void {
    const transform = `translate(${x.toFixed(1)} ${y.toFixed(1)})${size === 1 ? '' : ` scale(${size})`}`;
    this.add(
      'path',
      { d: SHAPES[shape % SHAPES.length], transform, fill: inkOf(series) },
      name && `<title>${xmlText(name)}</title>`,
    );
  }

  /** Text is never cut. It goes on in the next line, after a space or a comma if there is one. */
  paragraph(text: string, x = EDGE, attributes: Attributes = {}, characterWidth = CHARACTER_WIDTH): void {
    // Scripts like Chinese are twice as wide.
    const most = Math.max(
      8,
      Math.floor((this.width - x - EDGE) / characterWidth / (/[\u2e80-\uffff]/.test(text) ? 2 : 1)),
    );
    for (const line of text.match(
      new RegExp(`.{1,${most}}$|.{${Math.ceil(most / 2)},${most - 1}}[ ,[]|.{${most}}`, 'gsu'),
    ) ?? []) {
      this.text(line, x, this.y + 12, attributes);
      this.y += LINE_HEIGHT;
    }
  }

  legendEntry(marker: Marker, text: string): void {
    this.point(marker, EDGE + 6, this.y + 8);
    this.paragraph(text, EDGE + 18);
  }

  toString(): string {
    const [width, height] = [this.width, Math.ceil(this.y + EDGE)];
    return [
      `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" aria-label="${xmlText(this.title)}" font-family="Helvetica, Arial, sans-serif" font-size="12" color="#1b2029" fill="currentColor">`,
      `<rect class="paper" width="${width}" height="${height}" fill="#fff"/>`,
      ...this.parts,
      '</svg>\n',
    ].join('\n');
  }
}
