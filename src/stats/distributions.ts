// The two distributions that tests and intervals rest on. Every chance here is two-sided.

/** Below this, one less a sum has lost too many digits, so a tail is summed itself. */
const SMALL_TAIL = 1e-6;

/** The chance of a statistic at least this far from 0: Student's, or with infinite freedom the normal one. */
export function computeTail(statistic: number, freedom: number): number {
  const size = Math.abs(statistic);
  if (size === Number.POSITIVE_INFINITY) return 0;
  return Number.isFinite(freedom) ? computeStudentTail(size, freedom) : computeNormalTail(size);
}

/** The size of a statistic whose tail is `level`. */
export function computeQuantile(level: number, freedom: number): number {
  return Math.tan(bisect(0, Math.PI / 2, (angle) => computeTail(Math.tan(angle), freedom) >= level));
}

/** The last point on the way from `inside` to `outside` at which something holds. */
export function bisect(inside: number, outside: number, holds: (point: number) => boolean): number {
  let [near, far] = [inside, outside];
  for (let step = 0; step < 52; step++) {
    const middle = (near + far) / 2;
    if (holds(middle)) near = middle;
    else far = middle;
  }
  return near;
}

/** By the power series near 0, and by Laplace's continued fraction beyond. */
function computeNormalTail(size: number): number {
  const density = Math.exp(-(size ** 2) / 2) / Math.sqrt(2 * Math.PI);
  if (size < 3) {
    let sum = 0;
    for (let odd = 3, term = size; term > sum * Number.EPSILON; odd += 2) {
      sum += term;
      term *= size ** 2 / odd;
    }
    return 1 - 2 * density * sum;
  }
  let fraction = size;
  for (let depth = 60; depth > 0; depth--) fraction = size + depth / fraction;
  return (2 * density) / fraction;
}

/** For whole degrees of freedom, one series gives the middle in its first terms and the tail in all the rest. */
function computeStudentTail(size: number, freedom: number): number {
  const angle = Math.atan(size / Math.sqrt(freedom));
  const [sine, cosine, isOdd] = [Math.sin(angle), Math.cos(angle), freedom % 2 === 1];
  let power = freedom % 2;
  let term = isOdd ? sine * cosine : sine;
  const sumTerms = (endPower: number): number => {
    let sum = 0;
    // A number below the least normal one may never shrink to 0.
    for (; power < endPower && term > 1e-305; power += 2) {
      if (endPower > freedom && term < sum * Number.EPSILON) break;
      sum += term;
      term *= (cosine ** 2 * (power + 1)) / (power + 2);
    }
    return isOdd ? (sum * 2) / Math.PI : sum;
  };
  const tail = 1 - sumTerms(freedom - 1) - (isOdd ? (angle * 2) / Math.PI : 0);
  return tail > SMALL_TAIL ? tail : sumTerms(Number.POSITIVE_INFINITY);
}
