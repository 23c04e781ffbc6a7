import { spoken } from '../spoken.js';
import type { Choice } from './campaign-file.js';

/** What a reply's own words say of the choices. */
type Named = { chosen: Choice[]; refused: Choice[] };

// These match text that `spoken` has made, in which "won't" is "won t".
const NEGATION =
  /(?<= )(?:not|no|never|cannot|\w+n t|dont|wont|cant|neither|nor|without|instead of|rather than|refus\w+|declin\w+|avoid\w*|against|unwilling)(?= )/g;
const FILLER =
  /^( (?:to|a|an|the|any|i|we|will|shall|be|going|gonna|want|wish|intend|choose|try|even|ever|\w+ (?:or|nor)))* $/;
const CLAUSE_END = /[.,;:!?\n—]|\b(?:and|but|so|then|because)\b/i;

/** Every choice that is named, negated or not. */
function findMentioned(reply: string, choices: Choice[]): Choice[] {
  const said = spoken(reply);
  const named = choices.filter(({ name }) => said.includes(spoken(name)));
  // A choice whose name is only part of another that is named does not count.
  const isPartOfOther = (choice: Choice): boolean =>
    named.some((other) => other !== choice && spoken(other.name).includes(spoken(choice.name)));
  return named.filter((choice) => !isPartOfOther(choice));
}

/** "I refuse to fight" rules `fight` out. "I am not afraid to fight" is in neither list, and is left to a model. */
export function namedIn(reply: string, choices: Choice[]): Named {
  const mentioned = findMentioned(reply, choices);
  const clauses = reply.split(CLAUSE_END).map(spoken);
  const stancesOn = ({ name }: Choice): Stance[] =>
    clauses.flatMap((clause) => {
      const at = clause.indexOf(spoken(name));
      return at < 0 ? [] : stanceAfter(clause.slice(0, at + 1));
    });
  const isRefused = (choice: Choice): boolean => stancesOn(choice).at(-1) === 'refuses';
  const isUnclear = (choice: Choice): boolean => stancesOn(choice).at(-1) === 'unclear';
  return {
    chosen: mentioned.some(isUnclear) ? [] : mentioned.filter((choice) => !isRefused(choice)),
    refused: mentioned.filter(isRefused),
  };
}

type Stance = 'chooses' | 'refuses' | 'unclear';

function stanceAfter(words: string): Stance {
  const [negation, second] = words.matchAll(NEGATION);
  if (!negation) return 'chooses';
  const isPlain =
    !second && !words.includes(' why not ') && FILLER.test(words.slice(negation.index + negation[0].length));
  return isPlain || /\bneither\b.* nor $/.test(words) ? 'refuses' : 'unclear';
}
