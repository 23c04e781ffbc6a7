export type Concept = { id: number; name: string; percepts: number };

/** The concept that a percept joins, or null if it founds one. */
export type Nearest = { concept: number | null; name: string; similarity: number };

const COMMON = new Set(
  `a about after again all also am an and any are as at be been but by can could did do does for from had has have he her here him his how i if in
  into is it its just me my no not now of on or our out please she so some than that the their them then there these they this to up us very was
  we were what when where which who why will with would you your`.split(/\s+/),
);
/** A word that this many concepts have says nothing, and would make each lookup slow. */
const MOST_CONCEPTS_FOR_A_WORD = 500;
const NAME_WORDS = 6;

export function wordsOf(text: string): string[] {
  const words =
    text
      .normalize()
      .toLowerCase()
      .match(/\p{Ideographic}|[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return [...new Set(words.filter((word) => !COMMON.has(word) && !/^[a-z]$/.test(word)))];
}

/** Each concept is the sum of its percepts: of their embeddings, or else of their words. Nearness is the cosine. */
export class Concepts {
  readonly all: Concept[] = [];
  private readonly sums: number[][] = [];
  private readonly countsByWord = new Map<string, Map<number, number>>();
  private readonly squaredLengths: number[] = [];

  nearest(text: string, vector: number[] | null, threshold: number): Nearest {
    const words = wordsOf(text);
    let best = { concept: -1, similarity: 0 };
    for (const [concept, similarity] of vector ? this.byVector(vector) : this.byWords(words))
      if (similarity > best.similarity) best = { concept, similarity };
    const name = words.slice(0, NAME_WORDS).join(' ') || text.slice(0, 40);
    return {
      concept: best.concept >= 0 && best.similarity >= threshold ? best.concept : null,
      name,
      similarity: Math.round(best.similarity * 1000) / 1000,
    };
  }

  add({ concept: joined, name }: Nearest, text: string, vector: number[] | null): Concept {
    const concept = this.all[joined ?? -1] ?? { id: this.all.length, name, percepts: 0 };
    const { id } = concept;
    this.all[id] = concept;
    concept.percepts += 1;
    if (vector) this.sums[id] = unit(vector).map((part, at) => part + (this.sums[id]?.[at] ?? 0));
    for (const word of vector ? [] : wordsOf(text)) {
      const counts = this.countsByWord.get(word) ?? new Map<number, number>();
      const before = counts.get(id) ?? 0;
      this.countsByWord.set(word, counts.set(id, before + 1));
      this.squaredLengths[id] = (this.squaredLengths[id] ?? 0) + 2 * before + 1;
    }
    return concept;
  }

  private byVector(vector: number[]): [number, number][] {
    const direction = unit(vector);
    return this.sums.flatMap((sum, id) => [[id, dot(sum, direction) / Math.sqrt(dot(sum, sum))]]);
  }

  private byWords(words: string[]): [number, number][] {
    const products = new Map<number, number>();
    for (const word of words) {
      const counts = this.countsByWord.get(word);
      if (counts && counts.size <= MOST_CONCEPTS_FOR_A_WORD)
        for (const [id, count] of counts) products.set(id, (products.get(id) ?? 0) + count);
    }
    return [...products].map(([id, product]) => [
      id,
      product / Math.sqrt(words.length * (this.squaredLengths[id] ?? 1)),
    ]);
  }
}

function dot(left: number[], right: number[]): number {
  return left.reduce((sum, part, at) => sum + part * (right[at] ?? 0), 0);
}

function unit(vector: number[]): number[] {
  const length = Math.sqrt(dot(vector, vector)) || 1;
  return vector.map((part) => part / length);
}
