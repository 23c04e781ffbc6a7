import { SCALES, toLatinLayout } from './languages.js';
import { undress } from './prose.js';

/** A number as it stands in a text. It has no value if it is ambiguous, like `0,500` or `3/4/2020`. */
export type Numeral = { value: string | undefined; start: number; end: number };

const SIGN = String.raw`(?:(?<![\p{L}\p{N})%-])[+-](?:\p{Sc} ?)?|\p{Sc} ?[+-]?)?`;
const DIGITS = String.raw`(?:\d{1,3}(?: \d{3})+(?:\.\d+)?(?![\d/])|\d+(?:[.,\u00a0\u202f]\d+)*|\.\d+)`;
const SCALE_WORDS = Object.keys(SCALES).sort((left, right) => right.length - left.length);
/** In a script with spaces, a word for a scale must not be the start of a longer one. */
export const SCALE = `(${SCALE_WORDS.join('|')})(?![\\p{sc=Latin}\\p{sc=Cyrillic}\\p{M}]|米|克|瓦|卡|分)`;
const NUMERAL = new RegExp(
  String.raw`(?<sign>${SIGN})(?<![\p{L}\p{N}_^.])(?:(?<whole>\d{1,9}) (?=\d{1,2}/\d))?(?<digits>${DIGITS})(?<exponent>e[+-]?\d+)?` +
    String.raw`(?<divisors>(?:/\d+(?:[.,]\d+)*)*)(?: ?(?<scale>${SCALE}))?`,
  'giu',
);
/** Groups of three digits, or of two and then three as in India. */
const WELL_FORMED = /^(?:[1-9]\d{0,2}(?:[, \u00a0\u202f]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}|\d*)(?:\.\d+)?$/;
const SCALE_LETTERS: Record<string, string> = { K: 'thousand', M: 'million', B: 'billion' };
const CURRENCY_CODE =
  /(?<!\p{L})(?:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|KES|TZS|KSh|Ksh|Sh|Rs\.?|(?:US|[RCA])\$) ?(?=-?\d)/gu;
const MAX_DIGITS = 400;

/** Each step spells one thing in one way. */
const RESPELLINGS: [RegExp, string][] = [
  [/\{,\}|,\\!|(?<=\d)['’](?=\d{3}(?!\d))/g, ','],
  [/\\[,;! ]/g, ' '],
  [/(\d?) ?\\[dt]?frac\s?(?:\{(-?\d+)\}|(\d))\s?(?:\{(\d+)\}|(\d))/g, '$1 $2$3/$4$5'],
  [/(?<!\d ?)- (?=\d+\/\d)/g, '-'],
  [/\^\{?\\circ\}?/g, '°'],
  [/\^\{(-?\d+)\}/g, '^$1'],
  [/\\(?:times|cdot)\b/g, '×'],
  [/\\div\b/g, '÷'],
  [/\\approx\b/g, '≈'],
  [/[−–]/g, '-'],
  [/(?<=\d) ?[×x*·] ?10\^(-?\d{1,3})(?![\d.])/g, 'e$1'],
  [/\b(elfu|laki|milioni) (\d[\d.]*\d|\d)/g, '$2 $1'],
  [/(?<=\d) and a half\b/g, '.5'],
  [/(?<![\d.,-])(\d[\d.]{0,9})(?= ?(?:°[CF]?|degrees?(?: \w+)?) below zero)/g, '-$1'],
  [/(\.\d*)\\(?:overline|bar)\{(\d+)\}/g, `$1${'$2'.repeat(20)}`],
  [CURRENCY_CODE, '$$'],
  [/(?:\b[Nn]egative |(?<=(?:^|\bis|:) ?)[Mm]inus |负 )(?=[*\\]{0,3}\p{Sc}?\d)\**\\?/gu, '-'],
  [/\b\d{1,2} (?=decimal places?|significant (?:figures|digits))/g, ''],
];

/** Spells the numbers and the signs of a text in one way. */
export function plainNumbers(text: string, hasDecimalComma = false): string {
  const latin = spellScripts(toLatinLayout(text).replace(/\d?[¼-¾⅐-⅞]/g, spellFraction));
  const plain = RESPELLINGS.reduce((each, [pattern, spelling]) => each.replace(pattern, spelling), latin).replace(
    /(\p{Sc}[\d.]{1,9})([kKMB])\b/gu,
    (_, sum, letter) => `${sum} ${SCALE_LETTERS[letter.toUpperCase()]}`,
  );
  return undress(hasDecimalComma ? toDecimalPoints(plain) : plain);
}

function spellFraction(fraction: string): string {
  return fraction.replace(/^\d/, '$& ').normalize('NFKC').replace('⁄', '/');
}

function spellScripts(text: string): string {
  return text.replace(/(?<=10)⁻?[⁰¹²³⁴-⁹]{1,3}/g, (power) => `^${power.normalize('NFKC')}`);
}

/** Models write `45,000` for thousands in any language, so a comma before just three digits stays. */
function toDecimalPoints(text: string): string {
  return text
    .replace(/(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?(?![.,]?\d)/g, (number) =>
      number.replaceAll('.', '').replace(',', '.'),
    )
    .replace(/(?<![\d.,])(?:(0),(\d+)|(\d+),(\d\d?|\d{4,}))(?![.,]?\d)/g, '$1$3.$2$4');
}

export function findNumerals(plain: string): Numeral[] {
  const numerals: Numeral[] = [];
  /** What the last numeral's word for a scale stands for. Smaller parts may follow it, as in 5万7500. */
  let scale = 0;
  for (const { 0: text, index, groups = {} } of plain.matchAll(NUMERAL)) {
    const value = text.length < MAX_DIGITS ? computeValue(groups) : undefined;
    const last = numerals.at(-1);
    const end = index + text.length;
    const isPart = last?.value && /^ ?\d/.test(plain.slice(last.end, last.end + 2)) && Number(value) < scale;
    if (isPart) Object.assign(last, { value: String(Number(last.value) + Number(value)), end });
    else numerals.push({ value, start: index, end });
    scale = groups.scale ? 10 ** (SCALES[groups.scale.toLowerCase()] ?? 0) : 0;
  }
  return numerals;
}

function computeValue(parts: Record<string, string | undefined>): string | undefined {
  const { sign = '', whole = '0', digits = '', exponent = 'e0', divisors = '', scale = '' } = parts;
  const [, divisor = '1', another] = divisors.split('/');
  if (!WELL_FORMED.test(digits) || !WELL_FORMED.test(divisor) || another !== undefined) return undefined;
  const minus = sign.includes('-') ? '-' : '';
  const plain = digits.replace(/[^\d.]/g, '');
  const power = Number(exponent.slice(1)) + (SCALES[scale.toLowerCase()] ?? 0);
  // Whole numbers too large for a double are kept exact.
  const [, integer, decimals = ''] = /^(\d+)(?:\.(\d*?)0*)?$/.exec(plain) ?? [];
  if (integer && divisors === '' && power >= decimals.length && power < MAX_DIGITS)
    return String(BigInt(minus + integer + decimals.padEnd(power, '0')));
  const size = Number(whole) + Number(`${plain}e${power}`) / Number(divisor.replace(/[^\d.]/g, ''));
  if (!Number.isFinite(size)) return undefined;
  return Number.isInteger(size) ? String(BigInt(minus ? -size : size)) : `${minus}${size}`;
}

const SMALL =
  'zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen'.split(
    ' ',
  );
const TENS = 'twenty thirty forty fifty sixty seventy eighty ninety'.split(' ');
const IN_WORDS = new RegExp(
  `\\b(?:(${TENS.join('|')})(?:[- ](${SMALL.slice(1, 10).join('|')}))?|(${SMALL.join('|')}))\\b`,
  'gi',
);
/** Then the words are a part of a larger number, of a fraction, or of a phrase. */
const NO_PLAIN_COUNT =
  /\b(?:hundred|thousand|dozen|point|half|halves|(?:third|quarter|fourth|fifth|sixth|seventh|eighth|ninth|tenth)s?|(?:no|this|that|the|which|each) one|one (?:of|can|must|might))\b/i;

/** Digits for the English words from zero to ninety-nine. */
export function toDigits(sentence: string): string {
  if (NO_PLAIN_COUNT.test(sentence)) return sentence;
  return sentence.replace(IN_WORDS, (_, tens?: string, ones?: string, small?: string) => {
    const rest = SMALL.indexOf((ones ?? small ?? 'zero').toLowerCase());
    return String(tens ? 20 + 10 * TENS.indexOf(tens.toLowerCase()) + rest : rest);
  });
}
