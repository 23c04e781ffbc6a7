import { jsonOrText } from '../base/json.js';
import { jsonValuesIn } from './json-values.js';

type Span = { start: number; end: number };

const [OPEN, CLOSE] = ['<think>', '</think>'];
/** A tag between quotation marks, or between the words of one line. */
const MENTION = /(?<=["'`])<\/think>(?=["'`])|(?<=\S )<\/think>(?= \S|[.,;:!?](\s|$))/y;

/**
 * Thinking is a leading `<think>` block, or all before a `</think>` whose opening tag was in the model's template.
 * Once it has ended, a tag belongs to the answer. `hasEnded` says that the server has set the thinking apart already.
 */
export function splitThinking(
  whole: string,
  hasEnded: boolean,
): { thoughts: string[]; text: string; isUnclosed: boolean } {
  const thoughts: string[] = [];
  let text = whole;
  while (text.includes('think>')) {
    const isOpened = text.trimStart().startsWith(OPEN);
    const rest = isOpened ? text.trimStart().slice(OPEN.length) : text;
    const end = isOpened ? (findClose(rest) ?? rest.indexOf(CLOSE)) : findLoneClose(rest, hasEnded || text !== whole);
    if (end < 0 && isOpened) return { thoughts: [...thoughts, rest.trim()], text: '', isUnclosed: true };
    if (end < 0) break;
    thoughts.push(rest.slice(0, end).trim());
    text = trimBeforeAnswer(rest.slice(end + CLOSE.length));
  }
  return { thoughts, text, isUnclosed: false };
}

/** An answer that starts with an indented line of code keeps that indentation. */
function trimBeforeAnswer(text: string): string {
  const answer = text.trimStart();
  const space = text.slice(0, text.length - answer.length);
  const indent = space.slice(space.lastIndexOf('\n') + 1);
  return answer !== '' && indent !== space && /^(?: {4}|\t)/.test(indent) ? indent + answer : answer;
}

/** Where thinking that has no opening tag ends, or -1. */
function findLoneClose(text: string, hasEnded: boolean): number {
  if (text.trimStart().startsWith(CLOSE)) return text.indexOf(CLOSE);
  const end = hasEnded || jsonOrText(text) !== text ? undefined : findClose(text);
  return end === undefined || text.slice(0, end).includes(OPEN) ? -1 : end;
}

/** The first closing tag that is not only being talked about, as one is in JSON or in code. */
function findClose(text: string): number | undefined {
  let quoted: Span[] | undefined;
  for (const { index: at } of text.matchAll(/<\/think>/g)) {
    MENTION.lastIndex = at;
    if (MENTION.test(text)) continue;
    if (!quoted && !/[{[`]/.test(text.slice(0, at))) return at;
    quoted ??= findQuotedSpans(text);
    if (!quoted.some(({ start, end }) => start < at && at < end)) return at;
  }
  return undefined;
}

function findQuotedSpans(text: string): Span[] {
  const fences = [...text.matchAll(/^ *```.*?^ *``` *$/gms)];
  return [
    ...jsonValuesIn(text).found,
    ...fences.map(({ index, 0: all }) => ({ start: index, end: index + all.length })),
  ];
}
