import { isObject, type Json, type JsonObject } from '../base/json.js';
import { escapeCharacter } from '../base/text.js';

const BASIC_KEYWORDS = [
  'type',
  'enum',
  'minimum',
  'maximum',
  'items',
  'properties',
  'required',
  'additionalProperties',
];
const TYPES: Json[] = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
/** Ajv refuses to compile an empty list of types or choices, which no value would fit. */
const NOTHING_FITS = { not: {} };
/** Ajv nests its code one level for each rule of an `allOf`, so a long one overflows the stack. */
const MAX_RULES_IN_A_ROW = 32;

/** Whether `orderBasicRules` keeps all that this schema asks for. */
export function hasOnlyBasicRules(schema: Json): boolean {
  if (!isObject(schema) || !Object.keys(schema).every((keyword) => BASIC_KEYWORDS.includes(keyword))) return false;
  const { items = {}, properties = {}, required = [], additionalProperties = false } = schema;
  if (!isObject(properties) || !Array.isArray(required) || additionalProperties !== false) return false;
  const parts = [...('items' in schema ? [items] : []), ...Object.values(properties)];
  return required.every((name) => Object.hasOwn(properties, String(name))) && parts.every(hasOnlyBasicRules);
}

/** Whether a schema has only fields of text, as a verdict's does, and a value fits it. */
export function fitsTextFields(value: Json, schema: JsonObject): boolean {
  const { type, properties, required = [] } = schema;
  if (type !== 'object' || 'enum' in schema || !isObject(properties) || !isObject(value)) return false;
  if (!hasOnlyBasicRules(schema)) return false;
  return Object.entries(properties as Record<string, JsonObject>).every(([name, field]) => {
    if (!Object.hasOwn(value, name)) return !(required as Json[]).includes(name);
    const text = value[name];
    return (
      field.type === 'string' && typeof text === 'string' && (!Array.isArray(field.enum) || field.enum.includes(text))
    );
  });
}

/**
 * The choices, types, ranges and required fields of any schema, as one that Ajv compiles and checks in a fixed order.
 * The first problem goes into a repair prompt, so another order would miss every cache that holds one.
 */
export function orderBasicRules(schema: JsonObject): JsonObject {
  const { enum: choices, type, items } = schema;
  const rules: JsonObject[] = [];
  if (Array.isArray(choices)) rules.push(buildListRule('enum', choices, choices));
  if (type !== undefined) rules.push(buildListRule('type', findKnownTypes(type), type));
  const bounds = isObject(items) ? ['minimum', 'maximum', 'minItems', 'maxItems'] : ['minimum', 'maximum'];
  for (const bound of bounds) if (typeof schema[bound] === 'number') rules.push({ [bound]: schema[bound] });
  if (isObject(items)) rules.push({ items: orderBasicRules(items) });
  return joinRules([...rules, ...orderFieldRules(schema)]);
}

function orderFieldRules({ properties, required }: JsonObject): JsonObject[] {
  const rules: JsonObject[] = [];
  for (const [name, field] of Object.entries(isObject(properties) ? properties : {})) {
    if (Array.isArray(required) && required.includes(name)) rules.push({ required: [name] });
    if (isObject(field)) rules.push(buildFieldRule(name, orderBasicRules(field)));
  }
  return rules;
}

/** In `properties`, Ajv passes over `__proto__` and throws on a lone surrogate, so a pattern finds such a name. */
function buildFieldRule(name: string, rule: JsonObject): JsonObject {
  if (name !== '__proto__' && name.isWellFormed()) return { properties: { [name]: rule } };
  const escaped = name.replace(/./gs, escapeCharacter);
  return { patternProperties: { [`^${escaped}$`]: rule } };
}

/** `reportAs` holds the keyword and its value as the user wrote them, for the problem's words. */
function buildListRule(keyword: 'enum' | 'type', allowed: Json[], written: Json): JsonObject {
  return { ...(allowed.length > 0 ? { [keyword]: allowed } : NOTHING_FITS), reportAs: [keyword, written] };
}

function findKnownTypes(type: Json): Json[] {
  return Array.isArray(type) ? type.flatMap(findKnownTypes) : TYPES.filter((known) => known === type);
}

function joinRules(rules: JsonObject[]): JsonObject {
  if (rules.length <= 1) return rules[0] ?? {};
  if (rules.length <= MAX_RULES_IN_A_ROW) return { allOf: rules };
  const half = Math.ceil(rules.length / 2);
  return { allOf: [joinRules(rules.slice(0, half)), joinRules(rules.slice(half))] };
}
