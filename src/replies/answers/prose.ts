/** Takes off Markdown's emphasis and LaTeX's wrappers, and leaves the words and numbers. */
export function undressed(text: string): string {
  return text
    .replace(/\\(?:boxed|fbox|text(?:bf|it|rm)?|math(?:bf|rm|it)|mbox)\s?\{([^{}]{0,200})\}/g, ' $1 ')
    .replace(/\\(?:boxed|fbox)\s?\{([^{}]{0,200})\}/g, ' $1 ')
    .replace(/\\[()[\]]|\\(?:left|right)\b|<\/?(?:b|strong|em|i|u|code|answer)>/g, '')
    .replace(/\\([$%])/g, '$1')
    .replace(/(?<=\d)\*\*(?=\d)/g, '^')
    .replace(/(?<=[\d)] )\*(?= [\d(\p{Sc}])|(?<=[\d)])\*(?=[\d(])/gu, '×')
    .replace(/[*`]|(?<![\p{L}\p{N}])_{1,3}|_{1,3}(?![\p{L}\p{N}{])/gu, '')
    .replace(/[^\S\n\u00a0\u202f]+/g, ' ')
    .trim();
}

export function sentencesOf(text: string): string[] {
  return text.split(/\n|(?<=[.!?])(?<!\b(?:approx|e\.g|i\.e|vs|Mrs?|Ms|Dr|No|Rs)\.) (?=\S)/);
}

/** What may stand between two answers that are offered as alternatives. */
export const OR = /\bor(?: (?:maybe|perhaps|possibly|else|even|option|about))?[ ,]{0,2}$/i;

/** What stands before an answer that is being ruled out. */
export const NOT = /(?:\bnot|n't|\bnever|\brather than|\binstead of|\bneither|\bnor)(?: be| option)? ?$/i;

/** The few characters before a place, which is all that a test of them needs. */
export function before(text: string, at: number): string {
  return text.slice(Math.max(0, at - 30), at);
}
