import { type Sighting, UNCLEAR } from './kind.js';
import { spell, toLatinLayout } from './languages.js';
import { before, NOT, OR, undress } from './prose.js';

/** A letter, a yes or a no, as it stands in a text. */
export type Label = { value: string; start: number; end: number };

/** A label is told from prose by what stands near it, so the start of a long line is enough. */
const MAX_CHARACTERS = 1000;

/** What stands between the members of a list. */
const AND = new RegExp(`^\\)?[ ,]*(?:${spell('and')}|&|/|,|;) ?(?:option |choice )?$`, 'iu');

/** These follow a label, but never the article "a", the pronoun "I" or the "no" of "no idea". */
export const FOLLOWS_LABEL = /^ ?(?:$|[^\p{sc=Latin}\p{N} ]|(?:or|and|because|since|as|is|but|which|given)\b)/iu;

export function plainLabels(text: string): string {
  return undress(toLatinLayout(text.trim().slice(0, MAX_CHARACTERS)).replace(/\$|\\[, ]/g, ''));
}

export function dropRuledOut(text: string, labels: Label[]): Label[] {
  return labels.filter(({ start }) => !NOT.test(before(text, start)));
}

/** The first label counts, unless it is ruled out or the next one is offered beside it. */
export function chooseFirst(text: string, labels: Label[]): Sighting {
  const [first, next] = dropRuledOut(text, labels);
  if (!first) return labels.length > 0 ? UNCLEAR : undefined;
  if (!next || next.value === first.value) return first.value;
  return isListed(text, first, next) || isAlternative(text, first, next) ? UNCLEAR : first.value;
}

/** Not in "A, and B is wrong". */
export function isListed(text: string, first: Label, next: Label): boolean {
  const startsClause = /^\)? (?:is|was|would|does|are(?! (?:both |all )?(?:correct|right|true)))\b/.test(
    text.slice(next.end),
  );
  return AND.test(text.slice(first.end, next.start)) && !startsClause;
}

export function isAlternative(text: string, first: Label, next: Label): boolean {
  const gap = text.slice(first.end, next.start);
  return OR.test(gap) && !/\. |\b(?:not|than|unlike)\b/.test(gap);
}
