// Whether some rows look like a random sample of all the rows.

/** Something that each row has or lacks. */
export type Trait = { name: string; holds: boolean[] };

/** A trait that the sample has in `sampled` of its rows, and the others in `rest` of theirs. */
type Imbalance = { name: string; sampled: number; rest: number };

/** A random sample is refused at most this often. */
const LEVEL = 0.001;

/** The trait in which the sample is least like the rest, if it plainly differs: Fisher's exact test, with Bonferroni's correction. */
export function findImbalance(isSampled: boolean[], traits: Trait[]): Imbalance | undefined {
  const [rows, drawn] = [isSampled.length, isSampled.filter(Boolean).length];
  const logFactorials = [0];
  for (let count = 1; count <= rows; count++) logFactorials.push((logFactorials[count - 1] ?? 0) + Math.log(count));
  const logChoose = (all: number, some: number): number =>
    (logFactorials[all] ?? 0) - (logFactorials[some] ?? 0) - (logFactorials[all - some] ?? 0);

  const tested = traits.map(({ name, holds }) => {
    const having = holds.filter(Boolean).length;
    const seen = holds.filter((has, row) => has && isSampled[row]).length;
    let [below, above] = [0, 0];
    for (let count = Math.max(0, drawn + having - rows); count <= Math.min(drawn, having); count++) {
      const ways = logChoose(having, count) + logChoose(rows - having, drawn - count);
      const chance = Math.exp(ways - logChoose(rows, drawn));
      if (count <= seen) below += chance;
      if (count >= seen) above += chance;
    }
    return { p: 2 * Math.min(below, above), name, sampled: seen / drawn, rest: (having - seen) / (rows - drawn) };
  });
  const [worst] = tested.sort((left, right) => left.p - right.p);
  return worst && worst.p * traits.length < LEVEL ? worst : undefined;
}
