// A `$ref` counts from the root of its schema, so it points nowhere once that schema is part of another.

import { unescape as unescapeUri } from 'node:querystring';
import { isObject, type Json, type JsonObject } from '../../base/json.js';

/** Their values are data, in which `$ref` means nothing. */
const DATA = ['const', 'default', 'enum', 'examples'];
/** Their keys are names, and no keywords. */
const NAMED = ['properties', 'patternProperties', 'dependentSchemas', 'dependencies'];
/** An `$id` would start a new root. */
const LEFT_BEHIND = ['$defs', 'definitions', '$id', '$schema'];

/**
 * A schema that can be nested in another, whose root must have `defs` as its `$defs`. What the schema refers to is added
 * to those, under names that are new there. A schema that refers to nothing stays as it is.
 */
export function hoistRefs(root: JsonObject, defs: JsonObject): JsonObject {
  if (!JSON.stringify(root).includes('"$ref":"')) return root;
  const names = new Map<JsonObject, string>();

  const hoist = (target: JsonObject): string => {
    const known = names.get(target);
    if (known) return known;
    const name = `def${Object.keys(defs).length + 1}`;
    names.set(target, name);
    // The name is taken first, since the target may refer to others.
    defs[name] = {};
    defs[name] = rewrite(target);
    return name;
  };

  const rewrite = (schema: Json): Json => {
    if (Array.isArray(schema)) return schema.map(rewrite);
    if (!isObject(schema)) return schema;
    const entries = Object.entries(schema).flatMap(([keyword, value]): [string, Json][] => {
      if (LEFT_BEHIND.includes(keyword)) return [];
      if (DATA.includes(keyword)) return [[keyword, value]];
      if (NAMED.includes(keyword) && isObject(value))
        return [[keyword, Object.fromEntries(Object.entries(value).map(([name, part]) => [name, rewrite(part)]))]];
      if (keyword !== '$ref') return [[keyword, rewrite(value)]];
      // One that is no pointer into this schema allows any value. The arguments are validated here in any case.
      const target = followPointer(root, String(value));
      return target ? [[keyword, `#/$defs/${hoist(target)}`]] : [];
    });
    return Object.fromEntries(entries);
  };

  return rewrite(root) as JsonObject;
}

function followPointer(root: JsonObject, ref: string): JsonObject | undefined {
  const [start, ...steps] = unescapeUri(ref).split('/');
  let part: Json | undefined = start === '#' ? root : undefined;
  for (const step of steps) {
    const key = step.replaceAll('~1', '/').replaceAll('~0', '~');
    part =
      typeof part === 'object' && part !== null && Object.hasOwn(part, key) ? (part as JsonObject)[key] : undefined;
  }
  return isObject(part) ? part : undefined;
}
