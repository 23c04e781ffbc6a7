import type { Arguments } from './arguments.js';
import { detectLanguages, LANGUAGE_CODES } from './language.js';
import {
  countBullets,
  countHighlights,
  countPlaceholders,
  countSections,
  hasPostscript,
  hasTitle,
  isJson,
  splitParts,
} from './layout.js';
import { countCapitalWords, countOccurrences, countSentences, foldText, hasWholeWord, listWords } from './text.js';

/** Says how a trimmed reply breaks an instruction, or gives null if it follows it. */
export type Check = (reply: string) => string | null;

type Bound = { relation: 'at least' | 'less than' | 'exactly'; limit: number };

const FIXED_ANSWERS = ['My answer is yes.', 'My answer is no.', 'My answer is maybe.'];

const quote = (texts: string[]): string => texts.map((text) => JSON.stringify(text)).join(', ');

function readBound(args: Arguments, relation: string, limit: string): Bound {
  return { relation: args.readChoice(relation, ['at least', 'less than']), limit: args.readCount(limit) };
}

function compareCount(things: string, count: number, { relation, limit }: Bound): string | null {
  const holds = { 'at least': count >= limit, 'less than': count < limit, exactly: count === limit }[relation];
  return holds ? null : `the count of ${things} is ${count}, not ${relation} ${limit}`;
}

function requireCount(things: string, count: (reply: string) => number, bound: Bound): Check {
  return (reply) => compareCount(things, count(reply), bound);
}

function requireOccurrences(sought: string, bound: Bound): Check {
  return requireCount(quote([sought]), (reply) => countOccurrences(reply, sought), bound);
}

function requireLanguage(code: string): Check {
  return (reply) => (detectLanguages(reply).includes(code) ? null : `it is not in the language "${code}"`);
}

function requireEnglishWithout(letters: RegExp, fault: string): Check {
  const checkEnglish = requireLanguage('en');
  return (reply) => (letters.test(reply) ? fault : checkEnglish(reply));
}

/** For each kind of instruction, what makes its check from its arguments. */
export const KINDS = new Map<string, (args: Arguments) => Check>(
  Object.entries<(args: Arguments) => Check>({
    'change_case:capital_word_frequency': (args) =>
      requireCount('words in capitals', countCapitalWords, readBound(args, 'capital_relation', 'capital_frequency')),

    'change_case:english_capital': () => requireEnglishWithout(/\p{Ll}/u, 'it has a lowercase letter'),

    'change_case:english_lowercase': () => requireEnglishWithout(/\p{Lu}/u, 'it has a capital letter'),

    'combination:repeat_prompt': (args) => {
      const request = foldText(args.readText('prompt_to_repeat'));
      return (reply) => (foldText(reply).startsWith(request) ? null : 'it does not start with the request');
    },

    'combination:two_responses': () => (reply) => {
      const responses = splitParts(reply, '******');
      if (responses.length === 2 && responses[0] === responses[1]) return 'the two responses are the same';
      return compareCount('responses', responses.length, { relation: 'exactly', limit: 2 });
    },

    'detectable_content:number_placeholders': (args) =>
      requireCount('placeholders', countPlaceholders, {
        relation: 'at least',
        limit: args.readCount('num_placeholders'),
      }),

    'detectable_content:postscript': (args) => {
      const marker = args.readText('postscript_marker');
      return (reply) => (hasPostscript(reply, marker) ? null : `it has no ${quote([marker])}`);
    },

    'detectable_format:constrained_response': () => (reply) =>
      FIXED_ANSWERS.some((answer) => reply.includes(answer)) ? null : `it has none of ${quote(FIXED_ANSWERS)}`,

    'detectable_format:json_format': () => (reply) => (isJson(reply) ? null : 'it is not JSON'),

    'detectable_format:multiple_sections': (args) => {
      const label = args.readText('section_spliter');
      const limit = args.readCount('num_sections');
      return requireCount('sections', (reply) => countSections(reply, label), { relation: 'at least', limit });
    },

    'detectable_format:number_bullet_lists': (args) =>
      requireCount('bullets', countBullets, { relation: 'exactly', limit: args.readCount('num_bullets') }),

    'detectable_format:number_highlighted_sections': (args) =>
      requireCount('highlights', countHighlights, { relation: 'at least', limit: args.readCount('num_highlights') }),

    'detectable_format:title': () => (reply) => (hasTitle(reply) ? null : 'it has no <<title>>'),

    'keywords:existence': (args) => {
      const keywords = args.readTexts('keywords');
      return (reply) => {
        const missing = keywords.filter((keyword) => countOccurrences(reply, keyword) === 0);
        return missing.length === 0 ? null : `it lacks ${quote(missing)}`;
      };
    },

    'keywords:forbidden_words': (args) => {
      const forbidden = args.readTexts('forbidden_words');
      return (reply) => {
        const used = forbidden.filter((word) => hasWholeWord(reply, word));
        return used.length === 0 ? null : `it has ${quote(used)}`;
      };
    },

    'keywords:frequency': (args) =>
      requireOccurrences(args.readText('keyword'), readBound(args, 'relation', 'frequency')),

    'keywords:letter_frequency': (args) =>
      requireOccurrences(args.readText('letter'), readBound(args, 'let_relation', 'let_frequency')),

    'language:response_language': (args) => requireLanguage(args.readChoice('language', LANGUAGE_CODES)),

    'length_constraints:nth_paragraph_first_word': (args) => {
      const limit = args.readCount('num_paragraphs');
      const place = args.readCount('nth_paragraph');
      const word = args.readText('first_word');
      const expected = listWords(foldText(word));
      return (reply) => {
        const paragraphs = splitParts(reply, /\n[ \t]*\n/);
        const words = listWords(foldText(paragraphs[place - 1] ?? ''));
        const starts = expected.every((part, at) => part === words[at]);
        return (
          compareCount('paragraphs', paragraphs.length, { relation: 'exactly', limit }) ??
          (starts ? null : `paragraph ${place} does not start with ${quote([word])}`)
        );
      };
    },

    'length_constraints:number_paragraphs': (args) => {
      const limit = args.readCount('num_paragraphs');
      return requireCount('paragraphs', (reply) => splitParts(reply, '***').length, { relation: 'exactly', limit });
    },

    'length_constraints:number_sentences': (args) =>
      requireCount('sentences', countSentences, readBound(args, 'relation', 'num_sentences')),

    'length_constraints:number_words': (args) =>
      requireCount('words', (reply) => listWords(reply).length, readBound(args, 'relation', 'num_words')),

    'punctuation:no_comma': () => (reply) => (/[,，、،]/.test(reply) ? 'it has a comma' : null),

    'startend:end_checker': (args) => {
      const phrase = args.readText('end_phrase');
      // Another instruction may ask for quotation marks around the whole reply.
      const endings = [foldText(phrase), `${foldText(phrase)}"`];
      return (reply) =>
        endings.some((ending) => foldText(reply).endsWith(ending)) ? null : `it does not end with ${quote([phrase])}`;
    },

    'startend:quotation': () => (reply) =>
      /^["“].*["”]$/s.test(reply) ? null : 'it is not wrapped in double quotation marks',
  }),
);
