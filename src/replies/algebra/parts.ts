/** An answer that is made of several: a tuple, an interval, a set, a matrix or a relation. One value has no shape. */
export type Parts = { shape: string; parts: string[]; isOrdered: boolean };

const VARIABLE = /^\s*(?:[a-df-z]|\\(?!pi|infty)[a-z]+)\s*$/i;

export function splitParts(whole: string): Parts {
  const latex = whole.trim();
  const matrix = /^\\begin\{[pb]?matrix\}(.*)\\end\{[pb]?matrix\}$/s.exec(latex)?.[1];
  if (matrix !== undefined) {
    const rows = matrix.split('\\\\').flatMap((row) => (row.trim() === '' ? [] : [row.split('&')]));
    return { shape: `matrix of ${rows.length} rows`, parts: rows.flat(), isOrdered: true };
  }
  const inner = /^\\\{(.*)\\\}$/s.exec(latex)?.[1];
  const members = split(latex, /^[,;]/).parts;
  const union = split(latex, /^\\cup(?![a-z])/).parts;
  if (members.length > 1) return makeSet(members);
  if (union.length > 1) return { shape: 'union', parts: union, isOrdered: false };
  if (inner !== undefined) return makeSet(split(inner, /^,/).parts.filter((part) => part.trim() !== ''));
  if (giveBothSigns(latex).length > 1) return makeSet([latex]);
  const { parts: sides, signs } = split(latex, /^(?:[=<>:]|\\(?:le|ge|neq?|in)(?![a-z]))/);
  if (sides.length > 1) return makeRelation(sides, signs.join(' '));

  const [, open = '', listed = '', close = ''] = /^([([]|\\langle)(.*?)([)\]]|\\rangle)$/s.exec(latex) ?? [];
  const { parts } = split(listed, /^,/);
  const shape = open === '\\langle' ? '()' : open + close;
  return parts.length > 1 ? { shape, parts, isOrdered: true } : { shape: '', parts: [], isOrdered: true };
}

function makeSet(members: string[]): Parts {
  return { shape: 'set', parts: members.flatMap(giveBothSigns), isOrdered: false };
}

function makeRelation(sides: string[], signs: string): Parts {
  if (!/>|\\ge/.test(signs)) return { shape: signs, parts: sides, isOrdered: signs !== '=' };
  const turned = signs.replaceAll('>', '<').replaceAll('\\ge', '\\le').split(' ').reverse().join(' ');
  return { shape: turned, parts: sides.toReversed(), isOrdered: true };
}

function giveBothSigns(latex: string): string[] {
  return latex.split('\\pm').length === 2 ? ['+', '-'].map((sign) => latex.replace('\\pm', sign)) : [latex];
}

/** `0 \le x < 4`, `x < 0, x > 2` and `\{x \mid x > 1\}` as intervals, and `\{x \mid x = 3k, …\}` without its name. */
export function toIntervals(latex: string): string {
  const [, name, condition] =
    /^\\\{\s*([a-z])\s*(?:\\in\s*\\mathbb\{R\}\s*)?(?:\||\\mid|:)(.*)\\\}$/s.exec(latex.trim()) ?? [];
  const [, member, range] = new RegExp(`^\\s*${name}\\s*=([^,]*),(.*)$`, 's').exec(condition ?? '') ?? [];
  if (member) return `\\{${member}\\mid ${range}\\}`;
  const relations = split(condition ?? latex, /^,/).parts.map(splitParts);
  const intervals = relations.map(toInterval);
  const names = new Set(
    relations.flatMap(({ parts }) => parts.filter((part) => VARIABLE.test(part)).map((part) => part.trim())),
  );
  return names.size === 1 && !intervals.includes(undefined) ? intervals.join('\\cup ') : latex;
}

/** A column vector as a tuple, and a ratio as a fraction. A time of day, like 3:45, is no ratio. */
export function toPlainShape(latex: string): string {
  const { shape, parts } = splitParts(latex);
  if (shape === `matrix of ${parts.length} rows` && parts.length > 1) return `(${parts.join(',')})`;
  return shape === ':' && !/^\s*\d\d?:[0-5]\d/.test(latex) ? parts.map(enclose).join('/') : latex;
}

function enclose(term: string): string {
  return /^\s*\d+\s*$/.test(term) ? term : `(${term})`;
}

function toInterval({ shape, parts }: Parts): string | undefined {
  const at = parts.findIndex((part) => VARIABLE.test(part));
  if (!/^(?:<|\\le)(?: (?:<|\\le))?$/.test(shape) || at < 0 || (parts.length === 3 && at !== 1)) return undefined;
  const signs = shape.split(' ');
  const open = signs[at - 1] === '\\le' ? '[' : '(';
  const close = signs[at] === '\\le' ? ']' : ')';
  return `${open}${parts[at - 1] ?? '-\\infty'},${parts[at + 1] ?? '\\infty'}${close}`;
}

/** Splits where a separator stands outside all brackets. */
export function split(latex: string, separator: RegExp): { parts: string[]; signs: string[] } {
  const [parts, signs]: [string[], string[]] = [[], []];
  let [depth, start] = [0, 0];
  for (let at = 0; at < latex.length; at++) {
    if ('([{'.includes(latex.charAt(at)) || latex.startsWith('\\langle', at)) depth += 1;
    if (')]}'.includes(latex.charAt(at)) || latex.startsWith('\\rangle', at)) depth -= 1;
    const sign = depth === 0 ? separator.exec(latex.slice(at))?.[0] : undefined;
    if (sign === undefined) continue;
    parts.push(latex.slice(start, at));
    signs.push(sign);
    start = at + sign.length;
  }
  return { parts: [...parts, latex.slice(start)], signs };
}
