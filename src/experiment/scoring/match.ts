import { asText, isObject, type Json } from '../../base/json.js';
import { oneLine } from '../../base/text.js';
import type { Definition } from '../../roles/kit/definition.js';
import type { Field } from '../../syntax/fields.js';
import type { Method } from './scorer.js';

const NUMBER =
  /^([+-]?)\p{Sc}? ?([+-]?)((?:\d{1,3}(?:[, \u00a0\u202f]\d{3})+|\d+)(?:\.\d+)?|\.\d+)(e[+-]?\d+)? ?\p{Sc}?\.?$/iu;

/** `(match exact | contains | number)`: compares the output with the gold. */
export function matchMethod(field: Field, { fields, name }: Definition, goldColumns: string[]): Method {
  const kind = field.choice(['exact', 'contains', 'number']);
  const pattern = fields.get('gold-extract')?.pattern();
  const column = fields.get('column')?.choice(goldColumns);
  if (goldColumns.length === 0) field.error('There is no gold to match. Add (gold COLUMN) to the dataset.');
  if (goldColumns.length > 1 && !fields.has('column'))
    field.error('The dataset has several gold columns. Say which one with (column NAME).');

  const expectedIn = (gold: Json): string => {
    const text = asText(goldColumns.length > 1 && isObject(gold) ? gold[column ?? ''] : gold);
    return (pattern?.extract(text) ?? text).trim().normalize();
  };
  return {
    calls: 0,
    problemWith(gold) {
      const expected = expectedIn(gold);
      if (expected === '')
        return `this row's gold is blank, so ${name} cannot score it. Fill it in, or remove the row.`;
      if (kind !== 'number' || numberIn(expected) !== undefined) return undefined;
      return `this row's gold, "${oneLine(expected, 60)}", is not a number, so ${name} cannot score it. Write it with a decimal point, or add (gold-extract "…").`;
    },
    async score({ output, gold }) {
      const [given, expected] = [asText(output).trim().normalize(), expectedIn(gold)];
      if (kind === 'number') return Number(numberIn(given) === numberIn(expected));
      return Number(kind === 'contains' ? given.includes(expected) : given === expected);
    },
  };
}

/** Whole numbers too large for a double are kept exact. */
function numberIn(text: string): number | bigint | undefined {
  const [, before, after, digits, exponent = ''] = (text.length < 400 && NUMBER.exec(text.replace('−', '-'))) || [];
  if (digits === undefined || (before && after)) return undefined;
  const plain = `${before}${after}${digits.replace(/[^\d.]/g, '')}${exponent}`;
  return /^[+-]?\d+$/.test(plain) && !Number.isSafeInteger(Number(plain)) ? BigInt(plain) : Number(plain);
}
