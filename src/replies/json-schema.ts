import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { messageOf } from '../base/errors.js';
import { isObject, type Json, type JsonObject } from '../base/json.js';
import { Pattern } from '../base/pattern.js';
import { Stop } from '../base/stop.js';
import { clip } from '../base/text.js';
import type AjvLoader from './ajv-loader.cjs';
import { fitsTextFields, hasOnlyBasicRules, orderBasicRules } from './basic-rules.js';
import type { JsonRead } from './json-wanted.js';
import type { Problems } from './problems.js';

const OPTIONS: Options = {
  strict: false,
  logger: false,
  verbose: true,
  meta: false,
  validateSchema: false,
  ownProperties: true,
  code: {
    // A user's pattern runs under a limit of time here too.
    regExp: Object.assign(timedPattern, { code: 'timedPattern' }),
    // Optimising a validator takes longer than it saves on a run's few replies.
    optimize: false,
  },
};

/** For a schema's keyword: the text that reports it, and that text's placeholder for the keyword's value. */
const WORDS: Record<string, [keyof Problems, string]> = {
  type: ['wrongType', 'type'],
  minimum: ['tooSmall', 'minimum'],
  maximum: ['tooLarge', 'maximum'],
  minItems: ['tooShort', 'minItems'],
  maxItems: ['tooLong', 'maxItems'],
};

/** Each is kept under the text of its schema. */
const basicValidators = new Map<string, ValidateFunction>();
const fullValidators = new Map<string, ValidateFunction | Error>();

/** The value with each enum's own letter case, or else the first way in which it breaks the schema. */
export function fit(given: Json, schema: JsonObject, problems: Problems): JsonRead {
  const value = respelled(given, schema);
  const checked = withoutOptionalNulls(value, schema);
  // Loading Ajv would add a seventh to a short run whose verdicts are all sound.
  if (fitsTextFields(checked, schema)) return { value };
  const basic = compileOnce(basicValidators, schema, compileBasicRules);
  try {
    const error = findError(basic, checked) ?? findOtherError(schema, checked);
    return error ? { problem: describeError(error, checked, problems) } : { value };
  } catch (error) {
    if (error instanceof Stop) throw error;
    // A schema that refers to itself without end.
    return { problem: problems.breaksRule({ path: '$', rule: clip(JSON.stringify(schema), 300) }) };
  }
}

/** Why only the types, ranges and required fields of this schema can be checked. */
export function whyUncheckable(schema: JsonObject): string | undefined {
  const validate = compileOnce(fullValidators, schema, compileAllRules);
  return validate instanceof Error ? validate.message : undefined;
}

/** An error against the rules that are not basic, if the schema has any and compiles. */
function findOtherError(schema: JsonObject, value: Json): ErrorObject | undefined {
  if (hasOnlyBasicRules(schema)) return undefined;
  const validate = compileOnce(fullValidators, schema, compileAllRules);
  return validate instanceof Error ? undefined : findError(validate, value);
}

/** Ajv lists the failed branches of a rule like `anyOf` before the rule itself. */
function findError(validate: ValidateFunction, value: Json): ErrorObject | undefined {
  return validate(value) ? undefined : validate.errors?.at(-1);
}

function compileOnce<Compiled>(
  cache: Map<string, Compiled>,
  schema: JsonObject,
  compile: (schema: JsonObject) => Compiled,
): Compiled {
  const key = JSON.stringify(schema);
  const compiled = cache.get(key) ?? compile(schema);
  cache.set(key, compiled);
  return compiled;
}

/** A file of its own, in the command line's bundle too, so that a plan with no schema never parses Ajv. */
function loadAjv(): typeof AjvLoader {
  return createRequire(import.meta.url)('./ajv-loader.cjs');
}

function compileBasicRules(schema: JsonObject): ValidateFunction {
  const Draft7 = loadAjv().loadDraft7();
  // Outside its loop, Ajv does not notice that a required field with an empty name is missing.
  return new Draft7({ ...OPTIONS, loopRequired: 1 }).compile(orderBasicRules(schema));
}

function compileAllRules(schema: JsonObject): ValidateFunction | Error {
  const Draft = loadDraft(schema);
  const ajv = new Draft(OPTIONS);
  // The start of `format`, and of keywords like `formatMinimum`.
  if (JSON.stringify(schema).includes('"format')) loadAjv().addFormats(ajv);
  try {
    return ajv.compile({ ...(lenient(schema) as JsonObject), $async: false });
  } catch (error) {
    return new Error(messageOf(error));
  }
}

function loadDraft(schema: JsonObject): new (options: Options) => Ajv {
  const draft = String(schema.$schema);
  if (draft.includes('2020') || JSON.stringify(schema).includes('"prefixItems"')) return loadAjv().loadDraft2020();
  return draft.includes('2019') ? loadAjv().loadDraft2019() : loadAjv().loadDraft7();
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

function describeError(error: ErrorObject, value: Json, problems: Problems): string {
  const [keyword, rule]: [string, unknown] = error.parentSchema?.reportAs ?? [error.keyword, error.schema];
  const path = formatPath(error.instancePath, value);
  if (keyword === 'required') return problems.missing({ path: `${path}.${error.params.missingProperty}` });
  if (keyword === 'enum') return problems.notAChoice({ path, choices: JSON.stringify(rule) });
  const [words, name] = WORDS[keyword] ?? [];
  if (words && name) return problems[words]({ path, [name]: rule });
  return problems.breaksRule({ path, rule: clip(JSON.stringify({ [keyword]: rule }), 300) });
}

/** A JSON Pointer as a path like `$.a[0]`. Only the value tells an index from a key that is a number. */
function formatPath(pointer: string, value: Json): string {
  let path = '$';
  let part: Json | undefined = value;
  for (const step of pointer.split('/').slice(1)) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    path += Array.isArray(part) ? `[${key}]` : `.${key}`;
    part = Array.isArray(part) ? part[Number(key)] : (part as JsonObject)[key];
  }
  return path;
}
