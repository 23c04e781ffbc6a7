import { COMMON_WORDS, OWN_LETTERS } from './common-words.js';
import { countMatches, foldText, listWords } from './text.js';

type Language = { code: string; commonWords: Set<string> };
type Script = { characters: RegExp; languages: Language[] };

const SCRIPTS: Script[] = Object.entries(COMMON_WORDS).map(([name, lists]) => ({
  characters: new RegExp(`\\p{Script=${name}}`, 'gu'),
  languages: Object.entries(lists).map(([code, list]) => ({ code, commonWords: new Set(listWords(foldText(list))) })),
}));

export const LANGUAGE_CODES: string[] = SCRIPTS.flatMap(({ languages }) => languages.map(({ code }) => code));

/**
 * The codes of the languages that a text is most likely in. There are several if its words do not decide, as in a
 * haiku, and none if it has no letters or is mostly in scripts that are not listed.
 */
export function detectLanguages(text: string): string[] {
  const script = findMainScript(text);
  if (!script) return [];
  const words = listWords(foldText(text));
  const counts = script.languages.map((language) => countClues(words, language));
  const most = Math.max(...counts);
  return script.languages.filter((_, at) => counts[at] === most).map(({ code }) => code);
}

function countClues(words: string[], { code, commonWords }: Language): number {
  return words.filter((word) => commonWords.has(word) || OWN_LETTERS[code]?.test(word)).length;
}

function findMainScript(text: string): Script | undefined {
  // Marks are kept because Indic scripts write most vowels with them.
  const letters = text.normalize('NFC').replace(/[^\p{L}\p{M}]/gu, '');
  const counts = SCRIPTS.map(({ characters }) => countMatches(letters, characters));
  const unlisted = countMatches(letters, /\P{Script=Inherited}/gu) - counts.reduce((sum, count) => sum + count);
  const most = Math.max(...counts);
  return most > unlisted ? SCRIPTS[counts.indexOf(most)] : undefined;
}
