import { isObject, type Json, type JsonObject } from '../../base/json.js';
import type { Text, Texts } from './texts.js';

const PROBLEMS = [
  'notJson',
  'missing',
  'wrongType',
  'notAChoice',
  'tooSmall',
  'tooLarge',
  'tooLong',
  'tooShort',
] as const;

export type Problems = Record<(typeof PROBLEMS)[number], Text>;

/** A problem goes into a repair prompt, so its words are archived texts and not those of some library's release. */
export function problemTexts(texts: Texts): Problems {
  return Object.fromEntries(PROBLEMS.map((name) => [name, texts.get(name)])) as Problems;
}

export function objectSchema(properties: JsonObject, required = Object.keys(properties)): JsonObject {
  return { type: 'object', properties, required, additionalProperties: false };
}

/** The first way in which a value breaks a schema of the kind that a plan can declare. Extra keys pass. */
export function problemWith(value: Json, schema: JsonObject, problems: Problems, path = '$'): string | undefined {
  const { type, minimum, maximum, minItems, maxItems } = schema;
  if (Array.isArray(schema.enum) && !schema.enum.includes(value))
    return problems.notAChoice({ path, choices: JSON.stringify(schema.enum) });
  if (type !== undefined && !hasType(value, type)) return problems.wrongType({ path, type });
  if (typeof value === 'number') {
    if (typeof minimum === 'number' && value < minimum) return problems.tooSmall({ path, minimum });
    if (typeof maximum === 'number' && value > maximum) return problems.tooLarge({ path, maximum });
  }
  if (Array.isArray(value) && isObject(schema.items)) {
    if (typeof minItems === 'number' && value.length < minItems) return problems.tooShort({ path, minItems });
    if (typeof maxItems === 'number' && value.length > maxItems) return problems.tooLong({ path, maxItems });
    for (const [index, item] of value.entries()) {
      const problem = problemWith(item, schema.items, problems, `${path}[${index}]`);
      if (problem) return problem;
    }
  }
  return isObject(value) ? problemWithFields(value, schema, problems, path) : undefined;
}

function problemWithFields(
  value: JsonObject,
  { properties, required }: JsonObject,
  problems: Problems,
  path: string,
): string | undefined {
  if (!isObject(properties)) return undefined;
  for (const name in properties) {
    const schema = properties[name];
    const field = Object.hasOwn(value, name) ? value[name] : undefined;
    const isRequired = Array.isArray(required) && required.includes(name);
    if (field === undefined && isRequired) return problems.missing({ path: `${path}.${name}` });
    if (field === undefined || (field === null && !isRequired) || !isObject(schema)) continue;
    const problem = problemWith(field, schema, problems, `${path}.${name}`);
    if (problem) return problem;
  }
  return undefined;
}

function hasType(value: Json, type: Json): boolean {
  if (Array.isArray(type)) return type.some((each) => hasType(value, each));
  if (type === 'integer') return Number.isInteger(value);
  if (type === 'array') return Array.isArray(value);
  if (type === 'null') return value === null;
  return type === 'object' ? isObject(value) : typeof value === type;
}

export const STRING = { type: 'string' };
