export type Game = { input: string | { question: string }; steps: string[] };

const MOVE = /^\s*(-?[\d.]+)\s*([-+*/])\s*(-?[\d.]+)\s*=\s*(-?\d*\.?\d+)(?:\s*\/\s*(\d+))?/;

// A model rounds its fractions, so a number is known by being near.
const isNear = (exact: number, written: number): boolean => Math.abs(exact - written) < 0.01;

/** The numbers that are left after the moves, or why one of them is not allowed. */
export function play({ input, steps }: Game): number[] | string {
  const left = (typeof input === 'string' ? input : input.question).match(/\d+/g)?.map(Number) ?? [];
  const take = (text = ''): number | undefined => {
    const at = left.findIndex((number) => isNear(number, Number(text)));
    return at < 0 ? undefined : left.splice(at, 1)[0];
  };
  for (const step of steps) {
    const [, first, operator = '', second, stated, divisor = 1] = MOVE.exec(step) ?? [];
    const [a, b] = [take(first), take(second)];
    if (a === undefined || b === undefined) return `"${step}" does not combine two of the numbers that are left.`;
    const result = { '+': a + b, '-': a - b, '*': a * b, '/': a / b }[operator] ?? Number.NaN;
    if (!isNear(result, Number(stated) / Number(divisor))) return `"${step}" is wrong: that makes ${result}.`;
    left.push(result);
  }
  return left;
}
