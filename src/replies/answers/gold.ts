import { asText, type Json } from '../../base/json.js';
import { jsonValuesIn } from '../json-values.js';
import { KINDS, type KindName } from './answer.js';
import { hasProse } from './formulas.js';
import { NO_CLUES } from './kind.js';
import { findPlaces } from './places.js';

/** A gold in its bare spelling, and as it was `written`, with the digits that it was given to. */
export type Gold = { text: string; written: string };

/** A list stands for itself and for each of its members. Where letter case counts, `true` is also `True`. */
export function listSpellings(gold: Json, isLiteral: boolean): string[] {
  if (typeof gold === 'boolean' && isLiteral) return gold ? ['true', 'True', 'TRUE'] : ['false', 'False', 'FALSE'];
  const members = Array.isArray(gold) ? gold : parseListedTexts(gold);
  return [asText(gold), ...members.flatMap((member) => listSpellings(member, isLiteral))];
}

/** A table has no lists, so its cell spells one. `[0, 1]` may be an interval, so only lists of texts count. */
function parseListedTexts(gold: Json): Json[] {
  if (typeof gold !== 'string' || !/^\[\s*["']/.test(gold)) return [];
  const [list] = jsonValuesIn(gold).found;
  return list?.end === gold.trimEnd().length && Array.isArray(list.value) ? list.value : [];
}

/** A gold is a bare answer, or a solution that marks a bare one. Nothing is inferred from it. */
export function readGold(name: KindName, whole: string): Gold | undefined {
  const read = (written: string): Gold | undefined => {
    const text = KINDS[name].bare(written, NO_CLUES) ?? (name === 'math' ? joinFormulas(written) : undefined);
    return text === undefined ? undefined : { text, written };
  };
  return read(whole) ?? read(findPlaces(whole)[0]?.text ?? '');
}

/** A gold like `$4$ or $6$` has all the solutions, each in its own dollars. */
function joinFormulas(written: string): string | undefined {
  const joined = written
    .replace(/\$\s*(?:,?\s*(?:and|or)|[,;])\s*\$|,? (?:and|or) /g, ', ')
    .replace(/(?<!\\)\$/g, ' ')
    .replace(/\s+/g, ' ');
  return hasProse(joined) ? undefined : KINDS.math.bare(joined, NO_CLUES);
}
