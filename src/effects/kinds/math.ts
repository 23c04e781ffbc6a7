import type { Likeness, MathRules } from '../../replies/algebra/rules.js';
import type { Effects } from '../effects.js';

/**
 * How one expression stands to another, or null if the algebra ran out of time.
 * That depends on the machine and on the library's release, so it is journalled.
 */
export async function compareMath(
  effects: () => Effects,
  left: string,
  right: string,
  rules: MathRules = {},
): Promise<Likeness> {
  if (left === right) return true;
  return effects().perform({
    kind: 'math',
    label: `${left} = ${right}`,
    request: { left, right, ...rules },
    perform: async () => ({
      value: (await import('../../replies/algebra/algebra.js')).compareFormulas(left, right, rules),
    }),
  });
}
