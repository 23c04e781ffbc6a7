import { ComputeEngine } from '@cortex-js/compute-engine';
import { withinTime } from '../../base/time-limit.js';
import { latexOf, partsOf } from './latex.js';

type Expression = ReturnType<ComputeEngine['box']>;

const MAX_SECONDS = 2;
const DIGITS = 60;
/** Where formulas with variables are compared. Some are negative, so that `x` differs from `|x|`. */
const POINTS = [0.7310585, 2.3180417, -1.4142771, 5.0931147, -0.3719283, -11.2903648, 12.8741903];

let shared: ComputeEngine | undefined;

/** Whether two answers are the same expression. Gives null if one cannot be parsed, or time runs out. */
export function isSameMath(left: string, right: string): boolean | null {
  try {
    return withinTime(MAX_SECONDS, () => {
      const engine = shared ?? new ComputeEngine({ precision: DIGITS });
      // An engine that is stopped halfway is in no known state, so it is kept only once it is done.
      shared = undefined;
      // By default the engine takes 10^{-12} for 0.
      engine.tolerance = 1e-300;
      const both = [latexOf(left), latexOf(right)] as const;
      const isUnreadable = (latex: string): boolean =>
        partsOf(latex).shape === '' && !engine.parse(asFormula(latex)).isValid;
      const found = isSame(engine, ...both) || (both.some(isUnreadable) ? null : false);
      shared = engine;
      return found;
    });
  } catch {
    return null;
  }
}

function isSame(engine: ComputeEngine, left: string, right: string): boolean {
  if (squashed(left) === squashed(right)) return true;
  const [ours, theirs] = [partsOf(left), partsOf(right)];
  if (ours.shape !== theirs.shape || ours.parts.length !== theirs.parts.length)
    return isSameAssigned(engine, left, right);
  if (ours.shape === '') return isSameValue(engine, left, right);
  if (ours.isOrdered) return ours.parts.every((part, at) => isSame(engine, part, theirs.parts[at] ?? ''));
  const unmatched = [...theirs.parts];
  return ours.parts.every((part) => {
    const at = unmatched.findIndex((other) => isSame(engine, part, other));
    return at >= 0 && unmatched.splice(at, 1).length > 0;
  });
}

/** `x = 5` and `2 + 3 = 5` answer a question whose gold is `5`. An equation like `x + y = 5` does not. */
function isSameAssigned(engine: ComputeEngine, left: string, right: string): boolean {
  const valueIn = (latex: string): string => {
    const [, name = '', value = latex] = /^([^=,]*)(?:=|\\in\b)(?:[^,]*=)?([^=]*)$/.exec(latex) ?? [];
    const isName = /^\s*\\?[a-z]+(?:_\{?\w+\}?)?(?:\(\w+\))?\s*$/i.test(name);
    return isName || !/[a-z]/i.test(name.replace(/\\[a-z]+/gi, '')) ? value : latex;
  };
  const [ours, theirs] = [valueIn(left), valueIn(right)];
  return (ours !== left || theirs !== right) && isSame(engine, ours, theirs);
}

function isSameValue(engine: ComputeEngine, left: string, right: string): boolean {
  // As products of letters, "east" and "seat" would be equal.
  if ([left, right].some((latex) => /^[a-z ]{3,}$/i.test(latex.trim()))) return wordsOf(left) === wordsOf(right);
  const [ours, theirs] = [left, right].map((latex) => engine.parse(asFormula(latex)));
  if (!ours?.isValid || !theirs?.isValid) return false;
  const exact = [ours.evaluate(), theirs.evaluate()];
  if (exact.every((value) => value.isNumberLiteral && value.isRational)) return new Set(exact.map(String)).size === 1;

  const names = [...new Set([...ours.unknowns, ...theirs.unknowns])];
  // The engine gives more digits than a double only for constants, and not for their logarithms.
  const isPrecise = names.length === 0 && !/\\l(?:n|og)/.test(left + right);
  const verdicts = (names.length === 0 ? [0] : POINTS).map((point, round) => {
    const values = Object.fromEntries(names.map((name, at) => [name, point * (1 + (at * (round + 2)) / 7)]));
    return isNear(engine, ours.subs(values).N(), theirs.subs(values).N(), isPrecise);
  });
  return !verdicts.includes(false) && (verdicts.includes(true) || String(ours) === String(theirs));
}

/** Gives nothing where the values say nothing, as outside a function's domain. */
function isNear(engine: ComputeEngine, one: Expression, other: Expression, isPrecise: boolean): boolean | undefined {
  const [ours, theirs] = [engine.bignum(one.bignumRe ?? one.re), engine.bignum(other.bignumRe ?? other.re)];
  const size = Math.max(Math.hypot(ours.toNumber(), one.im), Math.hypot(theirs.toNumber(), other.im));
  if (!Number.isFinite(size) || size === 0) return undefined;
  const gap = Math.hypot(ours.minus(theirs).toNumber(), one.im - other.im);
  return gap <= size * (isPrecise && one.im === 0 && other.im === 0 ? 1e-45 : 1e-11);
}

/** Decimals become exact fractions. The engine has its own use for subscripts, `D` and `N`, so those become names. */
function asFormula(latex: string): string {
  return latex
    .replace(/(\d*)\.(\d+)/g, (_, whole, part) => `{\\frac{${BigInt(whole + part)}}{1${'0'.repeat(part.length)}}}`)
    .replace(/\\[a-z]+|([a-z])_(?:\{(\w+)\}|(\w))|[DN]/gi, (found, letter, braced, single) => {
      if (letter) return `\\mathrm{${letter}Sub${braced ?? single}}`;
      return /^[DN]$/.test(found) ? `\\mathrm{capital${found}}` : found;
    });
}

function squashed(latex: string): string {
  return latex.replace(/(?<!\d)\s+|\s+(?!\d)/g, '');
}

function wordsOf(latex: string): string {
  return squashed(latex).toLowerCase();
}
