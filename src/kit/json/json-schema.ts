import type { JsonObject } from '../../base/json.js';
import { PROBLEM_NAMES, type Problems } from '../../replies/problems.js';
import type { Texts } from '../texts.js';

/** A problem goes into a repair prompt, so its words are archived texts and not those of some library's release. */
export function problemTexts(texts: Texts): Problems {
  return Object.fromEntries(PROBLEM_NAMES.map((name) => [name, texts.get(name)])) as Problems;
}

export function objectSchema(properties: JsonObject, required = Object.keys(properties)): JsonObject {
  return { type: 'object', properties, required, additionalProperties: false };
}

export const STRING = { type: 'string' };
