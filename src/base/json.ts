export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export const MAX_JSON_DEPTH = 200;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Copies a value as a journal would give it back, and throws on whatever JSON would silently change. */
export function toJson(value: unknown, path = 'the value', depth = 0): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value === 0 ? 0 : value;
  if (typeof value !== 'object') {
    const what = typeof value === 'number' || value === undefined ? String(value) : `a ${typeof value}`;
    throw new TypeError(`${path} is ${what}, which is not JSON`);
  }
  if (depth >= MAX_JSON_DEPTH) throw new TypeError(`it contains itself, or nests deeper than ${MAX_JSON_DEPTH}`);
  if (Array.isArray(value)) return Array.from(value, (item, index) => toJson(item, `${path}[${index}]`, depth + 1));
  if ('toJSON' in value && typeof value.toJSON === 'function') return toJson(value.toJSON(), path, depth + 1);
  const tag = Object.prototype.toString.call(value).slice(8, -1);
  if (tag !== 'Object') throw new TypeError(`${path} is a ${tag}, which is not JSON`);
  const defined = Object.entries(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(defined.map(([key, item]) => [key, toJson(item, `${path}.${key}`, depth + 1)]));
}

export function parseJson(text: string): Json {
  const value: Json = JSON.parse(text);
  return isPlain(value) ? value : toJson(value);
}

export function tryParseJson(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

/** Parsed JSON can still hold a number that is too large, a negative zero, or too deep a nesting. */
export function isPlain(value: Json, depth = 0): boolean {
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object' || value === null) return true;
  return depth < MAX_JSON_DEPTH && Object.values(value).every((item) => isPlain(item, depth + 1));
}

/** A whole number that would lose digits becomes text. */
export function parseExactly(text: string): Json {
  if (!/\d{16}/.test(text)) return parseJson(text);
  const quoted = (token: string): string =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
  // An escape is matched by itself, and never within a pattern for a whole string, which would take memory for each.
  let inString = false;
  return parseJson(
    text.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
      if (token === '"') inString = !inString;
      return inString ? token : quoted(token);
    }),
  );
}

export function jsonOrText(text: string, parse = parseJson): Json {
  // Most replies are prose, and an error is slow to make.
  if (!/^\s*([-\d[{"]|true|false|null)/.test(text)) return text;
  try {
    return parse(text);
  } catch {
    return text;
  }
}

/** JSON with sorted keys and no spaces, as in RFC 8785. */
export function canonicalJson(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  let fields = '';
  for (const key of Object.keys(value).sort()) {
    const item = (value as JsonObject)[key];
    if (item !== undefined) fields += `${fields && ','}${JSON.stringify(key)}:${canonicalJson(item)}`;
  }
  return `{${fields}}`;
}

/** Text as it is, null as nothing, and anything else as JSON. */
export function asText(value: unknown): string {
  if (typeof value === 'string') return value;
  return value === null || value === undefined ? '' : JSON.stringify(value);
}

/** Drops the noise of binary floating point, so that ten times 0.1 is 1. */
export function roundFloatNoise(value: number): number {
  return Math.round(value * 1e12) / 1e12;
}

/** 0 for two sums or means that differ by no more than the rounding of their parts can explain. */
export function subtractAmounts(left: number, right: number): number {
  const noise = 1e-10 + 1e-9 * Math.max(Math.abs(left), Math.abs(right));
  return Math.abs(left - right) <= noise ? 0 : left - right;
}

/** A copy that a user's code may change without touching the run. */
export function copy<Value extends Json | undefined>(value: Value): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copy) as Value;
  const copied: JsonObject = { ...(value as JsonObject) };
  for (const key in copied) if (typeof copied[key] === 'object') copied[key] = copy(copied[key]);
  return copied as Value;
}

/** Objects are merged key by key. Any other value takes the place of what is under it. */
export function merged(under: Json | undefined, over: Json): Json {
  if (!isObject(under) || !isObject(over)) return over;
  return {
    ...under,
    ...Object.fromEntries(Object.entries(over).map(([name, value]) => [name, merged(under[name], value)])),
  };
}

/** JSON as a record's files have it. */
export function prettyJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Every string in a value, without the keys. */
export function listTexts(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(listTexts) : [];
}
