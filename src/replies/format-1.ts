// How records of format 1 were read. A replay runs a plan's logic again, so nothing in this file may change.

import { isObject, type Json, type JsonObject, parseJson } from '../base/json.js';
import type { JsonRead, JsonWanted } from './json-wanted.js';
import type { Problems } from './problems.js';
import type { Reply } from './reply.js';

export function withoutThinkBlock(reply: Reply): Reply {
  const opening = /^\s*<think>/.exec(reply.text);
  if (!opening) return reply;
  const [thinking = '', ...rest] = reply.text.slice(opening[0].length).split('</think>');
  const text = rest.join('</think>').trimStart();
  return { ...reply, text, thinking: (reply.thinking ?? '') + thinking.trim() };
}

export function readJson(reply: Reply, { schema, soleField, problems }: JsonWanted): JsonRead {
  const text = reply.text.trim();
  let value: Json | undefined;
  try {
    value = parseJson(/^```(?:json)?\n(.*)```$/is.exec(text)?.[1] ?? text);
  } catch {}
  if (soleField !== undefined && !isObject(value)) {
    const wrapped = { [soleField]: value ?? text };
    if (!problemWith(wrapped, schema, problems)) value = wrapped;
  }
  return value === undefined ? { problem: problems.notJson() } : fit(value, schema, problems);
}

export function fit(value: Json, schema: JsonObject, problems: Problems): JsonRead {
  const problem = problemWith(value, schema, problems);
  return problem === undefined ? { value } : { problem };
}

/** The first way in which a value breaks a schema of the kind that a plan can declare. Extra keys pass. */
function problemWith(value: Json, schema: JsonObject, problems: Problems, path = '$'): string | undefined {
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

const NUMBER =
  /^([+-]?)\p{Sc}? ?([+-]?)((?:\d{1,3}(?:[, \u00a0\u202f]\d{3})+|\d+)(?:\.\d+)?|\.\d+)(e[+-]?\d+)? ?\p{Sc}?\.?$/iu;

/** Whole numbers too large for a double are kept exact. */
export function numberIn(text: string): number | bigint | undefined {
  const [, before, after, digits, exponent = ''] = (text.length < 400 && NUMBER.exec(text.replace('−', '-'))) || [];
  if (digits === undefined || (before && after)) return undefined;
  const plain = `${before}${after}${digits.replace(/[^\d.]/g, '')}${exponent}`;
  return /^[+-]?\d+$/.test(plain) && !Number.isSafeInteger(Number(plain)) ? BigInt(plain) : Number(plain);
}
