import type { JsonObject } from '../../base/json.js';
import { suggest } from '../../base/text.js';
import type { Diagnostics } from '../../syntax/diagnostics.js';
import { Field, type Fields } from '../../syntax/fields.js';
import { type Form, keyword } from '../../syntax/form.js';
import { formToJson } from '../../syntax/params.js';
import { objectSchema } from './json-schema.js';

const SIMPLE_TYPES = ['string', 'boolean', 'number', 'integer'];
// Schemas that each use the next twice would otherwise grow without bound.
const MAX_TYPES = 10_000;
const MAX_DEPTH = 32;

/** A plan's `(schema NAME (FIELD TYPE)…)` declarations, as JSON Schemas. */
export class Schemas {
  private readonly declared = new Map<string, Form[]>();
  private readonly diagnostics: Diagnostics;
  private typesLeft = MAX_TYPES;

  constructor(fields: Fields) {
    this.diagnostics = fields.diagnostics;
    for (const field of fields.each('schema')) {
      const [name, ...members] = field.values;
      if (name?.kind !== 'symbol' || members.length === 0)
        field.error('Declare a schema as (schema NAME (FIELD TYPE)…).');
      else if (this.declared.has(name.text))
        this.diagnostics.error(name, `The schema "${name.text}" is declared twice. Rename one.`);
      else this.declared.set(name.text, members);
    }
    for (const [name, members] of this.declared) this.object(members, [name]);
  }

  /** The type that a field like `(output Review)` names. */
  named(field: Field): JsonObject {
    const [form, extra] = field.values;
    if (!form || extra) return field.error(`(${field.name} …) takes the name of one schema.`) ?? {};
    this.typesLeft = MAX_TYPES;
    return this.type(form, []);
  }

  private object(members: Form[], within: string[]): JsonObject {
    const properties = new Map<string, JsonObject>();
    const required: string[] = [];
    for (const member of members) {
      const [name, type, extra] = member.items;
      if (!name || name.kind === 'list' || !type || extra)
        this.diagnostics.error(member, 'Write a field of a schema as (NAME TYPE).');
      else if (properties.has(name.text))
        this.diagnostics.error(name, `The field "${name.text}" is repeated. Keep one.`);
      else {
        const optional =
          keyword(type.items[0]?.text ?? '') === 'optional' && type.items.length === 2 ? type.items[1] : undefined;
        properties.set(name.text, this.type(optional ?? type, within));
        if (!optional) required.push(name.text);
      }
    }
    return objectSchema(Object.fromEntries(properties), required);
  }

  private type(form: Form, within: string[]): JsonObject {
    const problem = (message: string): JsonObject => this.diagnostics.error(form, message) ?? {};
    if (--this.typesLeft < 0 || within.length > MAX_DEPTH) {
      problem(`The schemas grow past the limit of ${MAX_TYPES} types, or of ${MAX_DEPTH} levels. Simplify them.`);
      throw this.diagnostics.toError();
    }
    const [head = form, ...rest] = form.items;
    const name = keyword(head.text);
    const members = form.kind === 'list' ? undefined : this.declared.get(form.text);
    if (members)
      return within.includes(form.text)
        ? problem(`The schema "${form.text}" contains itself. Unroll it.`)
        : this.object(members, [...within, form.text]);
    if (SIMPLE_TYPES.includes(name) && rest.length === 0) return { type: name };
    if (name === 'number' || name === 'integer') {
      const bounds = new Field(name, form, rest, this.diagnostics);
      const [minimum = 0, maximum = minimum] = rest.map((_, at) =>
        name === 'number' ? bounds.at(at).number() : bounds.at(at).integer(Number.NEGATIVE_INFINITY),
      );
      return rest.length === 2 && minimum <= maximum
        ? { type: name, minimum, maximum }
        : problem(`Write a range as (${name} LEAST MOST).`);
    }
    if (name === 'enum' && rest.length > 0) {
      const choices = rest.flatMap(formToJson);
      return choices.every((choice) => typeof choice === 'string')
        ? { type: 'string', enum: choices }
        : { enum: choices };
    }
    if (name === 'list' && rest[0] && rest.length === 1) return { type: 'array', items: this.type(rest[0], within) };
    if (form.kind !== 'list')
      return problem(
        `There is no schema or type "${form.text}".${suggest(form.text, [...this.declared.keys(), ...SIMPLE_TYPES])}`,
      );
    return problem(
      'A type is string, boolean, number, integer, (enum A B…), (list TYPE) or a schema. A field may be (optional TYPE).',
    );
  }
}
