import { messageOf } from '../base/errors.js';
import { Pattern } from '../base/pattern.js';
import { clip, suggest } from '../base/text.js';
import type { Diagnostics } from './diagnostics.js';
import { booleanIn, type Form, keyword, numberIn } from './form.js';
import { latexInPattern } from './latex-escapes.js';

/** One `(name value…)`. A reader reports a value of the wrong kind, and then returns undefined. */
export class Field {
  constructor(
    readonly name: string,
    readonly form: Form,
    readonly values: Form[],
    readonly diagnostics: Diagnostics,
  ) {}

  error(message: string): undefined {
    return this.diagnostics.error(this.form, message);
  }

  /** The value at a position, as a field of its own. */
  at(index: number): Field {
    return new Field(this.name, this.form, this.values.slice(index, index + 1), this.diagnostics);
  }

  /** The values from a position on, read as fields. */
  fields(owner: string, from = 0): Fields {
    return new Fields(owner, this.form, this.values.slice(from), this.diagnostics);
  }

  /** For a field that has `(option …)` among its values: the values, and that as fields. */
  split(option: string): [Field, Fields] {
    const isOption = ({ items: [head] }: Form): boolean => keyword(head?.text ?? '') === option;
    const values = this.values.filter((form) => !isOption(form));
    return [
      new Field(this.name, this.form, values, this.diagnostics),
      new Fields(`(${this.name} …)`, this.form, this.values.filter(isOption), this.diagnostics),
    ];
  }

  string(): Form | undefined {
    return this.one('text in double quotes', (form) => (form.kind === 'string' || form.loose ? form : undefined));
  }

  text(): string | undefined {
    return this.string()?.text;
  }

  pattern(flags = ''): Pattern | undefined {
    const form = this.string();
    const warning = form && latexInPattern(form.text);
    if (form && warning) this.diagnostics.warn(form, warning);
    try {
      return form && new Pattern(form.text, flags);
    } catch (error) {
      return this.diagnostics.error(form ?? this.form, messageOf(error));
    }
  }

  /** A name or a string. */
  word(): Form | undefined {
    return this.one('a name', (form) => (form.kind === 'list' ? undefined : form));
  }

  number(min = Number.NEGATIVE_INFINITY, max = Number.POSITIVE_INFINITY): number | undefined {
    return this.numeric('a number', Number.isFinite, min, max);
  }

  integer(min = 0, max = Number.POSITIVE_INFINITY): number | undefined {
    return this.numeric('a whole number', Number.isSafeInteger, min, max);
  }

  boolean(): boolean | undefined {
    return this.one('true or false', (form) => (form.kind === 'symbol' ? booleanIn(form.text) : undefined));
  }

  choice<Choice extends string>(choices: readonly Choice[], isExact = false): Choice | undefined {
    const form = this.word();
    if (!form) return undefined;
    const chosen =
      choices.find((choice) => choice === form.text) ??
      choices.find((choice) => !isExact && keyword(choice) === keyword(form.text));
    return (
      chosen ?? this.diagnostics.error(form, `(${this.name} …) cannot be "${form.text}".${suggest(form.text, choices)}`)
    );
  }

  /** One or more names, as `A B` or `(A B)`. */
  words(from = 0): Form[] {
    const forms = this.values.slice(from).flatMap((form) => (form.kind === 'list' ? form.items : [form]));
    if (forms.length === 0) this.error(`(${this.name} …) needs at least one name.`);
    const seen = new Set<string>();
    return forms.filter((form) => {
      if (form.kind === 'list')
        return this.diagnostics.error(form, `(${this.name} …) takes names, not lists of lists.`);
      if (seen.has(form.text)) return this.diagnostics.error(form, `"${form.text}" is repeated here. Name it once.`);
      return seen.add(form.text);
    });
  }

  private numeric(kind: string, accepts: (value: number) => boolean, min: number, max: number): number | undefined {
    const range = Number.isFinite(max) ? ` from ${min} to ${max}` : Number.isFinite(min) ? ` of at least ${min}` : '';
    return this.one(kind + range, (form) => {
      const value = form.kind === 'symbol' ? numberIn(form.text) : undefined;
      return value !== undefined && accepts(value) && value >= min && value <= max ? value : undefined;
    });
  }

  private one<Value>(expected: string, read: (form: Form) => Value | undefined): Value | undefined {
    const [form, extra] = this.values;
    if (!form) return this.error(`(${this.name} …) needs ${expected}.`);
    const value = read(form);
    if (value === undefined)
      return this.diagnostics.error(form, `(${this.name} …) needs ${expected}, not ${describe(form)}.`);
    if (extra)
      return this.diagnostics.error(
        extra,
        `(${this.name} …) takes one value. Is a ")" or a quote missing before this?`,
      );
    return value;
  }
}

/** A list of fields. It remembers which names were asked for, so that `finish` can name the leftovers. */
export class Fields {
  private readonly byKeyword = new Map<string, Form[]>();
  private readonly asked = new Map<string, string>();

  constructor(
    /** What holds these fields, to start a sentence with: "A worker". */
    public owner: string,
    readonly form: Form,
    forms: Form[],
    readonly diagnostics: Diagnostics,
  ) {
    for (const item of forms) {
      const head = item.items[0];
      if (head?.kind !== 'symbol')
        diagnostics.error(item, `Expected a field, like (name value), not ${describe(item)}.`);
      else if (this.byKeyword.has(keyword(head.text))) this.byKeyword.get(keyword(head.text))?.push(item);
      else this.byKeyword.set(keyword(head.text), [item]);
    }
  }

  error(message: string): undefined {
    return this.diagnostics.error(this.form, message);
  }

  has(name: string): boolean {
    return this.byKeyword.has(keyword(name));
  }

  /** A field that may stand any number of times. */
  each(name: string): Field[] {
    this.asked.set(keyword(name), name);
    const forms = this.byKeyword.get(keyword(name)) ?? [];
    return forms.map((form) => new Field(name, form, form.items.slice(1), this.diagnostics));
  }

  get(name: string): Field | undefined {
    const [first, ...repeats] = this.each(name);
    for (const repeat of repeats) repeat.error(`(${name} …) is repeated. Keep one.`);
    return first;
  }

  require(name: string): Field | undefined {
    return this.get(name) ?? this.error(`${this.owner} needs (${name} …). Add it.`);
  }

  /** Reports each field that nobody asked for. */
  finish(): void {
    for (const [name, forms] of this.byKeyword) {
      if (this.asked.has(name)) continue;
      for (const form of forms) {
        const head = form.items[0] ?? form;
        this.diagnostics.error(head, `${this.owner} has no field "${head.text}".${suggest(name, this.asked.values())}`);
      }
    }
  }
}

function describe(form: Form): string {
  if (form.kind === 'list') return 'this list';
  return form.kind === 'string' ? `the string "${clip(form.text, 40)}"` : clip(form.text, 40);
}
