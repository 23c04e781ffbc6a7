import { asText, isObject, type Json } from '../base/json.js';
import { clip, oneLine } from '../base/text.js';
import { parseUnreadable } from '../dataset/dataset.js';
import type { Definition } from '../kit/definition.js';
import { type Gold, listSpellings } from '../replies/answers/gold.js';
import type { Field } from '../syntax/fields.js';
import { Grader } from './grader.js';
import { MatchOptions } from './match-options.js';
import { RULES, type Rule } from './match-rules.js';
import { gradeMentions } from './mentions.js';
import type { Method, Setting } from './method.js';
import { ANSWER_CHARACTERS } from './method.js';
import { SecondReader } from './second-reader.js';

/** The texts that a row's gold accepts. */
type AcceptedTexts = (gold: Json) => string[];

const READ_KINDS = Object.keys(RULES) as (keyof typeof RULES)[];
const KINDS = ['exact', 'contains', 'mentions', ...READ_KINDS] as const;

/** `(match KIND OPTION…)`: compares the output with the gold. */
export function matchMethod(field: Field, definition: Definition, { goldColumns }: Setting): Method {
  const kind = field.at(0).choice(KINDS) ?? 'exact';
  const options = new MatchOptions(field, kind, definition.fields);
  const pattern = options.get('gold-extract')?.pattern();
  const columnField = options.get('column');
  const column = columnField?.choice(goldColumns);
  if (goldColumns.length === 0) field.error('There is no gold to match. Add (gold COLUMN) to the dataset.');
  if (goldColumns.length > 1 && !columnField)
    field.error('The dataset has several gold columns. Say which one with (column NAME).');

  const isLiteral = kind === 'exact' || kind === 'contains';
  const rule = isLiteral || kind === 'mentions' ? undefined : RULES[kind](options);
  const accepted: AcceptedTexts = (whole) => {
    const gold = goldColumns.length > 1 && isObject(whole) ? (whole[column ?? ''] ?? null) : whole;
    return (rule?.listSpellings(gold) ?? listSpellings(gold, isLiteral))
      .map((text) => (pattern?.extract(text) ?? text).trim().normalize())
      .filter((text) => text !== '');
  };
  const mentions: Method = { calls: 0, score: async ({ gold }, _, source) => gradeMentions(source, accepted(gold)) };
  const method = rule
    ? matchAnswer(rule, accepted, options, definition)
    : isLiteral
      ? matchLiteral(kind, accepted)
      : mentions;
  const skipsUnreadable = parseUnreadable(options.get('unreadable'));
  options.finish();
  return {
    ...method,
    // A list is the answer itself for these two.
    place: kind === 'json' || kind === 'choices' ? undefined : field.form,
    skipsUnreadable,
    problemWith: (gold) =>
      accepted(gold).length === 0
        ? `this row's gold is blank, so ${definition.name} cannot score it. Fill it in, or remove the row.`
        : method.problemWith?.(gold)?.replace('<scorer>', definition.name),
  };
}

/** Looks for no marker.  */
function matchLiteral(kind: 'exact' | 'contains', accepted: AcceptedTexts): Method {
  return {
    calls: 0,
    readClass: kind === 'exact' ? (gold) => accepted(gold)[0] : undefined,
    async score({ output, gold }) {
      const given = asText(output).trim().normalize();
      const matches = (expected: string): boolean =>
        kind === 'contains' ? given.includes(expected) : given === expected;
      return { answer: clip(given, ANSWER_CHARACTERS), score: Number(accepted(gold).some(matches)) };
    },
  };
}

function matchAnswer(rule: Rule, accepted: AcceptedTexts, options: MatchOptions, definition: Definition): Method {
  const isStrict = options.get('strict')?.boolean();
  const readerField = options.get('reader');
  if (readerField && isStrict)
    readerField.error(
      '(strict true) accepts only a bare answer, so a reader has nothing to find. Keep one of the two.',
    );
  const reader = readerField && new SecondReader(readerField, definition, rule);
  const readGolds = (gold: Json): Gold[] => accepted(gold).flatMap((text) => rule.readGold(text) ?? []);
  return {
    calls: reader?.calls ?? 0,
    seesBlank: true,
    readClass: (gold) => readGolds(gold)[0]?.text,
    identifyAnswer: (answer) => rule.identify?.(answer) ?? answer,
    problemWith: (gold) =>
      readGolds(gold).length > 0
        ? undefined
        : `this row's gold, "${oneLine(accepted(gold)[0] ?? '', 60)}", is not ${rule.expected}, or add (gold-extract "…").`,
    score({ gold }, effects, source) {
      const reading = rule.read({ isStrict, ...source });
      const grader = new Grader(rule, readGolds(gold), effects);
      return reader ? reader.grade(source, reading, grader, effects) : grader.grade(reading);
    },
  };
}
