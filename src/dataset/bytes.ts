import type { Json, JsonObject } from '../base/json.js';
import { isObject } from '../base/json.js';

/** Stands for bytes in a row, since nothing can use them yet. */
export function markBytes(length: number): JsonObject {
  return { $bytes: length };
}

/** A Buffer from a hook or a script arrives in its JSON form. */
export function hasBytes(value: Json): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (isObject(value) && ('$bytes' in value || (value.type === 'Buffer' && Array.isArray(value.data)))) return true;
  return Object.values(value).some(hasBytes);
}
