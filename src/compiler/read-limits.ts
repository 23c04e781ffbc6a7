import type { LimitName, Limits } from '../plan/limits.js';
import type { Field, Fields } from '../syntax/fields.js';
import { keyword } from '../syntax/form.js';

const MAX_AGENTS = 1000;
const MAX_HOOK_TIMEOUT_S = 2_000_000;
const AT_LEAST_ONE: LimitName[] = ['max_iterations', 'max_pingpong', 'max_agents', 'max_depth'];

/** Reads `(limits …)` over the limits that would hold without it. */
export function readLimits(
  field: Field | undefined,
  inherited: Limits,
  names: readonly LimitName[],
  owner: string,
): Limits {
  if (!field) return { ...inherited };
  const fields = field.fields(owner);
  const limits = { ...inherited };
  for (const name of names) {
    const given = fields.get(name);
    const value = given && readLimit(name, given);
    if (value !== undefined) limits[name] = value;
  }
  fields.finish();
  return limits;
}

function readLimit(name: LimitName, field: Field): number | undefined {
  if (name === 'max_cost_usd') return field.number(0);
  if (name === 'hook_timeout_s') return field.number(0.001, MAX_HOOK_TIMEOUT_S);
  return field.integer(AT_LEAST_ONE.includes(name) ? 1 : 0, name === 'max_agents' ? MAX_AGENTS : undefined);
}

export function declaresCostCap(fields: Fields): boolean {
  const limits = fields.each('limits').flatMap(({ values }) => values);
  return limits.some(({ items: [name] }) => keyword(name?.text ?? '') === keyword('max_cost_usd'));
}
