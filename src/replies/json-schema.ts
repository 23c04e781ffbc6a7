import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { messageOf } from '../base/errors.js';
import { isObject, type Json, type JsonObject } from '../base/json.js';
import { Pattern } from '../base/pattern.js';
import { Stop } from '../base/stop.js';
import { clip } from '../base/text.js';
import { fit as fitBasics } from './format-1.js';
import type { JsonRead } from './json-wanted.js';
import type { Problems } from './problems.js';

const OPTIONS: Options = {
  strict: false,
  logger: false,
  verbose: true,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  // A user's pattern runs under a limit of time here too.
  code: { regExp: Object.assign(timedPattern, { code: 'timedPattern' }) },
};

/** For a schema's keyword: the text that reports it, and that text's placeholder for the keyword's value. */
const WORDS: Record<string, [keyof Problems, string]> = {
  type: ['wrongType', 'type'],
  minimum: ['tooSmall', 'minimum'],
  maximum: ['tooLarge', 'maximum'],
  minItems: ['tooShort', 'minItems'],
  maxItems: ['tooLong', 'maxItems'],
};

/** The keywords that are checked without Ajv. Most schemas have no others, and then it is never loaded. */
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

const load = createRequire(import.meta.url);
const validators = new Map<string, ValidateFunction | Error>();

/** The value with each enum's own letter case, or else the first way in which it breaks the schema. */
export function fit(given: Json, schema: JsonObject, problems: Problems): JsonRead {
  const value = respelled(given, schema);
  // These checks go first, so that a request for a repair stays the one that caches hold.
  const basic = fitBasics(value, schema, problems);
  if (basic.problem !== undefined || isBasic(schema)) return basic;
  const validate = validatorFor(schema);
  if (validate instanceof Error) return basic;
  try {
    if (validate(withoutOptionalNulls(value, schema))) return { value };
  } catch (error) {
    if (error instanceof Stop) throw error;
    // A schema that refers to itself without end.
    return { problem: problems.breaksRule({ path: '$', rule: clip(JSON.stringify(schema), 300) }) };
  }
  return { problem: inWords(validate.errors?.at(-1) as ErrorObject, problems) };
}

/** Why only the types, ranges and required fields of this schema can be checked. */
export function whyUncheckable(schema: JsonObject): string | undefined {
  const validate = validatorFor(schema);
  return validate instanceof Error ? validate.message : undefined;
}

function isBasic(schema: Json): boolean {
  if (!isObject(schema) || !Object.keys(schema).every((keyword) => BASIC_KEYWORDS.includes(keyword))) return false;
  const { items = {}, properties = {}, required = [], additionalProperties = false } = schema;
  if (!isObject(properties) || !Array.isArray(required) || additionalProperties !== false) return false;
  const parts = [...('items' in schema ? [items] : []), ...Object.values(properties)];
  return required.every((name) => Object.hasOwn(properties, String(name))) && parts.every(isBasic);
}

function validatorFor(schema: JsonObject): ValidateFunction | Error {
  const key = JSON.stringify(schema);
  const validate = validators.get(key) ?? compile(schema);
  validators.set(key, validate);
  return validate;
}

function compile(schema: JsonObject): ValidateFunction | Error {
  const draft = String(schema.$schema);
  const usesTuples = JSON.stringify(schema).includes('"prefixItems"');
  const file = draft.includes('2020') || usesTuples ? '2020' : draft.includes('2019') ? '2019' : 'ajv';
  const Validator: typeof Ajv = load(`ajv/dist/${file}.js`);
  const withFormats: (ajv: Ajv) => Ajv = load('ajv-formats');
  try {
    return withFormats(new Validator(OPTIONS)).compile({ ...(lenient(schema) as JsonObject), $async: false });
  } catch (error) {
    return new Error(messageOf(error));
  }
}

function timedPattern(source: string, flags: string): { test(text: string): boolean; toString(): string } {
  // Many patterns have escapes, like `\-`, that are wrong only with the flag "u".
  const pattern = new Pattern(source, /\\[pPu]\{/.test(source) ? flags : '');
  return { test: (text) => pattern.test(text), toString: () => source };
}

/** Extra keys pass. */
function lenient(schema: Json): Json {
  if (Array.isArray(schema)) return schema.map(lenient);
  if (!isObject(schema)) return schema;
  const isData = (key: string): boolean => key === 'enum' || key === 'const';
  const kept = Object.entries(schema).filter(([key, value]) => key !== 'additionalProperties' || value !== false);
  return Object.fromEntries(kept.map(([key, value]) => [key, isData(key) ? value : lenient(value)]));
}

function respelled(value: Json, schema: Json | undefined): Json {
  if (!isObject(schema)) return value;
  if (typeof value === 'string' && Array.isArray(schema.enum) && !schema.enum.includes(value)) {
    const alike = schema.enum.filter((choice) => typeof choice === 'string' && isSameWord(choice, value));
    return alike.length === 1 ? (alike[0] as string) : value;
  }
  if (Array.isArray(value)) return value.map((item) => respelled(item, schema.items));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, respelled(item, fieldOf(schema, key))]));
}

function isSameWord(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}

/** Models write null for an optional field that they mean to leave out. */
function withoutOptionalNulls(value: Json, schema: Json | undefined): Json {
  if (!isObject(schema)) return value;
  if (Array.isArray(value)) return value.map((item) => withoutOptionalNulls(item, schema.items));
  if (!isObject(value)) return value;
  const isOptional = (key: string): boolean =>
    fieldOf(schema, key) !== undefined && !(Array.isArray(schema.required) && schema.required.includes(key));
  const kept = Object.entries(value).filter(([key, item]) => item !== null || !isOptional(key));
  return Object.fromEntries(kept.map(([key, item]) => [key, withoutOptionalNulls(item, fieldOf(schema, key))]));
}

function fieldOf({ properties }: JsonObject, key: string): Json | undefined {
  return isObject(properties) && Object.hasOwn(properties, key) ? properties[key] : undefined;
}

function inWords({ keyword, instancePath, params, schema }: ErrorObject, problems: Problems): string {
  const steps = instancePath.split('/').slice(1);
  const path = `$${steps.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`)).join('')}`;
  if (keyword === 'required') return problems.missing({ path: `${path}.${params.missingProperty}` });
  if (keyword === 'enum') return problems.notAChoice({ path, choices: JSON.stringify(schema) });
  const [words, name] = WORDS[keyword] ?? [];
  if (words && name) return problems[words]({ path, [name]: schema });
  return problems.breaksRule({ path, rule: clip(JSON.stringify({ [keyword]: schema }), 300) });
}
