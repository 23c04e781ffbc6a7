import { asText, type Json } from '../../base/json.js';
import { jsonValuesIn } from '../json-values.js';
import { KINDS, type KindName } from './answer.js';
import { placesIn } from './places.js';

/** A list stands for itself and for each of its members. Where letter case counts, `true` is also `True`. */
export function spellingsOf(gold: Json, isLiteral: boolean): string[] {
  if (typeof gold === 'boolean' && isLiteral) return gold ? ['true', 'True', 'TRUE'] : ['false', 'False', 'FALSE'];
  const members = Array.isArray(gold) ? gold : textsListedIn(gold);
  return [asText(gold), ...members.flatMap((member) => spellingsOf(member, isLiteral))];
}

/** A table has no lists, so its cell spells one. `[0, 1]` may be an interval, so only lists of texts count. */
function textsListedIn(gold: Json): Json[] {
  if (typeof gold !== 'string' || !/^\[\s*["']/.test(gold)) return [];
  const [list] = jsonValuesIn(gold).found;
  return list?.end === gold.trimEnd().length && Array.isArray(list.value) ? list.value : [];
}

/** A gold is a bare answer, or a solution that marks a bare one. Nothing is inferred from it. */
export function goldAs(name: KindName, text: string): string | undefined {
  const { bare } = KINDS[name];
  return bare(text) ?? bare(placesIn(text)[0]?.text ?? '');
}
