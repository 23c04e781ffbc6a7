/** A place has an answer, but not one that can be read: it offers alternatives, or its number is ambiguous. */
export const UNCLEAR = Symbol('unclear');

/** An answer in its bare spelling, or nothing if there is none. */
export type Sighting = string | typeof UNCLEAR | undefined;

/** How answers of one kind are spelled. `given` is the text of the run's input. */
export interface Kind {
  /** The text is an answer and nothing else. */
  bare(text: string): string | undefined;
  /** The answer in what follows a marker, or in what was extracted. */
  marked(text: string, given: string): Sighting;
  /** The answer of a reply that marks none. */
  inferred(reply: string, given: string): Sighting;
}
