// A column goes by its name in any letter case, or else by a dotted path.

import type { Json, JsonObject } from '../../base/json.js';
import { isObject } from '../../base/json.js';

export function isSameName(left: string, right: string): boolean {
  return left.trim().normalize().toLowerCase() === right.trim().normalize().toLowerCase();
}

/** A path through a list takes a place from 0, or else gives that field of every member. */
export function findColumn(value: Json | undefined, name: string): Json | undefined {
  const [head, rest] = firstStepOf(name);
  if (Array.isArray(value) && !/^\d+$/.test(head)) {
    const found = value.map((member) => findColumn(member, name));
    return found.length === 0 || found.some((each) => each !== undefined)
      ? found.map((each) => each ?? null)
      : undefined;
  }
  const whole = memberOf(value, name);
  return whole !== undefined || rest === undefined ? whole : findColumn(memberOf(value, head), rest);
}

/** A path takes away only the field at its end. */
export function withoutColumn(value: Json, name: string): Json {
  const [head, rest] = firstStepOf(name);
  if (Array.isArray(value) && !/^\d+$/.test(head)) return value.map((member) => withoutColumn(member, name));
  const pruned = (member: Json): Json => (rest === undefined ? null : withoutColumn(member, rest));
  if (Array.isArray(value)) return value.map((member, at) => (at === Number(head) ? pruned(member) : member));
  if (!isObject(value)) return value;
  const entries = Object.entries(value);
  if (memberOf(value, name) !== undefined) return Object.fromEntries(entries.filter(([key]) => !isSameName(key, name)));
  return Object.fromEntries(entries.map(([key, member]) => [key, isSameName(key, head) ? pruned(member) : member]));
}

/** Puts back what `withoutColumn` took. What came out of a list goes under its whole path. */
export function withColumn(value: JsonObject, name: string, cell: Json): JsonObject {
  const [head, rest] = firstStepOf(name);
  const inner = memberOf(value, head);
  return rest !== undefined && isObject(inner)
    ? { ...value, [head]: withColumn(inner, rest, cell) }
    : { ...value, [name]: cell };
}

function firstStepOf(name: string): [head: string, rest?: string] {
  const dot = name.indexOf('.');
  return dot < 0 ? [name] : [name.slice(0, dot), name.slice(dot + 1)];
}

function memberOf(value: Json | undefined, name: string): Json | undefined {
  if (Array.isArray(value)) return /^\d+$/.test(name) ? value[Number(name)] : undefined;
  if (!isObject(value)) return undefined;
  const key = Object.hasOwn(value, name) ? name : Object.keys(value).find((each) => isSameName(each, name));
  return key === undefined ? undefined : value[key];
}
