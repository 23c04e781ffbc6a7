import { LiquidError, type Template as Parsed, type Variable } from 'liquidjs';
import { messageOf } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import type { Json, JsonObject } from '../../base/json.js';
import { Stop } from '../../base/stop.js';
import { clip, suggest } from '../../base/text.js';
import type { Said } from '../../models/message-files.js';
import type { CodeFinder } from '../../replies/code/find-code.js';
import { type Diagnostics, locate } from '../../syntax/diagnostics.js';
import type { Place } from '../../syntax/form.js';
import type { Text, Texts } from '../texts.js';
import { Attachments } from './attachments.js';
import { withChoiceLines } from './choice-lines.js';
import {
  ATTACHMENTS,
  CODE_FINDER,
  FORBIDDEN,
  findVariables,
  liquid,
  MAX_PROMPT_MEGABYTES,
  MAX_RENDER_SECONDS,
  unguardedOutputs,
} from './liquid.js';

export const CONTEXT_NAMES = [
  'input',
  'params',
  'from',
  'all',
  'replies',
  'details',
  'draft',
  'critique',
  'activation',
  'taints',
  'gold',
  'percept',
];

/** The variables that hold something of each author. */
export const BY_AUTHOR = ['from', 'all', 'replies', 'details'];

const MAX_TAGS = 5000;
/** How far after a variable its filter is looked for. */
const FILTER_REACH = 200;
const HAS_CHOICES = ['choices', 'shots'];

/** A use of `name` or of `name.member`. */
export interface Use {
  name: string;
  member: string | undefined;
  /** The whole of it, such as `input.item.stem`. */
  path: string;
  /** Whether it is only tested, as in `{% if … %}`. */
  isCondition: boolean;
  /** The first filter that it goes to. */
  filter: string | undefined;
  /** Whether it is printed as it is. */
  isPrinted: boolean;
  place: Place;
}

/** A Liquid template that has been checked. */
export class Template {
  /** It gives a command or an input its text, and is no prompt. */
  isText = false;
  private readonly authors: Use[];

  private constructor(
    private readonly owner: string,
    readonly text: string,
    private readonly parsed: Parsed[],
    private readonly placeAt: (offset: number) => Place,
    readonly uses: Use[],
    private readonly choiceLine?: Text,
  ) {
    this.authors = uses.filter(({ name, member }) => BY_AUTHOR.includes(name) && member !== undefined);
  }

  /** Reports what is wrong with the text, and then gives a template that is empty. */
  static compile(
    owner: string,
    text: string,
    placeAt: (offset: number) => Place,
    names: string[],
    diagnostics: Diagnostics,
    texts: Texts,
  ): Template {
    try {
      if (text.split(/\{[{%]/, MAX_TAGS + 2).length > MAX_TAGS + 1)
        throw new Error(`it has more than the limit of ${MAX_TAGS} tags`);
      const parsed = liquid.parse(text);
      const uses = findVariables(parsed).map((variable) => useOf(variable, text, placeAt));
      for (const { name, place } of uses) {
        if (!names.includes(name))
          diagnostics.error(place, `A template here has no variable "${name}".${suggest(name, names)}`);
      }
      const showsChoices = uses.some(
        ({ name, member = 'choices' }) => name === 'input' && HAS_CHOICES.includes(member),
      );
      const choiceLine = showsChoices ? texts.get('choiceLine') : undefined;
      return new Template(owner, text, parsed, placeAt, uses, choiceLine);
    } catch (error) {
      diagnostics.error(placeAt(offsetOf(error)), `This template cannot be read: ${syntaxProblem(error)}.`);
      return new Template(owner, text, [], placeAt, []);
    }
  }

  /** The uses without which it cannot be rendered. `asksQuestion` marks one that goes to the filter `question`. */
  get needs(): (Use & { asksQuestion: boolean })[] {
    return unguardedOutputs(this.parsed).flatMap((output) => {
      const asksQuestion = output.value.filters[0]?.name === 'question';
      return findVariables([output])
        .slice(0, 1)
        .map((variable) => ({ ...useOf(variable, this.text, this.placeAt), asksQuestion }));
    });
  }

  /** Whether it attaches the files of some variable other than `input`, like a loop's. */
  get attachesOthers(): boolean {
    return /\{\{-?\s*(?!input\b)\w[^|}]*\|\s*(image|question)\b/.test(this.text);
  }

  /** For a place that can take no files. */
  asText(diagnostics: Diagnostics): Template {
    this.isText = true;
    const use = this.uses.find(({ filter }) => filter === 'image');
    if (use)
      diagnostics.error(
        use.place,
        'Only a prompt can hold a file. Remove "| image" here. An inner plan or a program gets the files if it has no (input …).',
      );
    return this;
  }

  render(context: JsonObject, findCode?: CodeFinder): string {
    return this.renderWith(this.parsed, context, findCode && { [CODE_FINDER]: findCode });
  }

  /** Its text, with the files that its filters attach. */
  renderPrompt(context: JsonObject): Said {
    const attachments = new Attachments();
    // A file's place is how much has been written when its filter runs.
    const watcher = { render: (_: unknown, emitter: { buffer: string }) => attachments.watch(emitter) };
    const content = this.renderWith([watcher as unknown as Parsed, ...this.parsed], context, {
      [ATTACHMENTS]: attachments,
    });
    return attachments.parts.length > 0 ? { content, parts: attachments.parts } : { content };
  }

  private renderWith(parsed: Parsed[], context: JsonObject, globals: object | undefined): string {
    try {
      const shown = this.choiceLine
        ? { ...context, input: withChoiceLines(context.input ?? null, this.choiceLine) }
        : context;
      const text: string = liquid.renderSync(parsed, this.withAbsentAuthors(shown), globals && { globals });
      if (text.length > MAX_PROMPT_MEGABYTES * MEGABYTE) throw new Error('memory alloc limit exceeded');
      return text;
    } catch (error) {
      const { file, line } = locate(this.placeAt(offsetOf(error)));
      throw new Stop(
        'template_error',
        `${this.owner}: the template at ${file}:${line} ${renderProblem(error, context)}`,
        error,
      );
    }
  }

  /** An author from whom nothing has come yet is null, or an empty list, but is not listed. */
  private withAbsentAuthors(context: JsonObject): JsonObject {
    let filled = context;
    for (const { name, member = '' } of this.authors) {
      const box = filled[name] as JsonObject;
      if (Object.hasOwn(box, member) || isLiquidMember(member)) continue;
      const copy: JsonObject = Object.create(null, Object.getOwnPropertyDescriptors(box));
      filled = { ...filled, [name]: Object.defineProperty(copy, member, { value: name === 'all' ? [] : null }) };
    }
    return filled;
  }
}

export function isLiquidMember(name: string): boolean {
  return name === 'size';
}

function useOf(variable: Variable, text: string, placeAt: (offset: number) => Place): Use {
  const {
    segments: [name, member],
    location,
  } = variable;
  const tag = text.slice(text.lastIndexOf('{', location.col), location.col);
  const filter = /^[^|}%]*\|\s*(\w+)/.exec(text.slice(location.col, location.col + FILTER_REACH))?.[1];
  return {
    filter,
    isPrinted: /^\{-?\s*$/.test(tag) && filter === undefined,
    name: String(name),
    member: typeof member === 'string' ? member : undefined,
    path: String(variable),
    isCondition: /^\{%-?\s*(?:if|elsif|unless|case|when)\b/.test(tag),
    get place(): Place {
      return placeAt(location.col);
    },
  };
}

function offsetOf(error: unknown): number {
  return error instanceof LiquidError ? error.token.begin : 0;
}

function plainMessage(error: unknown): string {
  return clip(messageOf(error).replace(/, line:\d+, col:\d+/g, ''), 200);
}

function syntaxProblem(error: unknown): string {
  if (error instanceof RangeError || /call stack/.test(messageOf(error))) return 'its tags nest too deeply. Flatten it';
  const message = plainMessage(error);
  const [, tag, filter] = /^tag "(.*)" not found|^undefined filter: (.*)/.exec(message) ?? [];
  const name = tag ?? filter;
  if (name === undefined) return `${message}. To keep braces as text, put them between {% raw %} and {% endraw %}`;
  if (FORBIDDEN.test(name))
    return `"${name}" is not allowed, since a template has no files, clock or chance. Use a hook`;
  return `there is no ${tag ? 'tag' : 'filter'} "${name}".${suggest(name, Object.keys(tag ? liquid.tags : liquid.filters))}`.replace(
    /[.?]$/,
    '',
  );
}

function renderProblem(error: unknown, context: JsonObject): string {
  const message = plainMessage(error);
  if (/render limit/.test(message))
    return `took longer than the limit of ${MAX_RENDER_SECONDS} s. Simplify it, or use a hook.`;
  if (/alloc limit|string length/.test(message))
    return `grew past the limit of ${MAX_PROMPT_MEGABYTES} MB. Put less into it.`;
  const path = /^undefined variable: (.*)/.exec(message)?.[1]?.split('.');
  if (!path) return `failed: ${message}.`;
  const parent = path
    .slice(0, -1)
    .reduce((value: Json | undefined, key) => (value as JsonObject | undefined)?.[key], context);
  const cure =
    typeof parent === 'string'
      ? ` ${path.slice(0, -1).join('.')} is plain text. An input with fields comes from a .json file, or as an object.`
      : suggest(path.at(-1) ?? '', Object.keys(parent ?? {}));
  return `uses ${path.join('.')}, which does not exist.${cure || ' Test for it with {% if %}.'}`;
}
