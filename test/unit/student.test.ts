import { expect, test } from 'vitest';
import { computeQuantile } from '../../dist/stats/distributions.js';

test.each([
  [1, 12.706204736174694],
  [2, 4.302652729749462],
  [3, 3.1824463052837078],
  [4, 2.7764451051977934],
  [29, 2.045229642132703],
  [30, 2.0422724563012378],
  [100_000, 1.9599877075346095],
])("with %i degrees of freedom, Student's quantile is SciPy's", (freedom, quantile) => {
  expect(computeQuantile(0.05, freedom)).toBeCloseTo(quantile, 9);
});
