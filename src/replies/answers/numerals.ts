import { undressed } from './prose.js';

/** A number as it stands in a text. It has no value if it is ambiguous, like `0,500` or `3/4/2020`. */
export type Numeral = { value: string | undefined; start: number; end: number };

const SIGN = String.raw`(?:(?<![\p{L}\p{N})%-])[+-](?:\p{Sc} ?)?|\p{Sc} ?[+-]?)?`;
const DIGITS = String.raw`(?:\d{1,3}(?: \d{3})+(?:\.\d+)?(?![\d/])|\d+(?:[.,\u00a0\u202f]\d+)*|\.\d+)`;
const NUMERAL = new RegExp(
  String.raw`(?<sign>${SIGN})(?<![\p{L}\p{N}_^.])(?:(?<whole>\d{1,9}) (?=\d{1,2}/\d))?(?<digits>${DIGITS})(?<exponent>e[+-]?\d+)?` +
    String.raw`(?<divisors>(?:/\d+(?:[.,]\d+)*)*)(?: ?(?<scale>thousand|million|billion|trillion)\b)?`,
  'giu',
);
const WELL_FORMED = /^(?:[1-9]\d{0,2}(?:[, \u00a0\u202f]\d{3})+|\d*)(?:\.\d+)?$/;
export const POWERS: Record<string, number> = { thousand: 3, million: 6, billion: 9, trillion: 12 };
const SCALES: Record<string, string> = { K: 'thousand', M: 'million', B: 'billion' };
const MAX_DIGITS = 400;

/** Spells the numbers and the signs of a text in one way. */
export function withPlainNumbers(text: string): string {
  const plain = text
    .replace(/\{,\}|,\\!|(?<=\d)['’](?=\d{3}(?!\d))/g, ',')
    .replace(/\\[,;! ]/g, ' ')
    .replace(/(\d?) ?\\[dt]?frac\s?(?:\{(-?\d+)\}|(\d))\s?(?:\{(\d+)\}|(\d))/g, '$1 $2$3/$4$5')
    .replace(/- (?=\d+\/\d)/g, (dash, at: number, all: string) =>
      /\d ?$/.test(all.slice(Math.max(0, at - 2), at)) ? dash : '-',
    )
    .replace(/\^\{?\\circ\}?/g, '°')
    .replace(/\^\{(-?\d+)\}/g, '^$1')
    .replace(/\\(?:times|cdot)\b/g, '×')
    .replace(/\\div\b/g, '÷')
    .replace(/\d?[¼-¾⅐-⅞]/g, (fraction) => fraction.replace(/^\d/, '$& ').normalize('NFKC').replace('⁄', '/'))
    .replace(/[０-９]/g, (digit) => digit.normalize('NFKC'))
    .replace(/[−–]/g, '-')
    .replace(/\bnegative (?=\d)/gi, '-')
    .replace(/(\p{Sc}[\d.]{1,9})([kKMB])\b/gu, (_, sum, letter) => `${sum} ${SCALES[letter.toUpperCase()]}`)
    .replace(/\b\d{1,2} (?=decimal places?|significant (?:figures|digits))/g, '');
  return undressed(plain);
}

export function numeralsIn(plain: string): Numeral[] {
  return [...plain.matchAll(NUMERAL)].map(({ 0: text, index, groups = {} }) => ({
    value: text.length < MAX_DIGITS ? valueFrom(groups) : undefined,
    start: index,
    end: index + text.length,
  }));
}

function valueFrom(parts: Record<string, string | undefined>): string | undefined {
  const { sign = '', whole = '0', digits = '', exponent = 'e0', divisors = '', scale = '' } = parts;
  const [, divisor = '1', another] = divisors.split('/');
  if (!WELL_FORMED.test(digits) || !WELL_FORMED.test(divisor) || another !== undefined) return undefined;
  const minus = sign.includes('-') ? '-' : '';
  const plain = digits.replace(/[^\d.]/g, '');
  const power = Number(exponent.slice(1)) + (POWERS[scale.toLowerCase()] ?? 0);
  // Whole numbers too large for a double are kept exact.
  const [, integer] = /^(\d+)(?:\.0+)?$/.exec(plain) ?? [];
  if (integer && divisors === '' && power === 0) return String(BigInt(minus + integer));
  const size = Number(whole) + Number(`${plain}e${power}`) / Number(divisor.replaceAll(',', ''));
  if (!Number.isFinite(size)) return undefined;
  return Number.isInteger(size) ? String(BigInt(minus ? -size : size)) : `${minus}${size}`;
}
