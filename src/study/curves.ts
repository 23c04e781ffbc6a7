import type { Curve, Sampling } from '../journal/schemas/sweep-events.js';
import { MAX_POOL } from '../journal/schemas/sweep-events.js';
import { ONWARD, type Plan } from '../plan/plan.js';
import type { VariantName } from '../scoring/variant-names.js';
import { findVariants, parseVariantName } from '../scoring/variant-names.js';
import type { Field, Fields } from '../syntax/fields.js';

/** `findPlan` gives nothing for a variant whose plan did not compile. */
export type CurveSetting = { repeats: number; findPlan(variant: number): Plan | undefined };

/** Reads each `(curve VARIANT)`. */
export function readCurves(fields: Fields, variants: VariantName[], setting: CurveSetting): Curve[] {
  const curves = new Map<number, Curve>();
  for (const field of fields.each('curve')) {
    const named = parseVariantName(field, variants);
    for (const variant of named === undefined ? [] : findVariants(named, variants)) {
      const plan = setting.findPlan(variant);
      const name = variants[variant]?.name ?? '';
      const sampling = plan && checkSampling(field, name, fields.has('scenarios') ? undefined : plan, setting.repeats);
      curves.set(variant, { variant, ...(sampling && { sampling }) });
    }
  }
  return [...curves.values()];
}

/** Nothing, if the pool has to be the variant's repeats. */
function checkSampling(field: Field, name: string, plan: Plan | undefined, repeats: number): Sampling | undefined {
  const found = plan ? findSampling(plan) : 'it runs scenarios';
  if (typeof found !== 'string' && found.samples > MAX_POOL)
    return field.error(`${name} has ${found.samples} samples, and a curve's limit is ${MAX_POOL}. Take fewer.`);
  if (typeof found !== 'string') return found;
  if (repeats > 1) return undefined;
  return field.error(
    `${name} has no pool of samples, since ${found}. A curve needs one agent with (samples N) that sends to a vote, or else (repeats N) in the experiment.`,
  );
}

/** Or else why the plan's samples are not a pool, of which any k are as good as any other k. */
function findSampling(plan: Plan): Sampling | string {
  const agents = [...plan.agents.values()];
  const sampler = plan.agents.get(plan.entry.join());
  const vote = plan.agents.get(sampler?.routes.get(ONWARD)?.join() ?? '');
  if (!sampler || vote?.role !== 'vote') return 'its first agent does not send to a vote';
  if (agents.length > 2 || vote.routes.size > 0 || (plan.result ?? vote.name) !== vote.name)
    return 'it does more than sample and vote';
  const { samples } = sampler.behaviour;
  if (samples === undefined) return `${sampler.name} does not draw a fixed number of samples`;
  if (plan.finishesOnLimit) return '(on-limit finish) may cut its samples short';
  if (plan.environment) return "in an environment, each sample sees the last one's work";
  return { agent: sampler.name, vote: vote.name, samples };
}
