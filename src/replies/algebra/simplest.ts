const FRACTION = /^-?(?:\\frac\{?-?(\d+)\}?\{?-?(\d+)\}?|\(?-?(\d+)\)?\/\(?-?(\d+)\)?|\d+(?:\.0+)?)$/;
/** A bracketed sum that is no function's argument, numerator or denominator. */
const BRACKETED_SUM = /(?<!\\(?!cdot|times|pi)[a-z]+|\/|\{(?=\(\d+\+))\([^()]*[^()^{][-+][^()]*\)(?!\/)/g;

/**
 * For an answer that equals its gold. A fraction must be in lowest terms.
 * Anything else must be written with the gold's numbers in no more terms, and be multiplied out just as far.
 */
export function isSimplest(answer: string, gold: string): boolean {
  const [ours, theirs] = [answer, gold].map((latex) =>
    latex.replace(/\s/g, '').replace(/\\frac(\d)(\d)/g, '\\frac{$1}{$2}'),
  ) as [string, string];
  const fraction = FRACTION.exec(ours);
  if (fraction) {
    const [numerator, denominator] = fraction.slice(1).filter(Boolean).map(BigInt);
    return (
      numerator === undefined ||
      denominator === undefined ||
      (denominator !== 1n && findDivisor(numerator, denominator) === 1n)
    );
  }
  const countSums = (latex: string): number => latex.match(BRACKETED_SUM)?.length ?? 0;
  const countTerms = (latex: string): number => latex.split(/(?<=[\w)}])[-+]/).length;
  return (
    listNumbers(ours) === listNumbers(theirs) &&
    countTerms(ours) <= countTerms(theirs) &&
    countSums(ours) === countSums(theirs)
  );
}

/** A factor or a power of 1 may be written or left out. */
function listNumbers(latex: string): string {
  const numbers = (latex.match(/\d*\.?\d+/g) ?? []).map((number) => number.replace(/\.0+$|(?<=\.\d*[1-9])0+$/, ''));
  return [...new Set(numbers)]
    .filter((number) => number !== '1')
    .sort()
    .join(' ');
}

function findDivisor(left: bigint, right: bigint): bigint {
  let [larger, smaller] = [left, right];
  while (smaller !== 0n) [larger, smaller] = [smaller, larger % smaller];
  return larger;
}
