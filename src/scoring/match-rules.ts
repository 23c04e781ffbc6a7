import { asText, type Json } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import { compareMath } from '../effects/kinds/math.js';
import { toLatex } from '../replies/algebra/latex.js';
import type { Likeness } from '../replies/algebra/rules.js';
import { type AnswerSource, type KindName, type Reading, readAnswer } from '../replies/answers/answer.js';
import { isTolerated, measureStep, missesByRounding } from '../replies/answers/closeness.js';
import { type Gold, listSpellings, readGold } from '../replies/answers/gold.js';
import { readJsonAnswer, spellJson } from '../replies/answers/json.js';
import { differsByGrouping, normalised, tokenF1 } from '../replies/answers/text.js';
import type { MatchOptions } from './match-options.js';

/** How one kind of answer is read and compared. */
export interface Rule {
  /** What a gold has to be, and the cure for one that is not. */
  expected: string;
  /** The texts that a gold accepts. A list is the answer itself for some kinds, and for the others it has several. */
  listSpellings(gold: Json): string[];
  readGold(text: string): Gold | undefined;
  read(source: AnswerSource): Reading;
  /** A number is a part of the score. */
  compare(answer: string, gold: Gold, effects: () => Effects): Promise<Likeness | number>;
  /** The gold as words to look for in a sentence, if it is made of words. */
  findWords?(gold: Gold): string | undefined;
  /** The same for two spellings of one answer, as far as that can be told without the gold. */
  identify?(answer: string): string;
  /** A whole sentence is read as its answer. */
  takesSentence?: boolean;
}

function makeRule(kind: KindName, expected: string): Rule {
  return {
    expected,
    listSpellings: (gold) => listSpellings(gold, false),
    readGold: (text) => readGold(kind, text),
    read: (source) => readAnswer(kind, source),
    compare: async (answer, { text }) => answer === text,
  };
}

const TEXT: Rule = {
  ...makeRule('text', 'text, so <scorer> cannot score it. Fill it in'),
  compare: async (answer, { text }) =>
    normalised(answer) === normalised(text) || (differsByGrouping(answer, text) && 'spelling'),
  findWords: ({ text }) => text,
  identify: normalised,
  takesSentence: true,
};

export const RULES = {
  number(options: MatchOptions): Rule {
    const tolerance = options.parseTolerance();
    return {
      ...makeRule(
        'number',
        'a number, so <scorer> cannot score it. Write it in digits, with a point before any decimals',
      ),
      async compare(answer, { text, written }) {
        if (answer === text) return true;
        const ours = { value: Number(answer), step: measureStep(answer) };
        // A scale word, as in "1.5 million", moves the last digit with the value.
        const scale = Number(text) / Number(/[\d.,]*\d(?:e[-+]?\d+)?/i.exec(written)?.[0].replaceAll(',', ''));
        const step = measureStep(written);
        const theirs = {
          value: Number(text),
          step: step && /\d ?\p{L}{3}/u.test(written) && scale ? step * Math.abs(scale) : step,
        };
        // Whole numbers that differ only beyond a double's digits.
        if (ours.value === theirs.value && !tolerance?.relative) return false;
        return tolerance ? isTolerated(ours, theirs, tolerance) : missesByRounding(ours, theirs) && 'rounding';
      },
    };
  },

  choice: (): Rule =>
    makeRule(
      'choice',
      'a label from A to Z, so <scorer> cannot score it. If several choices are right, use (match choices). Otherwise write the letter of the right one',
    ),

  choices: (): Rule => ({
    ...makeRule(
      'choices',
      'one label or several, so <scorer> cannot score it. Write their letters, like "AC" or "A, C"',
    ),
    listSpellings: (gold) => [Array.isArray(gold) ? gold.map(asText).join(', ') : asText(gold)],
  }),

  'yes-no': (): Rule => makeRule('yes-no', 'yes, no, true or false, so <scorer> cannot score it. Write one of those'),

  math(options: MatchOptions): Rule {
    const rules = options.parseMathRules();
    return {
      ...makeRule('math', 'one expression, so <scorer> cannot score it. Write the answer alone or in \\boxed{…}'),
      compare: (answer, { text }, effects) => compareMath(effects, answer, text, rules),
      identify: (answer) => toLatex(answer).replace(/\s/g, ''),
      findWords: ({ text }) => /^[a-z ]{3,}$/i.exec(toLatex(text))?.[0],
    };
  },

  text: (): Rule => TEXT,

  f1: (): Rule => ({
    ...TEXT,
    // A whole list counts only if it is matched whole, or words from different members would add up.
    compare: async (answer, gold, effects) =>
      /^\[.*\]$/s.test(gold.text) ? TEXT.compare(answer, gold, effects) : tokenF1(answer, gold.text),
    findWords: undefined,
  }),

  json: (): Rule => ({
    expected: 'JSON, so <scorer> cannot score it. Write it as JSON, with a text in double quotes',
    listSpellings: (gold) => [asText(gold)],
    readGold(written) {
      const text = spellJson(written);
      return text === undefined ? undefined : { text, written };
    },
    read: readJsonAnswer,
    compare: async (answer, { text }) => answer === text,
  }),
};
