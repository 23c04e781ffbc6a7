import type { Most } from '../compiler/bound.js';
import { review } from '../compiler/warnings.js';
import { findCurve } from '../records/scores/pools.js';
import type { RowTally } from './row-tally.js';
import type { Study } from './study.js';

/** The most that a whole sweep can do. `sentCalls` leaves out the calls that its variants are sure to share. */
export type SweepBound = Most & { sentCalls: number; scoringCalls: number; byVariant: Record<string, Most> };

/** Adds the plans' warnings to the study's diagnostics, and gives the bound. */
export async function reviewStudy(
  { variants, repeats, scorers, analysis, diagnostics }: Study,
  tally: RowTally,
): Promise<SweepBound> {
  const { rows, scenarios } = tally;
  // Only scenarios need the drivers' code.
  const drivers = scenarios.length > 0 ? await import('../scenario/scenario-run.js') : undefined;
  const each = rows * repeats;
  const bound: SweepBound = { activations: 0, calls: 0, sentCalls: 0, scoringCalls: 0, byVariant: Object.create(null) };
  for (const [place, { name, compiled }] of variants.entries()) {
    const once = review(compiled);
    const wholes = drivers
      ? scenarios.map((scenario) => drivers.scenarioBound(compiled.plan, scenario, null, once))
      : [];
    const inAll = (figure: keyof Most): number =>
      repeats * (wholes.length > 0 ? wholes.reduce((sum, whole) => sum + whole[figure], 0) : rows * once[figure]);
    const [activations, calls] = [inAll('activations'), inAll('calls')];
    diagnostics.adopt(compiled.diagnostics);
    const draftsOf = (agent = ''): number => {
      const behaviour = compiled.plan.agents.get(agent)?.behaviour;
      return behaviour
        ? (once.byAgent[agent]?.activations ?? 0) *
            (activations / Math.max(each, 1) / once.activations) *
            (behaviour.drafts ?? 1)
        : 0;
    };
    const sampling = findCurve(analysis, place)?.sampling;
    const answers = sampling
      ? sampling.samples * (compiled.plan.agents.get(sampling.vote)?.behaviour.readings ?? 1)
      : 1;
    const scoringCalls = scorers.list.reduce((sum, scorer) => {
      const { against, pairs } = scorer.method;
      // A ranking's games belong to the row, so they are counted once.
      if (pairs !== undefined) return sum + (place === 0 ? pairs * scorer.method.calls : 0);
      const outputs = (against ? 1 : answers) + draftsOf(scorer.each?.text);
      return sum + (against?.[place] === place ? 0 : tally.countCalls(scorer)) * outputs;
    }, 0);
    bound.byVariant[name] = { activations, calls };
    bound.activations += activations;
    bound.calls += calls + Math.round(scoringCalls * each);
    bound.scoringCalls += Math.round(scoringCalls * each);
  }
  bound.sentCalls = bound.calls - (scenarios.length > 0 ? 0 : each * countSharedCalls(variants));
  return bound;
}

/** For one row and repeat. Variants that begin alike share the samples that they have in common. */
function countSharedCalls(variants: Study['variants']): number {
  const mostSamples = new Map<string, number>();
  let shared = 0;
  for (const { plan } of variants.map(({ compiled }) => compiled)) {
    const [first = ''] = plan.entry;
    const firstCalls = plan.agents.get(first)?.behaviour.firstCalls;
    // Under a limit on calls, other calls may take the place of these.
    if (!firstCalls || plan.limits.max_calls !== null) continue;
    const key = `${first} ${firstCalls.id}`;
    const before = mostSamples.get(key) ?? 0;
    shared += Math.min(before, firstCalls.count);
    mostSamples.set(key, Math.max(before, firstCalls.count));
  }
  return shared;
}
