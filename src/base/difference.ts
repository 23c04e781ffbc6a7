import { isObject } from './json.js';
import { oneLine } from './text.js';

/** Where two values part, as a path like `variants[0].name`, and what each has there. */
export type ValueDifference = { path: string; given: unknown; other: unknown };

/**
 * The first field of `given` that `other` has otherwise. Fields that only `other` has pass, and so do those that
 * `compares` refuses by their name.
 */
export function findDifference(
  given: unknown,
  other: unknown,
  compares: (name: string, value: unknown) => boolean = () => true,
  path = '',
): ValueDifference | undefined {
  const areLists = Array.isArray(given) && Array.isArray(other) && given.length === other.length;
  if (!areLists && !(isObject(given) && isObject(other))) return given === other ? undefined : { path, given, other };
  for (const [name, value] of Object.entries(given as object)) {
    if (value === undefined || (!areLists && !compares(name, value))) continue;
    const place = areLists ? `${path}[${name}]` : `${path}${path && '.'}${name}`;
    const difference = findDifference(value, (other as Record<string, unknown>)[name], compares, place);
    if (difference) return difference;
  }
  return undefined;
}

export function describeDifference(
  { path, given, other }: ValueDifference,
  givenName: string,
  otherName: string,
): string {
  const shown = (value: unknown): string => (value === undefined ? 'absent' : oneLine(JSON.stringify(value), 80));
  return `${oneLine(path, 120) || 'all of it'} is ${shown(given)} ${givenName}, and ${shown(other)} ${otherName}`;
}

/** The same where a field that only `other` has counts too. */
export function findAnyDifference(
  given: unknown,
  other: unknown,
  compares?: (name: string, value: unknown) => boolean,
): ValueDifference | undefined {
  const difference = findDifference(given, other, compares);
  const missing = difference ? undefined : findDifference(other, given, compares);
  return missing ? { path: missing.path, given: missing.other, other: missing.given } : difference;
}
