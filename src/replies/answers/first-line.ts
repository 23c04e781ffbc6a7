// How much of what follows a marker is its answer.

export const BLANK_LINE = /^(?:[\s*_:$]|\\[[\]]|`{3}[a-z]*|[-─=]{3})*[-─=]{0,2}\s?$/;
const DISPLAYED = /[\s*_:：]{0,20}(?:\\\[(.*?)\\\]|\$\$(.*?)\$\$)/gsy;
const BULLET = /^\s*[-*>•] /;
const LABEL = /^[\s*(]{0,4}([A-J])(?:[.):*]|\s*$)/;
const REJECTS = /\b(?:wrong|incorrect|not|false|because)\b|❌/i;
const MAX_ITEM_CHARACTERS = 80;

/** The first line that says something. One that ends in a colon or in "is" goes on in the next, and a list is one line. */
export function readFirstLine(rest: string): string {
  const formula = readDisplayed(rest);
  if (formula) return formula;
  const [own = '', ...below] = rest.split('\n', 12);
  const all = [own.replace(/^[\s*_]{0,8}[:：]|^ ?\.\.\. (?=\S)/, ''), ...below];
  const isFilled = (line: string): boolean => !BLANK_LINE.test(line.slice(0, 200));
  const start = Math.max(0, all.findIndex(isFilled));
  const lines = all.map((line, at) => (at === 0 ? line : line.replace(BULLET, '')));

  const labels = listLabels(lines.slice(start));
  if (labels.length > 1) return labels.join(', ');
  const items = takeWhile(all.slice(start), (line) => BULLET.test(line) && line.length < MAX_ITEM_CHARACTERS);
  if (items.length > 1)
    return lines
      .slice(start, start + items.length)
      .join(', ')
      .trim();
  const [first = '', second = ''] = lines.filter(isFilled);
  return (/(?::| is| are)[*_\s]{0,4}$/.test(first) ? `${first.trim()} ${second}` : first).trim();
}

/** Several formulas that each give a value to the same name are solutions. Any others are steps, of which the last counts. */
function readDisplayed(rest: string): string | undefined {
  const formulas = [...rest.matchAll(DISPLAYED)].map(([, bracketed, dollared = '']) =>
    (bracketed ?? dollared).replace(/\s+/g, ' ').trim(),
  );
  const areSolutions = formulas.every((formula) => /^\p{L}(?:_\d)? ?= ?-?[^-=+]*$/u.test(formula));
  return areSolutions ? [...new Set(formulas)].join(', ') : formulas.at(-1);
}

/** Those of lines that each start with a later label, up to one that rejects its option. */
function listLabels(lines: string[]): string[] {
  const labels = lines.map((line, at) => (at > 0 && REJECTS.test(line) ? '' : (LABEL.exec(line)?.[1] ?? '')));
  return takeWhile(labels, (label, at) => label > (labels[at - 1] ?? ''));
}

function takeWhile(items: string[], holds: (item: string, at: number) => boolean): string[] {
  const end = items.findIndex((item, at) => !holds(item, at));
  return end < 0 ? items : items.slice(0, end);
}
