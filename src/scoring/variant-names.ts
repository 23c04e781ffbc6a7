import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import type { Field } from '../syntax/fields.js';

export type VariantName = Pick<SweepEvent['variants'][number], 'name' | 'base' | 'model'>;

/** A field's name for some variants: that of one, or with `(models …)` that of a variant on every model. */
export function parseVariantName(field: Field, variants: VariantName[]): string | undefined {
  return field.choice([...new Set(variants.flatMap(({ name, base }) => [base ?? name, name]))], true);
}

export function findVariants(named: string | undefined, variants: VariantName[]): number[] {
  return variants.flatMap(({ name, base }, at) => (named === undefined || named === name || named === base ? at : []));
}

/** The variant of this name that the one at `place` is held against, which is on the same model. */
export function findCounterpart(named: string, place: number, variants: VariantName[]): number {
  return variants.findIndex(
    ({ name, base, model }) => name === named || (base === named && model === variants[place]?.model),
  );
}
