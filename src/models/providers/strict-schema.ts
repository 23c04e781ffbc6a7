import { isObject, type Json, type JsonObject } from '../../base/json.js';

// Some service or other refuses each of these. Replies are validated here in any case.
const BOUNDS = [
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'uniqueItems',
];

/** A schema as services enforce it: every property is required, and there are no others. What matches it has the shape that was asked for. */
export function strictSchema(schema: JsonObject): JsonObject {
  const strict = Object.fromEntries(Object.entries(schema).filter(([keyword]) => !BOUNDS.includes(keyword)));
  const within = (value: Json): Json =>
    Array.isArray(value) ? value.map(within) : isObject(value) ? strictSchema(value) : value;
  for (const keyword of ['items', 'anyOf', 'oneOf', 'allOf'])
    if (keyword in strict) strict[keyword] = within(strict[keyword] as Json);
  for (const keyword of ['properties', '$defs', 'definitions']) {
    const named = strict[keyword];
    if (isObject(named))
      strict[keyword] = Object.fromEntries(Object.entries(named).map(([name, part]) => [name, within(part)]));
  }
  return isObject(strict.properties)
    ? { ...strict, required: Object.keys(strict.properties), additionalProperties: false }
    : strict;
}

/** An object whose keys are left to the model cannot be strict, and nor can a schema that is no object. */
export function canBeStrict(schema: JsonObject): boolean {
  const isClosed = (value: Json): boolean =>
    typeof value !== 'object' ||
    value === null ||
    ((!isObject(value) || value.type !== 'object' || 'properties' in value) && Object.values(value).every(isClosed));
  return schema.type === 'object' && isClosed(schema);
}
