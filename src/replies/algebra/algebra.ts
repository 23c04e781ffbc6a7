import { ComputeEngine } from '@cortex-js/compute-engine';
import { withinTime } from '../../base/time-limit.js';
import { isTolerated, measureStep, missesByRounding, type Written } from '../answers/closeness.js';
import { squash, toLatex } from './latex.js';
import { type Parts, split, splitParts, toIntervals, toPlainShape } from './parts.js';
import type { Likeness, MathRules } from './rules.js';
import { isSimplest } from './simplest.js';
import { FormulaPair, isFormula } from './values.js';

const MAX_SECONDS = 2;
const DIGITS = 60;

const ADDED_CONSTANT = /\+\s*(?:[CcK](?:_\{?\d\}?)?|const(?:ant)?)\s*$|^\s*[CK]\s*(?=[-+])/;
const NAME =
  /^\s*(?:\\angle\s*)?\\?[a-z]+(?:_\{?\w+\}?)?'*(?:\^\{-1\})?(?:\([\w, ]+\))?\s*$|^\s*\([a-z\\, ]+\)\s*$|^\s*\\(?:int|lim|sum|prod|mathcal)/i;
const BASE = /^(\d+)_\{?\w+\}?$/;

let shared: ComputeEngine | undefined;

/** How an answer stands to a gold. Gives null if one cannot be parsed, or time runs out. */
export function compareFormulas(answer: string, gold: string, rules: MathRules = {}): Likeness {
  // The engine prints what it cannot parse, which is no news to a user.
  const { error } = console;
  console.error = () => {};
  try {
    return withinTime(MAX_SECONDS, () => {
      const engine = shared ?? new ComputeEngine({ precision: DIGITS });
      // An engine that is stopped halfway is in no known state, so it is kept only once it is done.
      shared = undefined;
      // By default the engine takes 10^{-12} for 0.
      engine.tolerance = 1e-300;
      const found = compare(engine, answer, gold, rules);
      shared = engine;
      return found;
    });
  } catch {
    return null;
  } finally {
    console.error = error;
  }
}

function compare(engine: ComputeEngine, answer: string, gold: string, rules: MathRules): Likeness {
  const both = alignConstants(toLatex(answer), toLatex(gold));
  if (new Comparison(engine, rules).isSame(...both)) return true;
  if (!rules.tolerance && new Comparison(engine, rules, 'rounding').isSame(...both)) return 'rounding';
  const asShares = [answer, gold].map((each) => toLatex(each.replace(/\\?%/g, '/100'))) as [string, string];
  const loose = new Comparison(engine, rules, 'spelling');
  if (loose.isSame(...both) || (asShares.join() !== both.join() && loose.isSame(...asShares))) return 'spelling';
  return both.some((latex) => splitParts(latex).shape === '' && !isFormula(engine, latex)) ? null : false;
}

/** The arbitrary constant of a solution is written as `c` or as `C`. */
function alignConstants(answer: string, gold: string): [string, string] {
  const lower = /(?<![\\a-zA-Z]\w*)c(?![a-z])/g;
  const [isUpper, isLower] = [/C/.test(answer) && !answer.match(lower), !/C/.test(gold) && gold.match(lower)];
  const isSolution = /[a-bd-z]/.test(dropCommands(gold));
  if (isUpper && isLower && isSolution) return [answer.replace(/(?<!\\\w*)C/g, 'c'), gold];
  return [answer, gold];
}

/** The letters that remain are variables. */
function dropCommands(latex: string): string {
  return latex.replace(/\\[a-z]+/gi, '');
}

/** One way to hold an answer against a gold. With a `leniency`, it also takes what some readers would and others not. */
class Comparison {
  constructor(
    private readonly engine: ComputeEngine,
    private readonly rules: MathRules,
    private readonly leniency?: 'rounding' | 'spelling',
  ) {}

  isSame(answer: string, gold: string): boolean {
    if (squash(answer) === squash(gold)) return true;
    const [ours, theirs] = [splitParts(answer), splitParts(gold)];
    if (ours.shape === '' && theirs.shape === '') return this.isSameValue(answer.trim(), gold.trim());
    if (ours.shape === theirs.shape && (this.haveSameParts(ours, theirs) || this.isSameRelation(ours, theirs)))
      return true;
    if (this.isSameTuple(ours, theirs) || this.isSameTuple(theirs, ours, true)) return true;
    const respelled = [answer, gold].map(toPlainShape) as [string, string];
    return [this.takeValues(answer, gold), this.takeIntervals(answer, gold), respelled].some(
      ([left, right]) => (left !== answer || right !== gold) && this.isSame(left, right),
    );
  }

  private haveSameParts(ours: Parts, theirs: Parts): boolean {
    if (ours.parts.length !== theirs.parts.length) return false;
    if (ours.isOrdered) return ours.parts.every((part, at) => this.isSame(part, theirs.parts[at] ?? ''));
    const unmatched = [...theirs.parts];
    return ours.parts.every((part) => {
      const at = unmatched.findIndex((other) => this.isSame(part, other));
      return at >= 0 && unmatched.splice(at, 1).length > 0;
    });
  }

  /** `y = 5 - 2x` is `2x + y = 5`. But `2x = 10` is not yet `x = 5`. */
  private isSameRelation(ours: Parts, theirs: Parts): boolean {
    if (!['=', '<', '\\le'].includes(ours.shape) || this.rules.isSimplest) return false;
    const [left = '', right = ''] = [ours, theirs].map(({ parts }) => `(${parts[0]})-(${parts[1]})`);
    const letters = new Set(dropCommands(right).match(/[a-z]/gi));
    const pair = new FormulaPair(this.engine, left, right);
    const ratio = pair.isValid && (letters.size > 1 || this.leniency === 'spelling') ? pair.findRatio() : undefined;
    return ratio !== undefined && (ours.shape === '=' || ratio > 0);
  }

  /** A tuple may be written without its brackets. But `(1, 2)` may as well be the interval between two roots. */
  private isSameTuple(tuple: Parts, list: Parts, isTurned = false): boolean {
    if (tuple.shape !== '()' || list.shape !== 'set') return false;
    const [first = '', second = '', third] = tuple.parts;
    const [low = 0, high = 0] =
      (third === undefined && new FormulaPair(this.engine, first, second).findConstants()) || [];
    const isNamed = list.parts.every((part) => part.includes('='));
    if (low < high && !isNamed && this.leniency !== 'spelling') return false;
    const ordered = { ...list, isOrdered: true };
    return isTurned ? this.haveSameParts(ordered, tuple) : this.haveSameParts(tuple, ordered);
  }

  /** `x = 5` and `2 + 3 = 5` answer a question whose gold is `5`. An equation like `x + y = 5` does not. */
  private takeValues(answer: string, gold: string): [string, string] {
    const takeValue = (latex: string): string => {
      if (split(latex, /^,/).parts.length > 1) return latex;
      const [name = '', ...values] = split(latex, /^(?:=|\\in(?![a-z]))/).parts;
      const isCalculation = values.length > 1 || !/[a-z]/i.test(dropCommands(name));
      const value = isCalculation || NAME.test(name) || this.leniency === 'spelling' ? values.at(-1) : undefined;
      return value ?? /^\s*\\\{([^,|]*)\\\}\s*$/.exec(latex)?.[1] ?? latex;
    };
    const [ours, theirs] = [takeValue(answer), takeValue(gold)];
    const namesDiffer = [answer, gold].every((latex) => /^\s*[a-z]\s*=[^=]*$/i.test(latex));
    return namesDiffer && this.leniency !== 'spelling' ? [answer, gold] : [ours, theirs];
  }

  /** Two inequalities keep their variables, which may differ. */
  private takeIntervals(answer: string, gold: string): [string, string] {
    const areRelations = [answer, gold].every((latex) => /<|\\le/.test(splitParts(latex).shape));
    return areRelations ? [answer, gold] : [toIntervals(answer), toIntervals(gold)];
  }

  private isSameValue(answer: string, gold: string): boolean {
    // As products of letters, "east" and "seat" would be equal.
    if ([answer, gold].some((latex) => /^[a-z ]{3,}$/i.test(latex)))
      return squash(answer).toLowerCase() === squash(gold).toLowerCase();
    // The question names the base, so the answer need not.
    if ([answer, gold].filter((latex) => BASE.test(latex)).length === 1)
      return answer.replace(BASE, '$1') === gold.replace(BASE, '$1');
    if (this.rules.isSimplest && !isSimplest(answer, gold)) return false;
    // A logarithm without a base is decimal at school, and natural anywhere else.
    const natural = [answer, gold].map((latex) => latex.replace(/\\log(?!\s*_)/g, '\\ln')) as [string, string];
    return this.areEqual(answer, gold) || (natural.join() !== [answer, gold].join() && this.areEqual(...natural));
  }

  private areEqual(answer: string, gold: string): boolean {
    const addsConstant = ADDED_CONSTANT.test(answer) || ADDED_CONSTANT.test(gold);
    const isUpToConstant =
      this.rules.isUpToConstant || gold.includes('\\Integral') || (addsConstant && this.leniency === 'spelling');
    const [left, right] = [answer, gold].map((latex) => (isUpToConstant ? latex.replace(ADDED_CONSTANT, '') : latex));
    const pair = new FormulaPair(this.engine, left ?? '', right ?? '');
    if (!pair.isValid) return false;
    return (isUpToConstant ? pair.differByConstant() : pair.areEqual()) || this.areClose(pair, answer, gold);
  }

  private areClose(pair: FormulaPair, answer: string, gold: string): boolean {
    const { tolerance } = this.rules;
    const constants = tolerance || this.leniency === 'rounding' ? pair.findConstants() : undefined;
    if (!constants) return false;
    const ours: Written = { value: constants[0], step: measureStep(answer) };
    const theirs: Written = { value: constants[1], step: measureStep(gold) };
    return tolerance ? isTolerated(ours, theirs, tolerance) : missesByRounding(ours, theirs);
  }
}
