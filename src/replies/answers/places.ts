import { ANSWER_FIELD, unescapeField } from './fields.js';
import { BLANK_LINE, readFirstLine } from './first-line.js';
import { MARKER_WORDS, spell } from './languages.js';
import { before, CALCULATION, CONCLUDES, splitSentences } from './prose.js';

/** What a reply marks as its answer. */
export type AnswerPlace = {
  at: number;
  text: string;
  /** Markdown has `####` too, so words after that may be only a heading. */
  mayBeHeading?: boolean;
  /** The reply is only thinking aloud there. */
  isTentative?: boolean;
};

/** A reply that marks more than this has the earlier ones ignored, which keeps reading linear. */
const MAX_PLACES = 10;
/** How far a marker reaches. */
const MAX_CHARACTERS = 4000;

const MARKER = new RegExp(
  [
    String.raw`(?<![\p{sc=Latin}\p{sc=Cyrillic}\p{N}])(?:final answer(?![\p{L}\p{N}])(?:[*_ ]{0,4}is\b)?|${MARKER_WORDS})`,
    String.raw`^[#*_ ]{0,8}${spell('answer')}[*_ ]{0,4}\r?$`,
    String.raw`####|<(?:final_)?answer>|<\|begin_of_box\|>`,
  ].join('|'),
  'gimu',
);
const CLOSING_TAG = /\s?<(?:\/(?:final_)?answer|eoa|\|\w+\|)>.*/is;
/** These words make "answer" a part of the explanation, or of a heading. */
const IN_PASSING =
  /(?:\b(?:wrong|incorrect|this|that|other|previous|a common|tempting|naive|long|(?:each|every|per|\d)(?: correct| right)?|questions? (?:and|&)|step[- ]by[- ]step) |für-Schritt-|错误的?|ごとの)$/i;
/** A model may repeat the prompt's "Answer: ...". */
const ECHO = /^(?:\.\.\.|…)['"’”]/;
const TENTATIVE = /\b(?:if|maybe|perhaps|whether|think|suppose|would|should|might|could)\b|\?/i;
const COUNTERFACTUAL = /\bif\b.*\b(?:were|had)\b.*would be$/i;
const HEADING = /\b(?:step|part|case|explanation|solution|reasoning|check|verification|conclusion|summary|notes?)\b/i;
const BOX = /\\(?:boxed|fbox)\s?\{/g;
const EXPLAINS = /\b(?:explanation|reasoning|steps?|check|verif\w+|because|here(?:'s| is) (?:how|why))\b/i;

/** A model that was shown examples may go on to ask itself the next question. */
const NEXT_QUESTION = /\n[#*_ ]{0,8}(?:Q|Question|Problem|Human|User|问题|問題|Frage|Pregunta|Задача)[*_]{0,2} ?[:：]/g;
/** Or it may go over the examples' questions again. */
const RECAP =
  /^\s{0,8}[^\n]{0,40}?(?:\b(?:all (?:of )?the|earlier|previous|above) (?:questions(?: and answers)?|answers)(?:,? we \w+)?|以上(?:问题的?)?答案)[:：]/i;

/** Each `\boxed{…}`, each field named `answer`, and what follows each marker, the last first. */
export function findPlaces(reply: string): AnswerPlace[] {
  const fields = findFields(reply);
  const boxes = findBoxes(reply);
  const isInBox = (at: number): boolean => boxes.some((box) => at > box.at && at < box.at + box.text.length);
  const marked = [...boxes, ...findMarkers(reply).filter(({ at }) => !isInBox(at))];
  // An object's later fields only explain its answer.
  const [start, end] = [fields[0]?.at ?? reply.length, reply.lastIndexOf('}')];
  const closing = /^["\s]$/.test(reply.charAt(end - 1)) || fields.length === 1 ? end : start;
  const outside = marked.filter(
    ({ at }) => at < start || (at > closing && fields.every((field) => at > field.at + 20)),
  );
  return [...fields, ...outside].sort((left, right) => right.at - left.at);
}

/** The reply without the questions that it asks itself after its own answer. */
export function dropNextQuestions(reply: string): string {
  const [first] = reply.matchAll(NEXT_QUESTION);
  if (!first) return reply;
  const own = reply.slice(0, first.index);
  const lastLine = own.trimEnd().slice(own.trimEnd().lastIndexOf('\n') + 1);
  // A reply that starts with a question of its own is breaking the task into several.
  const asksItself = `\n${own.slice(0, 40)}`.search(NEXT_QUESTION) >= 0;
  return !asksItself && findPlaces(lastLine).some(({ text }) => text !== '') ? own : reply;
}

/** The place after whose line the reply only sums up other questions. */
export function findPlaceBeforeRecap(reply: string, places: AnswerPlace[]): AnswerPlace | undefined {
  const first = places.at(-1);
  const lineEnd = reply.indexOf('\n', first?.at);
  if (!first || lineEnd < 0 || !RECAP.test(reply.slice(lineEnd, lineEnd + 200))) return undefined;
  return places.find(({ at }) => at < lineEnd);
}

function findFields(reply: string): AnswerPlace[] {
  return [...reply.matchAll(ANSWER_FIELD)]
    .slice(-MAX_PLACES)
    .map(({ 3: quoted, 4: plain = '', index }) => ({ at: index, text: unescapeField(quoted ?? plain).trim() }));
}

function findMarkers(reply: string): AnswerPlace[] {
  return [...reply.matchAll(MARKER)].slice(-MAX_PLACES).flatMap(({ 0: marker, index }) => {
    const start = index + marker.length;
    const rest = reply.slice(start, start + MAX_CHARACTERS).replace(CLOSING_TAG, '');
    const text = readFirstLine(rest);
    const mayBeHeading = marker === '####' && /\p{L}{2}/u.test(text) && rest.trim().includes('\n');
    const isHeading = mayBeHeading && HEADING.test(text);
    const isMention = ECHO.test(text) || IN_PASSING.test(before(reply, index));
    const lead = splitSentences(reply.slice(Math.max(0, index - 200), start)).at(-1);
    const isTentative = TENTATIVE.test(`${lead} ${splitSentences(text)[0]}`);
    if (isHeading || isMention || COUNTERFACTUAL.test(lead ?? '') || opensWorking(marker, text, rest)) return [];
    return { at: index, text, mayBeHeading, isTentative };
  });
}

/** "Answer:" may stand above a whole solution. Then a list follows, or a sentence and further sums. */
function opensWorking(marker: string, line: string, rest: string): boolean {
  if (/^1[.)] \D/.test(line) && /^2[.)] /m.test(rest)) return true;
  const [first = '', ...later] = splitSentences(rest.trim()).filter((sentence) => !BLANK_LINE.test(sentence));
  const isSentence = /^\W{0,4}\p{L}{2}.*\d/u.test(first) && !first.includes('**');
  if (!isSentence || /\b(?:is|be|are)$|final/i.test(marker) || EXPLAINS.test(later[0] ?? '')) return false;
  const goesOn = CALCULATION.test(first) && later.some((sentence) => CONCLUDES.test(sentence) && /\d/.test(sentence));
  return goesOn || later.some((sentence) => CALCULATION.test(sentence));
}

/** Boxes with only "or", "and" or a comma between them are one answer. */
function findBoxes(reply: string): AnswerPlace[] {
  const boxes: AnswerPlace[] = [];
  let end = 0;
  for (const { 0: opening, index } of [...reply.matchAll(BOX)].slice(-MAX_PLACES)) {
    const inner = readBraced(reply, index + opening.length);
    const text = inner?.replace(/\s+/g, ' ').trim();
    if (!inner || !text) continue;
    const last = boxes.at(-1);
    const gap = reply.slice(end, index).replace(/\\(?:text|q?quad|[()[\]])|[\s${}]/g, '');
    // In "x = 3 or x = -2" both are solutions, and neither is a guess.
    const isChoice = gap.endsWith('or') && !text.includes('=');
    if (last && /^(?:,|,?and|,?or)$/.test(gap)) last.text += isChoice ? ` or ${text}` : `, ${text}`;
    else boxes.push({ at: index, text });
    end = index + opening.length + inner.length;
  }
  return boxes;
}

function readBraced(text: string, start: number): string | undefined {
  let depth = 1;
  for (let at = start; at < text.length; at += text[at] === '\\' ? 2 : 1) {
    if (text[at] === '{') depth += 1;
    if (text[at] === '}' && --depth === 0) return text.slice(start, at);
  }
  return undefined;
}
