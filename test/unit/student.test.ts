import { expect, test } from 'vitest';
import { student } from '../../dist/stats/statistics.js';

test.each([
  [1, 12.706204736174694],
  [2, 4.302652729749462],
  [3, 3.1824463052837078],
  [4, 2.7764451051977934],
  [29, 2.045229642132703],
  [30, 2.0422724563012378],
  [100_000, 1.9599877075346095],
])("with %i degrees of freedom, Student's interval has SciPy's quantile", (freedom, quantile) => {
  // Their mean and its standard error are both 1.
  const values = [freedom + 1, ...Array(freedom).fill(0)];
  expect(student(values)).toEqual([expect.closeTo(1 - quantile, 9), expect.closeTo(1 + quantile, 9)]);
});
