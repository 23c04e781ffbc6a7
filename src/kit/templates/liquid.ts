import { type FilterImplOptions, Liquid, Output, type Template as Parsed, Token, type Variable } from 'liquidjs';
import { MEGABYTE } from '../../base/files.js';
import { asText, isObject } from '../../base/json.js';
import { type CodeFinder, findCode } from '../../replies/code/find-code.js';
import type { Attachments } from './attachments.js';
import { choiceLines, printedText } from './choice-lines.js';
import { findQuestion, NO_QUESTION } from './question.js';

export const MAX_RENDER_SECONDS = 5;
export const MAX_PROMPT_MEGABYTES = 64;

/** These would make a prompt depend on a file, the clock, the locale or chance. */
export const FORBIDDEN = /^(include|render|layout|block|sample|date(_\w+)?)$/;
/** These would turn an object into "[object Object]". */
const TEXT_FILTERS =
  'append prepend strip lstrip rstrip upcase downcase capitalize truncate truncatewords replace remove split escape strip_newlines';

type Filter = Extract<FilterImplOptions, (...values: never[]) => unknown>;

/** The key of a `CodeFinder` among the globals. No template can name a symbol. */
export const CODE_FINDER: unique symbol = Symbol('code finder');

/** The same for the `Attachments` of a prompt. Other templates have none. */
export const ATTACHMENTS: unique symbol = Symbol('attachments');

type Globals = { [CODE_FINDER]?: CodeFinder; [ATTACHMENTS]?: Attachments };

function createLiquid(): Liquid {
  const liquid = new Liquid({
    // The locale is fixed, because looking up the system's is slow.
    locale: 'en-US',
    strictVariables: true,
    strictFilters: true,
    lenientIf: true,
    ownPropertyOnly: true,
    outputEscape: printedText,
    renderLimit: MAX_RENDER_SECONDS * 1000,
    memoryLimit: MAX_PROMPT_MEGABYTES * MEGABYTE,
  });
  for (const table of [liquid.tags, liquid.filters]) {
    for (const name of Object.keys(table)) if (FORBIDDEN.test(name)) delete table[name];
  }
  const objectAsText = (value: unknown): unknown => (typeof value === 'object' ? printedText(value) : value);
  for (const name of TEXT_FILTERS.split(' ')) {
    const filter = liquid.filters[name] as Filter;
    liquid.registerFilter(name, function (value: unknown, ...rest: unknown[]) {
      return filter.call(this, objectAsText(value), ...rest.map(objectAsText));
    });
  }
  const join = liquid.filters.join as Filter;
  liquid.registerFilter('join', function (items: unknown, ...rest: unknown[]) {
    return join.call(this, Array.isArray(items) ? items.map(printedText) : asText(items), ...rest);
  });
  liquid.registerFilter('question', function (input: unknown) {
    const question = findQuestion(input);
    if (question === undefined) throw new Error(`${NO_QUESTION}. Rename one, or name yours: {{ input.NAME }}`);
    (this.context.globals as Globals)[ATTACHMENTS]?.addRow(input);
    const choices = isObject(input) && choiceLines(input.choices);
    return choices ? `${question}\n\n${choices}` : question;
  });
  liquid.registerFilter('image', function (value: unknown) {
    (this.context.globals as Globals)[ATTACHMENTS]?.addValue(value);
    return '';
  });
  liquid.registerFilter('code', function (reply: unknown, language?: unknown) {
    const find = (this.context.globals as Globals)[CODE_FINDER] ?? findCode;
    return find(printedText(reply), language === undefined ? undefined : printedText(language).toLowerCase());
  });
  return liquid;
}

export const liquid: Liquid = createLiquid();

/** The variables that a template takes from outside. Each one's `location.col` is its offset in the text. */
export function findVariables(parsed: Parsed[]): Variable[] {
  // Liquid counts the lines from the start for each variable, which takes time in the square of the text.
  // Without this patch, the benchmark of a template with 4,000 tags takes several times as long.
  const { getPosition } = Token.prototype;
  Token.prototype.getPosition = function () {
    return [0, this.begin];
  };
  try {
    return Object.values(liquid.analyzeSync(parsed, { partials: false }).globals).flat();
  } finally {
    Token.prototype.getPosition = getPosition;
  }
}

/** The outputs that stand under no tag and have no default, so that they are rendered whatever the context. */
export function unguardedOutputs(parsed: Parsed[]): Output[] {
  return parsed.filter((part) => part instanceof Output).filter(({ value }) => value.filters[0]?.name !== 'default');
}
