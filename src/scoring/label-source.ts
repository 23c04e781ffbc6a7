import { hashJson } from '../base/hash.js';
import { asText, isObject, type Json } from '../base/json.js';
import { parseDataPath, readTableFormat } from '../dataset/dataset.js';
import { formatOf } from '../dataset/files.js';
import type { TableFormat } from '../dataset/formats/table.js';
import { findQuestion } from '../kit/templates/question.js';
import type { Row } from '../records/rows/row.js';
import type { Field } from '../syntax/fields.js';
import type { Method } from './method.js';
import { findVariants, parseVariantName, type VariantName } from './variant-names.js';

export type LabelFile = TableFormat & { name: string };

/** A scorer's `(labels …)`. `variant` is whose outputs a column labels, if that is known. */
export type LabelSource = { field: Field; file?: LabelFile; column?: string; variant?: number };

const HALF_HASH = 6;

export function readLabelSource(field: Field, { against, pairs }: Method, variants: VariantName[]): LabelSource {
  if (pairs !== undefined)
    field.error(
      'A label of a pairwise judge says which of two outputs is better. Add (against VARIANT), or remove this.',
    );
  const text = field.at(0).word()?.text ?? '';
  const options = field.fields('(labels …)', 1);
  if (formatOf(text) !== undefined || /\.(xlsx?|ods|numbers|txt)$/i.test(text)) {
    const file = { name: parseDataPath(field.at(0)) ?? '', ...readTableFormat(options) };
    options.finish();
    return { field, file };
  }
  const given = options.get('variant');
  options.finish();
  const named = findVariants(given && parseVariantName(given, variants), variants);
  const [variant, other] = named.filter((place) => against?.[place] !== place);
  return { field, column: text, variant: other === undefined ? variant : undefined };
}

/**
 * A short hash of what a label is for: an output, with its question, its gold and any rival's output. Its first half is of the
 * question alone. It starts with a letter, so that no spreadsheet takes it for a number.
 * A scorer in an environment judges what a trial did and not what it said, so it gives the trial's `digest` too.
 */
export function hashLabelled({ input, gold }: Pick<Row, 'input' | 'gold'>, outputs: Json[], digest?: string): string {
  const question = hashQuestion(input);
  return question + hashJson([question, asText(gold), outputs.map(asText), digest ?? null]).slice(0, HALF_HASH);
}

export function hashQuestion(input: Json): string {
  const choices = isObject(input) ? input.choices : undefined;
  return `h${hashJson([findQuestion(input) ?? input, choices ?? null]).slice(0, HALF_HASH)}`;
}

/** The part of a hash that `hashQuestion` gives, if the text is a hash. */
export function parseLabelHash(text: string): string | undefined {
  return new RegExp(`^(h[\\da-f]{${HALF_HASH}})[\\da-f]{${HALF_HASH}}$`).exec(text)?.[1];
}
