import { type Json, parseJson } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { oneLine } from '../../base/text.js';
import type { Effects } from '../../effects/effects.js';
import type { Context } from '../../plan/plan.js';
import type { Definition } from '../definition.js';
import { ANY_LIST, countAsks, evaluate } from '../prompt.js';

/** The list that `for-each` goes through. */
interface Items {
  max: number;
  asks: number;
  /** Each item waits for those before it, and sees their outputs. */
  isInOrder: boolean;
  list(context: Context, effects: Effects): Promise<Json[]>;
}

export const MAX_TRIES = 1_000_000;
const DEFAULT_MAX = 64;

export function readItems(definition: Definition): Items | undefined {
  const [inline, file] = ['for-each', 'for-each-file'].map((name) => definition.fields.get(name));
  const field = inline ?? file;
  if (!field) return undefined;
  if (inline && file) file.error('(for-each …) and (for-each-file …) cannot both stand here. Keep one.');
  const stage = inline ? definition.expression(field.at(0)) : definition.hookAt(field.at(0), ANY_LIST);
  const options = field.fields(`(${field.name} …)`, 1);
  const max = options.get('max')?.integer(1, MAX_TRIES) ?? DEFAULT_MAX;
  const isInOrder = options.get('in-order')?.boolean() ?? false;
  const dropsRest = options.get('rest')?.choice(['fail', 'drop']) === 'drop';
  options.finish();

  return {
    max,
    isInOrder,
    asks: countAsks(stage),
    async list(context, effects) {
      const value = await evaluate(stage, context, effects.step('items'));
      const items = typeof value === 'string' ? parseJson(value || 'null') : value;
      const what = `${definition.name}: for-each`;
      if (!Array.isArray(items))
        throw new Stop(
          'template_error',
          `${what} needs a list, and got ${oneLine(JSON.stringify(items), 80)}. Name a list.`,
        );
      if (items.length <= max) return items;
      if (!dropsRest)
        throw new Stop(
          'too_many_items',
          `${what} got ${items.length} items, and its max is ${max}. Raise (max N), shorten the list, or add (rest drop).`,
        );
      effects.taint('dropped_items');
      return items.slice(0, max);
    },
  };
}
