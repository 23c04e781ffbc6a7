// Hugging Face stores a class as a number, and the names of the classes in the Parquet file's metadata.

import type { Json } from '../base/json.js';
import { isObject, jsonOrText } from '../base/json.js';
import { findColumn } from '../records/rows/columns.js';

/** The names of a column's classes, or the same for each field of a row or a struct. Lists make no difference. */
export type ClassNames = string[] | { [field: string]: ClassNames };

/** The number of a row that has no class. */
const WITHHELD = -1;

export function parseClassNames(metadata: string | undefined): ClassNames | undefined {
  return collectNames(findColumn(jsonOrText(metadata ?? ''), 'info.features'));
}

function collectNames(feature: Json | undefined): ClassNames | undefined {
  if (Array.isArray(feature)) return collectNames(feature[0]);
  if (!isObject(feature)) return undefined;
  if (feature._type === 'ClassLabel') return Array.isArray(feature.names) ? feature.names.map(String) : undefined;
  if (typeof feature._type === 'string') return collectNames(feature.feature);
  const fields = Object.entries(feature).flatMap(([field, inner]) => {
    const names = collectNames(inner);
    return names ? [[field, names]] : [];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}

/** Puts each class's name in the place of its number, and null where it is withheld. */
export function nameClasses(value: Json, classes: ClassNames | undefined): Json {
  if (classes === undefined) return value;
  if (Array.isArray(value)) return value.map((member) => nameClasses(member, classes));
  if (Array.isArray(classes))
    return typeof value !== 'number' ? value : value === WITHHELD ? null : (classes[value] ?? value);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([field, member]) => [
      field,
      Object.hasOwn(classes, field) ? nameClasses(member, classes[field]) : member,
    ]),
  );
}

/** The names of one column's classes. A place in a list is no part of its path here. */
export function findClassNames(classes: ClassNames | undefined, column: string): string[] | undefined {
  const names = classes && findColumn(classes, column.replace(/\.\d+(?=\.|$)/g, ''));
  return Array.isArray(names) ? names.map(String) : undefined;
}

export function isWithheld(cell: Json): boolean {
  return Array.isArray(cell) ? cell.some(isWithheld) : cell === WITHHELD;
}

/** A gold accepts a class's name and its number, unless a name like "1 star" would pass for another class's number. */
export function listAccepted(cell: Json, names: string[]): Json {
  const named = nameClasses(cell, names);
  const clashes = names.some((name, at) => {
    const number = Number.parseFloat(name);
    return number !== at && names[number] !== undefined;
  });
  return clashes || cell === null || (Array.isArray(cell) && cell.length === 0) ? named : [named, cell];
}

/** The classes of the columns that a hook has left as they were. */
export function keepUnchanged(classes: ClassNames | undefined, before: Json, after: Json): ClassNames | undefined {
  const isUnchanged = (column: string): boolean =>
    JSON.stringify(findColumn(before, column)) === JSON.stringify(findColumn(after, column));
  return classes && Object.fromEntries(Object.entries(classes).filter(([column]) => isUnchanged(column)));
}
