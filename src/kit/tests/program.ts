// Renders the program of a (tests …), and finds which of its lines are a model's and which are the tests.

import { asText, isObject, type JsonObject } from '../../base/json.js';
import { type CodeFinder, findCode } from '../../replies/code/find-code.js';
import type { Language } from '../../replies/code/lines.js';
import type { Template } from '../templates/template.js';

/** Both ends count, and the first line is 1. */
type Span = [first: number, last: number];

/** What a runner is told about the program. */
type Layout = {
  /** The lines of the code under test, or [0, 0] if they are unknown. */
  code: Span;
  tests: Span;
  /** Whether no model's code under test can be among the tests, so that an exit there is their own. */
  trustsTests: boolean;
  /** The function to give to a `check(candidate)` that nothing calls. */
  entryPoint: string | null;
};

export type Program = { text: string; layout: Layout };

const PLACEHOLDER = '\0code\0';
const USERS_OWN = ['input', 'gold', 'params'];

export function makeCodeFinder(language: Language): CodeFinder {
  return (reply, wanted = language) => findCode(reply, wanted);
}

export function renderProgram(template: Template, context: JsonObject, language: Language): Program {
  const text = render(template, context, makeCodeFinder(language));
  const around = findSurroundings(template, context, language, text);
  const entryPoint = findEntryPoint(context);
  const end = countLines(text);
  if (!around) {
    const trustsTests = template.uses.every(({ name }) => USERS_OWN.includes(name));
    return { text: unifyLineEnds(text), layout: { code: [0, 0], tests: [1, end], trustsTests, entryPoint } };
  }
  const [first, last] = [countLines(around.before), end - countLines(around.after) + 1];
  const tests: Span = around.after.trim() === '' ? [1, first - 1] : [last + 1, end];
  return { text: unifyLineEnds(text), layout: { code: [first, last], tests, trustsTests: true, entryPoint } };
}

/** MBPP and its like keep a row's tests as a list. One that fills a line is written as its lines. */
function render(template: Template, context: JsonObject, find: CodeFinder): string {
  const { input = null, gold = null } = context;
  const lists = [input, gold]
    .flatMap((part) => (isObject(part) ? Object.values(part) : [part]))
    .filter((value) => Array.isArray(value))
    .filter((items) => items.every((item) => typeof item === 'string'));
  const asLines = new Map(lists.map((items) => [asText(items), items.join('\n')]));
  return template
    .render(context, find)
    .split('\n')
    .map((line) => asLines.get(line) ?? line)
    .join('\n');
}

/** The text around what the first `| code` gives, if a line ends there. A second rendering has a placeholder for it. */
function findSurroundings(
  template: Template,
  context: JsonObject,
  language: Language,
  text: string,
): { before: string; after: string } | undefined {
  const find = makeCodeFinder(language);
  let uses = 0;
  const outline = render(template, context, (reply, wanted) => (uses++ === 0 ? PLACEHOLDER : find(reply, wanted)));
  const [before = '', after, ...more] = outline.split(PLACEHOLDER);
  if (after === undefined || more.length > 0 || !/^[ \t]*(?:[\r\n]|$)/.test(after)) return undefined;
  return text.startsWith(before) && text.endsWith(after) ? { before, after } : undefined;
}

/** HumanEval and the sets that follow it name the function in this column. */
function findEntryPoint({ input = null, gold = null }: JsonObject): string | null {
  const names = [input, gold].map((part) => (isObject(part) ? part.entry_point : undefined));
  return names.find((name): name is string => typeof name === 'string' && /^[A-Za-z_]\w*$/.test(name)) ?? null;
}

function unifyLineEnds(text: string): string {
  return text.replace(/\r\n?/g, '\n');
}

function countLines(text: string): number {
  return unifyLineEnds(text).split('\n').length;
}
