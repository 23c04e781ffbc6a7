import { before } from './prose.js';

/** What a reply marks as its answer. Markdown has `####` too, so words after that may be only a heading. */
export type AnswerPlace = { at: number; text: string; mayBeHeading?: boolean };

/** A reply that marks more than this has the earlier ones ignored, which keeps reading linear. */
const MAX_PLACES = 10;

const MARKER =
  /(?<![\p{L}\p{N}])(?:final answer(?![\p{L}\p{N}])(?:[*_ ]{0,4}is\b)?|answer[*_"]{0,3} ?(?:[:：]|is\b))|####|<answer>/giu;
/** These words make "answer" a part of the explanation. */
const IN_PASSING = /\b(?:wrong|incorrect|this|that|other|previous|common) $/i;
/** A model may repeat the prompt's "Answer: ...". */
const ECHO = /^(?:\.\.\.|…)['"’”]/;
const HEADING = /\b(?:step|part|case|explanation|solution|reasoning|check|verification|conclusion|summary|notes?)\b/i;
const BOX = /\\(?:boxed|fbox)\s?\{/g;

/** Each `\boxed{…}`, and what follows each marker, the last first. */
export function placesIn(reply: string): AnswerPlace[] {
  const boxes = boxesIn(reply);
  const isInBox = (at: number): boolean => boxes.some((box) => at > box.at && at < box.at + box.text.length);
  const markers = [...reply.matchAll(MARKER)].slice(-MAX_PLACES).flatMap(({ 0: marker, index }) => {
    const rest = reply.slice(index + marker.length);
    const text = firstLine(rest).replace(/\s?<\/answer>.*/is, '');
    const mayBeHeading = marker === '####' && /\p{L}{2}/u.test(text) && rest.trim().includes('\n');
    const opensWorking = (mayBeHeading && HEADING.test(text)) || (/^1[.)] \D/.test(text) && /^2[.)] /m.test(rest));
    const isMention = isInBox(index) || ECHO.test(text) || IN_PASSING.test(before(reply, index));
    return opensWorking || isMention ? [] : { at: index, text, mayBeHeading };
  });
  return [...boxes, ...markers].sort((left, right) => right.at - left.at);
}

/** Boxes with only "or", "and" or a comma between them are one answer. */
function boxesIn(reply: string): AnswerPlace[] {
  const boxes: AnswerPlace[] = [];
  let end = 0;
  for (const { 0: opening, index } of [...reply.matchAll(BOX)].slice(-MAX_PLACES)) {
    const text = braced(reply, index + opening.length);
    if (!text?.trim()) continue;
    const last = boxes.at(-1);
    const gap = reply.slice(end, index).replace(/\\(?:text|q?quad|[()])|[\s${}]/g, '');
    if (last && /^(?:,|,?and|,?or)$/.test(gap)) last.text += gap.endsWith('or') ? ` or ${text}` : `, ${text}`;
    else boxes.push({ at: index, text });
    end = index + opening.length + text.length;
  }
  return boxes;
}

function braced(text: string, start: number): string | undefined {
  let depth = 1;
  for (let at = start; at < text.length; at += text[at] === '\\' ? 2 : 1) {
    if (text[at] === '{') depth += 1;
    if (text[at] === '}' && --depth === 0) return text.slice(start, at);
  }
  return undefined;
}

/** The first line that says something. One that ends in a colon goes on in the next. */
function firstLine(rest: string): string {
  const [own = '', ...below] = rest.split('\n', 12);
  const lines = [own.replace(/^[\s*_]{0,8}[:：]/, ''), ...below.map((line) => line.replace(/^\s*[-*>•] /, ''))];
  const [first = '', second = ''] = lines.filter((line) => !/^(?:[\s*_:$]|\\[[\]]|`{3}\w*)*$/.test(line.slice(0, 200)));
  return (/:[*_\s]{0,4}$/.test(first) ? `${first.trim()} ${second}` : first).trim();
}
