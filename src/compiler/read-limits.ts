import type { LimitName, Limits } from '../plan/limits.js';
import { DEFAULT_LIMITS, LIMIT_NAMES } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import { type Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { keyword } from '../syntax/form.js';
import { parseForms } from '../syntax/parse.js';

const MAX_AGENTS = 1000;
const MAX_HOOK_TIMEOUT_S = 2_000_000;
const ON_LIMIT = ['stop', 'finish'];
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
  if (names.includes('max_calls')) fields.get('on-limit')?.choice(ON_LIMIT);
  fields.finish();
  return limits;
}

function readLimit(name: LimitName, field: Field): number | undefined {
  if (name === 'max_cost_usd') return field.number(0);
  if (name === 'hook_timeout_s') return field.number(0.001, MAX_HOOK_TIMEOUT_S);
  return field.integer(AT_LEAST_ONE.includes(name) ? 1 : 0, name === 'max_agents' ? MAX_AGENTS : undefined);
}

export function declaresCostCap(fields: Fields): boolean {
  return limitForm(fields, 'max_cost_usd') !== undefined;
}

/** The limits of a plan, and over them those of its variant, which come as the text of a `(limits …)`. */
export function readPlanLimits(
  own: Fields,
  variantLimits: string | undefined,
): Pick<Plan, 'limits' | 'hasCostCap' | 'finishesOnLimit'> {
  const layers = [own];
  if (variantLimits !== undefined) {
    const root = parseForms({ file: "the variant's limits", text: variantLimits }, own.diagnostics);
    layers.push(new Fields('A variant', root, root.items, own.diagnostics));
  }
  const limits = layers.reduce(
    (under: Limits, fields) => readLimits(fields.get('limits'), under, LIMIT_NAMES, '(limits …)'),
    DEFAULT_LIMITS,
  );
  const onLimit = layers.flatMap((fields) => limitForm(fields, 'on-limit') ?? []).at(-1);
  const finishesOnLimit = keyword(onLimit?.items[1]?.text ?? '') === 'finish';
  return { limits, hasCostCap: layers.some(declaresCostCap), finishesOnLimit };
}

function limitForm(fields: Fields, name: string): Form | undefined {
  const limits = fields.each('limits').flatMap(({ values }) => values);
  return limits.find(({ items: [head] }) => keyword(head?.text ?? '') === keyword(name));
}
