// Formulas as numbers, which the Compute Engine works out.
import type { ComputeEngine } from '@cortex-js/compute-engine';
import { type Decimal, type Expression, IMAGINARY, type Point, type Value, workOut } from './arithmetic.js';
import { split } from './parts.js';

/** Where formulas with variables are compared. Some are negative, so that `x` differs from `|x|`. */
const POINTS = [0.7310585, 2.3180417, -1.4142771, 5.0931147, -0.3719283, -11.2903648, 12.8741903, 0.0837519, 0.0412673];
/** Where an unevaluated integral starts. */
const START = 'integralStart';

const GREEK =
  'alpha|beta|[gG]amma|[dD]elta|(?:var)?epsilon|zeta|eta|[tT]heta|kappa|[lL]ambda|mu|nu|xi|rho|[sS]igma|tau|(?:var)?[pP]hi|chi|[pP]si|[oO]mega|hbar|ell';
const VARIABLE = new RegExp(
  String.raw`(?:\\(d?dot|hat|bar|vec|overrightarrow)\s*\{?\s*)?(\\(?:${GREEK})(?![a-z])|\\[a-zA-Z]+|[a-zA-Z])(?<close>\s*\})?(?:\s*_\s*(?:\{([\w\\ ]+)\}|(\w)))?`,
  'g',
);

/** Two formulas, ready to be worked out at the same points. */
export class FormulaPair {
  readonly isValid: boolean;
  private readonly hasIntegral: boolean;
  private readonly hasFactorial: boolean;
  private readonly formulas: [Expression, Expression];
  private readonly names: string[];
  private readonly tolerance: number;

  constructor(
    private readonly engine: ComputeEngine,
    left: string,
    right: string,
  ) {
    // The index of a sum would count as a variable.
    const parse = (latex: string): Expression =>
      /\\(?:sum|prod)/.test(latex) ? parseFormula(engine, latex).evaluate() : parseFormula(engine, latex);
    this.formulas = [parse(left), parse(right)];
    this.isValid = this.formulas.every(({ isValid }) => isValid);
    this.hasIntegral = (left + right).includes('\\Integral');
    this.hasFactorial = (left + right).includes('!');
    const unknowns = this.isValid ? this.formulas.flatMap((formula) => formula.unknowns) : [];
    this.names = [...new Set(unknowns)].filter((name) => name !== START && name !== IMAGINARY);
    // The engine gives more digits than a double only for arithmetic, and for constants without a logarithm.
    const isPrecise =
      this.names.length === 0
        ? !/\\l(?:n|og)/.test(left + right)
        : !/\\(?!cdot|times|frac)|\^(?!\{\d+\})/.test(left + right);
    this.tolerance = isPrecise ? 1e-45 : 1e-11;
  }

  /** Their values, if both are real constants. */
  findConstants(): [number, number] | undefined {
    const values = this.isValid && this.names.length === 0 ? this.evaluate({}) : undefined;
    return values?.every(({ im }) => im === 0) ? [values[0].re.toNumber(), values[1].re.toNumber()] : undefined;
  }

  areEqual(): boolean {
    const exact = this.names.length === 0 ? this.formulas.map((formula) => formula.evaluate()) : this.formulas;
    if (exact.every((value) => value.isNumberLiteral && value.isRational)) return new Set(exact.map(String)).size === 1;
    const verdicts = this.listPoints().map((point) => this.areNear(this.evaluate(point)));
    return allHold(verdicts) || (!verdicts.includes(false) && new Set(exact.map(String)).size === 1);
  }

  /** Both rise by as much over a short step from each point. So the constant may differ across a pole. */
  differByConstant(): boolean {
    if (this.names.length === 0) return this.areEqual();
    const step = this.hasIntegral ? 1e-5 : 1e-2;
    const verdicts = this.listPoints().map((point) => {
      const move = (by: number): Point =>
        Object.fromEntries(this.names.map((name, at) => [name, (point[name] as number) * (1 + by * (1 + at / 3))]));
      const start = { [START]: Object.values(point)[0] as number };
      const [low, high] = [-step, step].map((by) => this.evaluate({ ...move(by), ...start }));
      if (!low || !high || [...low, ...high].some(({ im }) => im !== 0)) return undefined;
      const [ours, theirs] = ([0, 1] as const).map((side) => high[side].re.minus(low[side].re)) as [Decimal, Decimal];
      const size = Math.max(...high.map(({ re }) => Math.abs(re.toNumber())));
      const allowed = this.tolerance * size + (this.hasIntegral ? 1e-5 * Math.abs(theirs.toNumber()) : 0);
      return Math.abs(ours.minus(theirs).toNumber()) <= allowed;
    });
    return allHold(verdicts);
  }

  /** The one number by which the first is a multiple of the second, if there is one. */
  findRatio(): number | undefined {
    if (this.names.length === 0) return undefined;
    const ratios = this.listPoints().flatMap((point) => {
      const values = this.evaluate(point);
      return values?.every(({ im }) => im === 0) ? values[0].re.div(values[1].re).toNumber() : [];
    });
    const [first = 0] = ratios;
    return ratios.length > 2 && ratios.every((ratio) => Math.abs(ratio / first - 1) < 1e-11) ? first : undefined;
  }

  private listPoints(): Point[] {
    // A factorial needs whole numbers, and a binomial coefficient the larger one above.
    if (this.hasFactorial && this.names.length > 0)
      return [5, 8, 13].flatMap((point) =>
        [this.names, this.names.toReversed()].map((names) =>
          Object.fromEntries(names.map((name, at) => [name, point + at * (point - 2)])),
        ),
      );
    return (this.names.length === 0 ? [0] : POINTS).map((point, round) =>
      Object.fromEntries(
        this.names.map((name, at) => [name, point * (1 + ((at * (at + round + 2)) % 13) / 7.3 + at / 101)]),
      ),
    );
  }

  /** Gives nothing outside a function's domain. */
  private evaluate(point: Point): [Value, Value] | undefined {
    const values = this.formulas.map((formula) => workOut(this.engine, formula, point)) as [Value, Value];
    return values.every(({ re, im }) => Number.isFinite(re.toNumber()) && Number.isFinite(im)) ? values : undefined;
  }

  private areNear(values: [Value, Value] | undefined): boolean | undefined {
    if (!values) return undefined;
    const [ours, theirs] = values;
    const size = Math.max(...values.map(({ re, im }) => Math.hypot(re.toNumber(), im)));
    const gap = Math.hypot(ours.re.minus(theirs.re).toNumber(), ours.im - theirs.im);
    return size === 0 ? undefined : gap <= size * (ours.im === 0 && theirs.im === 0 ? this.tolerance : 1e-11);
  }
}

export function isFormula(engine: ComputeEngine, latex: string): boolean {
  return parseFormula(engine, latex).isValid;
}

function allHold(verdicts: (boolean | undefined)[]): boolean {
  return verdicts.includes(true) && !verdicts.includes(false);
}

/** Decimals become exact fractions. The engine has its own use for many letters and for subscripts, so all become names. */
function parseFormula(engine: ComputeEngine, latex: string): Expression {
  const formula = approximateIntegrals(latex)
    .replace(/(\d*)\.(\d+)/g, (_, whole, part) => `{\\frac{${BigInt(whole + part)}}{1${'0'.repeat(part.length)}}}`)
    .replace(/(?<!\\sqrt)\[([^[\]]*)\]/g, '($1)')
    .replace(VARIABLE, nameVariable)
    .replace(/(\\mathrm\{v\w+\})\s*\(/g, '$1\\cdot(')
    .replace(/\\sqrt\[([3579])\]\{-([\d.]+)\}/g, '(-\\sqrt[$1]{$2})')
    .replaceAll('@', `\\mathrm{${START}}`);
  // The engine would take a comma for a tuple, and print its complaints about that.
  return engine.parse(formula.includes(',') ? '\\notAFormula' : formula);
}

function nameVariable(found: string, accent = '', letter = '', close = '', braced = '', single = ''): string {
  const index = braced + single;
  const isCommand = letter.startsWith('\\') && !new RegExp(`^\\\\(?:${GREEK})$`).test(letter);
  if (isCommand || (letter === 'e' && !accent && !index)) return found;
  const name = (text: string): string => `\\mathrm{v${text.replace(/\\var|\W/g, '')}}`;
  if (!accent && close) return name(letter) + found.slice(letter.length);
  return name(`${letter}${accent}${index && `Sub${index}`}`);
}

/** Over a short step from its start, an integral is its integrand times that step. */
function approximateIntegrals(latex: string): string {
  const start = latex.indexOf('\\Integral(');
  if (start < 0) return latex;
  const [integrand, rest = ''] = split(latex.slice(start + '\\Integral('.length), /^,/).parts;
  const [closing, variable] = /^\s*([a-zA-Z])\s*\)/.exec(rest) ?? [];
  if (!closing) return latex;
  const end = start + '\\Integral('.length + `${integrand},${closing}`.length;
  return `${latex.slice(0, start)}((${variable}-@)\\cdot(${integrand}))${approximateIntegrals(latex.slice(end))}`;
}
