import type { Effects } from '../effects.js';

/**
 * Whether two answers are the same expression, or null if the algebra ran out of time.
 * That depends on the machine and on the library's release, so it is journalled.
 */
export async function compareMath(effects: () => Effects, left: string, right: string): Promise<boolean | null> {
  if (left === right) return true;
  return effects().perform({
    kind: 'math',
    label: `${left} = ${right}`,
    request: { left, right },
    perform: async () => ({ value: (await import('../../replies/answers/algebra.js')).isSameMath(left, right) }),
  });
}
