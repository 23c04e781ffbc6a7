/** A place has an answer, but not one that can be read: it offers alternatives, or its number is ambiguous. */
export const UNCLEAR = Symbol('unclear');

/** An answer in its bare spelling, or nothing if there is none. */
export type Sighting = string | typeof UNCLEAR | undefined;

/** What a reader knows beside the words in hand. The gold is no part of it. */
export interface Clues {
  /** The text of the run's input. */
  given: string;
  /** The end of the reply. */
  ending: string;
}

/** An answer is inferred from this much of a reply's end. */
export const ENDING_CHARACTERS = 4000;
/** A reading keeps this many of the answers that dispute it. */
export const MAX_DISPUTED = 3;

export const NO_CLUES: Clues = { given: '', ending: '' };

/** How answers of one kind are spelled. */
export interface Kind {
  /** The text is an answer and nothing else. */
  bare(text: string, clues: Clues): string | undefined;
  /** The answer in what follows a marker, or in what was extracted. */
  marked(text: string, clues: Clues): Sighting;
  /** The answer of a reply that marks none. */
  inferred(reply: string, clues: Clues): Sighting;
  /** All that could be an answer in a short text, the last first. */
  list(text: string, clues: Clues): string[];
  /** What else those could stand for, such as 45000 for `45.000`. */
  respell?(text: string): string[];
}
