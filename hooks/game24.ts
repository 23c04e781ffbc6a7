export type Game = { input: string | { question: string }; steps: string[] };

const MOVE = /^\s*(-?[\d.]+)\s*([-+*/])\s*(-?[\d.]+)\s*=/;

/** The numbers that are left after the moves, or why one of them is not allowed. */
export function play({ input, steps }: Game): number[] | string {
  const left = (typeof input === 'string' ? input : input.question).match(/\d+/g)?.map(Number) ?? [];
  // A model rounds its fractions, so a number is known by being near.
  const take = (text = ''): number | undefined => {
    const at = left.findIndex((number) => Math.abs(number - Number(text)) < 0.01);
    return at < 0 ? undefined : left.splice(at, 1)[0];
  };
  for (const step of steps) {
    const [, first, operator = '', second] = MOVE.exec(step) ?? [];
    const [a, b] = [take(first), take(second)];
    if (a === undefined || b === undefined) return `"${step}" does not combine two of the numbers that are left.`;
    left.push({ '+': a + b, '-': a - b, '*': a * b, '/': a / b }[operator] ?? Number.NaN);
  }
  return left;
}
