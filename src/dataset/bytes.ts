import type { Json, JsonObject } from '../base/json.js';
import { isObject } from '../base/json.js';

/** Stands for bytes in a row, where they are no file that a model could take. */
export function markBytes(length: number): JsonObject {
  return { $bytes: length };
}

export function hasBytes(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (isObject(value) && '$bytes' in value) return true;
  return Object.values(value).some(hasBytes);
}
