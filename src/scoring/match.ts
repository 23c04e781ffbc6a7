import { asText, isObject, type Json } from '../base/json.js';
import { clip, oneLine } from '../base/text.js';
import type { Effects } from '../effects/effects.js';
import { compareMath } from '../effects/kinds/math.js';
import type { Definition } from '../kit/definition.js';
import { type KindName, readAnswer } from '../replies/answers/answer.js';
import { goldAs, spellingsOf } from '../replies/answers/gold.js';
import { normalised, tokenF1 } from '../replies/answers/text.js';
import type { Field } from '../syntax/fields.js';
import type { Method, Setting } from './method.js';
import { ANSWER_CHARACTERS } from './method.js';

/** The texts that a row's gold accepts. */
type AcceptedTexts = (gold: Json) => string[];

const KINDS = ['exact', 'contains', 'number', 'choice', 'yes-no', 'math', 'text', 'f1'] as const;

const EXPECTED: Record<KindName, string> = {
  number: 'a number, so <scorer> cannot score it. Write it with a decimal point',
  choice: 'a label from A to Z, so <scorer> cannot score it. Write the letter of the right choice',
  'yes-no': 'yes, no, true or false, so <scorer> cannot score it. Write one of those',
  math: 'one expression, so <scorer> cannot score it. Write the answer alone or in \\boxed{…}',
  text: 'text, so <scorer> cannot score it. Fill it in',
};

/** `(match KIND)`: compares the output with the gold. */
export function matchMethod(field: Field, { fields, name }: Definition, { goldColumns }: Setting): Method {
  const kind = field.choice(KINDS) ?? 'exact';
  const pattern = fields.get('gold-extract')?.pattern();
  const column = fields.get('column')?.choice(goldColumns);
  if (goldColumns.length === 0) field.error('There is no gold to match. Add (gold COLUMN) to the dataset.');
  if (goldColumns.length > 1 && !fields.has('column'))
    field.error('The dataset has several gold columns. Say which one with (column NAME).');

  const ownPart = (gold: Json): Json =>
    goldColumns.length > 1 && isObject(gold) ? (gold[column ?? ''] ?? null) : gold;
  const accepted: AcceptedTexts = (gold) =>
    spellingsOf(ownPart(gold), kind === 'exact' || kind === 'contains')
      .map((text) => (pattern?.extract(text) ?? text).trim().normalize())
      .filter((text) => text !== '');
  const method =
    kind === 'exact' || kind === 'contains'
      ? literalMatch(kind, accepted)
      : answerMatch(kind, accepted, fields.get('strict')?.boolean());
  return {
    ...method,
    place: field.form,
    skipsUnreadable: fields.get('unreadable')?.choice(['refuse', 'skip']) === 'skip',
    problemWith: (gold) =>
      accepted(gold).length === 0
        ? `this row's gold is blank, so ${name} cannot score it. Fill it in, or remove the row.`
        : method.problemWith?.(gold)?.replace('<scorer>', name),
  };
}

/** Looks for no marker.  */
function literalMatch(kind: 'exact' | 'contains', accepted: AcceptedTexts): Method {
  return {
    calls: 0,
    async score({ output, gold }) {
      const given = asText(output).trim().normalize();
      const matches = (expected: string): boolean =>
        kind === 'contains' ? given.includes(expected) : given === expected;
      return { answer: clip(given, ANSWER_CHARACTERS), score: Number(accepted(gold).some(matches)) };
    },
  };
}

function answerMatch(kind: KindName | 'f1', accepted: AcceptedTexts, isStrict: boolean | undefined): Method {
  const readAs = kind === 'f1' ? 'text' : kind;
  const answersIn = (gold: Json): string[] => accepted(gold).flatMap((text) => goldAs(readAs, text) ?? []);
  const likeness = async (answer: string, expected: string, effects: () => Effects): Promise<number | null> => {
    // A whole list counts only if it is matched whole, or words from different members would add up.
    if (kind === 'f1' && !/^\[.*\]$/s.test(expected)) return tokenF1(answer, expected);
    if (readAs === 'text') return Number(normalised(answer) === normalised(expected));
    const isSame = kind === 'math' ? await compareMath(effects, answer, expected) : answer === expected;
    return isSame === null ? null : Number(isSame);
  };
  return {
    calls: 0,
    seesBlank: true,
    problemWith: (gold) =>
      answersIn(gold).length > 0
        ? undefined
        : `this row's gold, "${oneLine(accepted(gold)[0] ?? '', 60)}", is not ${EXPECTED[readAs]}, or add (gold-extract "…").`,
    async score({ gold }, effects, source) {
      const answer = readAnswer(readAs, { isStrict, ...source });
      if (!answer) return { score: 0, counted: 'unparsed' };
      const scores: (number | null)[] = [];
      for (const expected of answersIn(gold)) scores.push(await likeness(answer.text, expected, effects));
      const score = scores.reduce((best: number, each) => Math.max(best, each ?? 0), 0);
      const counted = score === 0 && scores.includes(null) ? 'unparsed' : answer.isInferred && 'inferred';
      const held =
        kind === 'text' &&
        score === 0 &&
        answersIn(gold).find((each) => ` ${normalised(answer.text)} `.includes(` ${normalised(each)} `));
      const doubt = held ? { cause: 'sentence' as const, answer: held, score: 1 } : undefined;
      return {
        answer: clip(answer.text, ANSWER_CHARACTERS),
        ...(counted && { counted }),
        ...(doubt && { doubt }),
        score,
      };
    },
  };
}
