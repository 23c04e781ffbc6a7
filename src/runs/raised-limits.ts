import { SimAgentError } from '../base/errors.js';
import { suggest } from '../base/text.js';
import type { Limits, RunLimitName } from '../plan/limits.js';
import { RUN_LIMITS } from '../plan/limits.js';

/** Checks limits that are to be raised. A run that has begun cannot gain a new limit, which it may have passed. */
export function checkRaised(
  raised: Record<string, number>,
  limits: Limits,
  names: readonly RunLimitName[] = RUN_LIMITS,
  isNew = false,
): Record<string, number> {
  for (const [name, value] of Object.entries(raised)) {
    if (!names.includes(name as RunLimitName))
      throw new SimAgentError(`"${name}" is not a limit that can be raised here.${suggest(name, names)}`);
    const kind = name === 'max_cost_usd' ? 'a number' : 'a whole number';
    if (!(name === 'max_cost_usd' ? Number.isFinite(value) : Number.isSafeInteger(value)))
      throw new SimAgentError(`The limit ${name} must be ${kind}.`);
    const current = limits[name as RunLimitName] ?? (isNew ? 0 : null);
    if (current !== null && value >= current) continue;
    throw new SimAgentError(
      `${isNew ? '--limit' : 'A resume'} can only raise ${name}, which is ${current ?? 'unlimited'}. To lower it, change the plan${isNew ? '' : ' and fork the run'}.`,
    );
  }
  return raised;
}
