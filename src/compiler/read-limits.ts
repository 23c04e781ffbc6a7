import type { LimitName, Limits } from '../plan/limits.js';
import type { Field } from '../syntax/fields.js';

const MAX_AGENTS = 1000;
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
    const value =
      name === 'max_cost_usd'
        ? given?.number(0)
        : given?.integer(AT_LEAST_ONE.includes(name) ? 1 : 0, name === 'max_agents' ? MAX_AGENTS : undefined);
    if (value !== undefined) limits[name] = value;
  }
  fields.finish();
  return limits;
}
