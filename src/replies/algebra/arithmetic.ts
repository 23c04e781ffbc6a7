import type { ComputeEngine } from '@cortex-js/compute-engine';

export type Expression = ReturnType<ComputeEngine['box']>;
export type Decimal = ReturnType<ComputeEngine['bignum']>;
export type Value = { re: Decimal; im: number };
/** A value for each variable. */
export type Point = Record<string, number>;

/** The name that `i` gets, so that the engine leaves it alone until the formula is worked out. */
export const IMAGINARY = 'vi';

const divide = (left: Decimal, right: Decimal): Decimal => left.div(right);
/** The engine's own sums and products fall back to doubles for some operands, so its decimals do these directly. */
const OPERATIONS: Record<string, (left: Decimal, right: Decimal) => Decimal | undefined> = {
  Add: (left, right) => left.plus(right),
  Multiply: (left, right) => left.times(right),
  Divide: divide,
  Rational: divide,
  Power: (base, power) => (power.isInteger() || base.gt(0) ? base.pow(power) : undefined),
};

/** A formula's value at a point, one operation at a time. */
export function workOut(engine: ComputeEngine, formula: Expression, point: Point): Value {
  if (formula.symbol === IMAGINARY) return { re: engine.bignum(0), im: 1 };
  const given = formula.symbol === null ? undefined : point[formula.symbol];
  if (given !== undefined) return { re: engine.bignum(given), im: 0 };
  const { json, operator } = formula;
  const isFraction = Array.isArray(json) && json[0] === 'Rational';
  const parts: readonly Expression[] | null = isFraction ? json.slice(1).map((part) => engine.box(part)) : formula.ops;
  if (!parts) return toValue(engine, formula);

  const operands: Value[] = parts.map((part) => workOut(engine, part, point));
  const real = operands.every(({ im }) => im === 0) && applyReal(isFraction ? 'Rational' : operator, operands);
  if (real) return { re: real, im: 0 };
  // The engine's own division by a complex number is wrong.
  const [top, bottom] = operands;
  const [name, inputs] =
    operator === 'Divide' && top && bottom ? ['Multiply', [top, invert(bottom)]] : [operator, operands];
  const numbers = inputs.map(({ re, im }) => engine.number(im === 0 ? re : engine.complex(re.toNumber(), im)));
  return toValue(engine, engine.box([name, ...numbers]));
}

function applyReal(operator: string, [first, ...others]: Value[]): Decimal | undefined {
  const operation = OPERATIONS[operator];
  if (operator === 'Negate') return first?.re.neg();
  return operation && others.reduce((sum: Decimal | undefined, { re }) => sum && operation(sum, re), first?.re);
}

function invert({ re, im }: Value): Value {
  const size = re.times(re).plus(im * im);
  return { re: re.div(size), im: -im / size.toNumber() };
}

function toValue(engine: ComputeEngine, expression: Expression): Value {
  const value = expression.N();
  return { re: engine.bignum(value.bignumRe ?? value.re), im: value.im };
}
