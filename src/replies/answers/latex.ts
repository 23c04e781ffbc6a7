import { POWERS } from './numerals.js';

/** An answer that is made of several: a tuple, an interval, a set, a matrix or a relation. One value has no shape. */
export type Parts = { shape: string; parts: string[]; isOrdered: boolean };

const SYMBOLS: Record<string, string> = {
  π: '\\pi ',
  '∞': '\\infty ',
  '×': '\\times ',
  '·': '\\cdot ',
  '÷': '/',
  '−': '-',
  '≤': '\\le ',
  '≥': '\\ge ',
  '∪': '\\cup ',
  '±': '\\pm ',
  '²': '^2',
  '³': '^3',
};

const SCALE = /(?<=\d\s*)\\(?:text|mbox)\s*\{\s*(thousand|million|billion|trillion)\b/;

/** One spelling for LaTeX and plain text, without spacing, units, degrees, currency and percent signs. */
export function latexOf(answer: string): string {
  const latex = answer
    .replace(/[π∞×·÷−≤≥∪±²³]/g, (symbol) => SYMBOLS[symbol] ?? symbol)
    .replace(/\{,\}|,\\!\s*/g, '')
    .replace(/\\\\|\\[,;:! ]|\\q?quad|~/g, (space) => (space === '\\\\' ? space : ' '))
    .replace(/\\(?:left|right|displaystyle)\b\.?|\^\s*\{?\\circ\}?|°|\\?[%$]/g, '')
    .replace(/\\(?:text|mbox)\s*\{\s*(?:and|or)\s*\}/g, ',')
    .replace(/(?<=\S)\s*(?:\\approx|≈)[^,]*$/, '')
    .replace(/(?<=\d) (?:[ckm]m|[km]g|ml|ft)(?:\^\d)?$/, '')
    .replace(/\\d?binom\{(\w+)\}\{(\w+)\}/g, '\\frac{$1!}{$2!($1-$2)!}')
    .replace(SCALE, (_, word: string) => `\\cdot 10^{${POWERS[word]}}\\text{`)
    .replace(/^(-?\d+\.\d+|-?1)[eE]\+?(-?\d+)$/, '$1\\cdot 10^{$2}')
    .replace(/(\d*)\.(\d*)\\(?:overline|bar)\{(\d+)\}/g, repeatingDecimal)
    .replace(
      /(?<=[\d}i]\s*)\\(?:text|mbox|mathrm)\s*\{(?!\s*(?:[ie]|[ap]\.?m\.?)\s*\})[a-z ./]+\}(?:\^\{?\d\}?)?\s*$/i,
      '',
    )
    .replace(/\\(?:text\w*|mbox|math(?:rm|bf))\s*\{([^{}]*)\}/g, '$1')
    .replace(/\\[dt]frac/g, '\\frac')
    .replace(/\\([lg])eq\b|([<>])=/g, (all) => (/[l<]/.test(all) ? '\\le ' : '\\ge '))
    .replace(/(?<![\d.^_])(\d+)\s*(\\frac\s*(?:\{\d+\}|\d)\s*(?:\{\d+\}|\d))/g, '{($1+$2)}')
    .replace(/(?<![\d.^_])(\d+) (\d+\/\d+)/g, '{($1+$2)}')
    .replace(/\*\*/g, '^')
    .replace(/\*/g, '\\cdot ')
    .replace(/\^(-?\d+(?:\.\d+)?)/g, '^{$1}')
    .replace(/√\s*(\d+|\p{L})/gu, '\\sqrt{$1}')
    .replace(/√/g, 'sqrt')
    .replace(/(?<![\\a-z])inf(?:inity|ty)?\b/gi, '\\infty ')
    .replace(/(?<![\\a-z])(sqrt|pi|sin|cos|tan|cot|sec|csc|log|ln|exp)(?![a-z])/g, '\\$1');
  return withBraces(latex)
    .trim()
    .replace(/^\(([A-Z])\)$/, '$1')
    .replace(/^-?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?$/, (number) => number.replaceAll(',', ''));
}

function repeatingDecimal(_: string, whole: string, fixed: string, period: string): string {
  const numerator = BigInt(whole + fixed + period) - BigInt(whole + fixed);
  return `{\\frac{${numerator}}{${'9'.repeat(period.length)}${'0'.repeat(fixed.length)}}}`;
}

/** Plain text has `sqrt(x)` and `2^(n+1)` where LaTeX has braces. */
function withBraces(latex: string): string {
  const closers: string[] = [];
  return latex.replace(/(\\sqrt\s*|\^)?\(|[[\])]/g, (bracket, command?: string) => {
    if (bracket === ')' || bracket === ']') return closers.pop() || bracket;
    closers.push(command ? '}' : '');
    return command ? `${command}{` : bracket;
  });
}

export function partsOf(whole: string): Parts {
  const latex = whole.trim();
  const matrix = /^\\begin\{[pb]?matrix\}(.*)\\end\{[pb]?matrix\}$/s.exec(latex)?.[1];
  if (matrix !== undefined) {
    const rows = matrix.split('\\\\').flatMap((row) => (row.trim() === '' ? [] : [row.split('&')]));
    return { shape: `matrix of ${rows.length} rows`, parts: rows.flat(), isOrdered: true };
  }
  const members = split(latex, /^,/).parts.flatMap(withBothSigns);
  if (members.length > 1) return { shape: 'set', parts: members, isOrdered: false };
  const union = split(latex, /^\\cup\b/).parts;
  if (union.length > 1) return { shape: 'union', parts: union, isOrdered: false };
  const { parts: sides, signs } = split(latex, /^(?:[=<>]|\\(?:le|ge|neq?|in)\b)/);
  if (sides.length > 1) return relation(sides, signs.join(' '));

  const [, open = '', inner = '', close = ''] = /^([([]|\\\{)(.*?)([)\]]|\\\})$/s.exec(latex) ?? [];
  const { parts } = split(inner, /^,/);
  if (open === '\\{') return { shape: 'set', parts: parts.flatMap(withBothSigns), isOrdered: false };
  return parts.length > 1 ? { shape: open + close, parts, isOrdered: true } : { shape: '', parts: [], isOrdered: true };
}

function relation(sides: string[], signs: string): Parts {
  if (!/>|\\ge/.test(signs)) return { shape: signs, parts: sides, isOrdered: signs !== '=' };
  const turned = signs.replaceAll('>', '<').replaceAll('\\ge', '\\le').split(' ').reverse().join(' ');
  return { shape: turned, parts: sides.toReversed(), isOrdered: true };
}

function withBothSigns(latex: string): string[] {
  return latex.split('\\pm').length === 2 ? ['+', '-'].map((sign) => latex.replace('\\pm', sign)) : [latex];
}

/** Splits where a separator stands outside all brackets. */
function split(latex: string, separator: RegExp): { parts: string[]; signs: string[] } {
  const [parts, signs]: [string[], string[]] = [[], []];
  let [depth, start] = [0, 0];
  for (let at = 0; at < latex.length; at++) {
    if ('([{'.includes(latex.charAt(at))) depth += 1;
    if (')]}'.includes(latex.charAt(at))) depth -= 1;
    const sign = depth === 0 ? separator.exec(latex.slice(at))?.[0] : undefined;
    if (sign === undefined) continue;
    parts.push(latex.slice(start, at));
    signs.push(sign);
    start = at + sign.length;
  }
  return { parts: [...parts, latex.slice(start)], signs };
}
