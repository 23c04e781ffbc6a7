import { type Document, isNode, LineCounter, parseDocument } from 'yaml';
import * as z from 'zod/mini';
import { messageOf, SimAgentError } from '../base/errors.js';
import { MEGABYTE, readText } from '../base/files.js';
import { isObject, type Json, type JsonObject, toJson } from '../base/json.js';
import { Pattern } from '../base/pattern.js';
import { clip, nearest, suggest } from '../base/text.js';
import { keyword, numberIn } from '../syntax/form.js';

const MAX_YAML_MEGABYTES = 8;
const MAX_EXPANDED_MEGABYTES = 64;
/** What the parser's own message would not name. */
const SLIPS: [RegExp, string][] = [
  [/^```/, 'this line is a Markdown fence'],
  [/^ *\t/, 'this line is indented with a tab, where YAML takes only spaces'],
  [/^ *\u00a0|:\u00a0/, 'this line has a no-break space, where YAML takes only a plain one'],
];

interface YamlFile {
  name: string;
  document: Document;
  lines: LineCounter;
  warnings: string[];
}

export function readYaml(name: string, warnings: string[]): YamlNode {
  return parseYaml(name, readText(name, MAX_YAML_MEGABYTES), warnings);
}

function parseYaml(name: string, text: string, warnings: string[]): YamlNode {
  const lines = new LineCounter();
  const refusal = (line: number, cause: string): SimAgentError =>
    new SimAgentError(`${name}:${line}: this is not valid YAML: ${clip(cause, 200)}. Mend it.`);
  if (text.includes('\0')) throw refusal(1, 'it has a zero byte, so it is not UTF-8 text');
  const document = parseDocument(text, { lineCounter: lines, merge: true, prettyErrors: false, logLevel: 'silent' });
  const [error] = document.errors;
  if (error) {
    const { line } = lines.linePos(error.pos[0]);
    const typed = text.split('\n', line).at(-1) ?? '';
    const slip = SLIPS.find(([pattern]) => pattern.test(typed))?.[1];
    throw refusal(line, error.code === 'MULTIPLE_DOCS' ? 'a file holds one document' : (slip ?? error.message));
  }
  try {
    const value: unknown = document.toJS({ maxAliasCount: 10_000 });
    let size = 0;
    JSON.stringify(value, (_, part: unknown) => {
      size += typeof part === 'string' ? part.length + 8 : 32;
      if (size > MAX_EXPANDED_MEGABYTES * MEGABYTE)
        throw new Error(`its aliases expand past the limit of ${MAX_EXPANDED_MEGABYTES} MB`);
      return part;
    });
    return new YamlNode({ name, document, lines, warnings }, [], toJson(value ?? null));
  } catch (cause) {
    throw refusal(lines.linePos(Math.max(0, text.search(/(^|[\s[,])\*\w/)) + 1).line, messageOf(cause));
  }
}

/** A value in a YAML file, which knows its line. Keys ignore letter case, and treat `-` and `_` alike. */
export class YamlNode {
  constructor(
    private readonly file: YamlFile,
    private readonly path: (string | number)[],
    readonly value: Json,
  ) {}

  get name(): string {
    return String(this.path.findLast((part) => typeof part === 'string') ?? 'the file');
  }

  fail(message: string): never {
    throw new SimAgentError(`${this.place()}: ${message}`);
  }

  warn(message: string): void {
    if (this.file.warnings.length < 100) this.file.warnings.push(`${this.place()}: warning: ${message}`);
  }

  /** Nothing, for a key that is absent or empty. */
  get(wanted: string): YamlNode | undefined {
    const map = this.map();
    const key = Object.hasOwn(map, wanted)
      ? wanted
      : Object.keys(map).find((each) => keyword(each.trim()) === keyword(wanted));
    return key === undefined || map[key] === null
      ? undefined
      : new YamlNode(this.file, [...this.path, key], map[key] ?? null);
  }

  require(wanted: string): YamlNode {
    const typed = nearest(
      wanted,
      Object.keys(this.map()).filter((key) => key !== wanted),
    );
    return (
      this.get(wanted) ??
      this.fail(`"${wanted}" is missing here. ${typed ? `Is "${typed}" a misspelling of it?` : 'Add it.'}`)
    );
  }

  /** Other keys are ignored, with a warning for one that looks like a misspelling. */
  expectKeys(known: string[]): this {
    for (const [key, node] of this.entries()) {
      const meant = known.some((each) => keyword(each) === keyword(key.trim())) ? undefined : meantBy(key, known);
      if (meant) node.warn(`"${key}" is ignored. Did you mean "${meant}"?`);
    }
    return this;
  }

  /** The value, if it fits the schema. Otherwise this fails with the schema's message, at the value's line. */
  private as<Value>(schema: z.ZodMiniType<Value>, value: unknown = this.value): Value {
    const { success, data, error } = schema.safeParse(value);
    return success ? data : this.fail(error.issues[0]?.message ?? '');
  }

  map(): JsonObject {
    const error =
      this.value === null
        ? 'this is empty. Write its keys.'
        : `${this.name} must be keys with values, like "name: value".`;
    return this.as(z.custom<JsonObject>(isObject, error));
  }

  entries(): [string, YamlNode][] {
    return Object.entries(this.map()).map(([key, value]) => [key, new YamlNode(this.file, [...this.path, key], value)]);
  }

  list(): YamlNode[] {
    const items = this.as(z.array(z.custom<Json>(), `${this.name} must be a list. Start each item with "- ".`));
    return items.map((value, at) => new YamlNode(this.file, [...this.path, at], value));
  }

  /** A list, or a lone value that stands for a list of one. */
  items(): YamlNode[] {
    return Array.isArray(this.value) ? this.list() : [this];
  }

  /** YAML takes `007` for a number, so a scalar is given as it was typed. */
  text(): string {
    if (typeof this.value === 'object')
      this.fail(`${this.name} must be text. Put it in quotes if it has a colon or a bracket.`);
    if (typeof this.value === 'string') return this.value;
    return (this.file.document.getIn(this.path, true) as { source?: string } | undefined)?.source ?? String(this.value);
  }

  number(min = 0, max = Number.POSITIVE_INFINITY): number {
    const value = typeof this.value === 'string' ? numberIn(this.value.trim()) : this.value;
    const range = Number.isFinite(max) ? `from ${min} to ${max}` : `of at least ${min}`;
    const error = `${this.name} must be a number ${range}, not ${clip(JSON.stringify(this.value), 40)}.`;
    return this.as(z.number(error).check(z.gte(min, error), z.lte(max, error)), value ?? null);
  }

  integer(min = 0, max = Number.POSITIVE_INFINITY): number {
    const value = this.number(min, max);
    return this.as(z.int(`${this.name} must be a whole number, not ${value}.`), value);
  }

  choice<Choice extends string>(choices: readonly Choice[], noun = this.name): Choice {
    const text = this.text();
    return (
      choices.find((choice) => keyword(choice) === keyword(text.trim())) ??
      this.fail(`there is no ${noun} "${clip(text, 60)}".${suggest(text, choices)}`)
    );
  }

  pattern(): string {
    const source = this.text();
    try {
      return new Pattern(source).source;
    } catch (error) {
      this.fail(messageOf(error));
    }
  }

  private place(): string {
    const { name, document, lines } = this.file;
    for (let length = this.path.length; length >= 0; length--) {
      const node = document.getIn(this.path.slice(0, length), true);
      if (isNode(node) && node.range) return `${name}:${lines.linePos(node.range[0]).line}`;
    }
    return `${name}:1`;
  }
}

/** The known key that this one is, or is a slip for. */
export function meantBy(key: string, known: string[]): string | undefined {
  return nearest(key, known, key.length > 5 ? 2 : 1);
}
