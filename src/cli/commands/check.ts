import { readPlan } from '../../api/plan-text.js';
import { compileFor } from '../../api/start.js';
import { plural } from '../../base/text.js';
import type { Bound } from '../../compiler/bound.js';
import type { Compiled } from '../../compiler/compile.js';
import { review } from '../../compiler/warnings.js';
import { type Diagnostics, PlanError } from '../../syntax/diagnostics.js';
import { isExperiment } from '../../syntax/parse.js';
import { EXIT } from '../errors.js';
import { type CommonFlags, Output, table } from '../output.js';

export interface PlanFlags extends CommonFlags {
  set?: Record<string, string>;
  model?: string;
}

export interface Checked {
  diagnostics: Diagnostics;
  figures: object;
  text: string;
}

export default async function check(file: string, flags: PlanFlags): Promise<number> {
  const output = new Output(flags);
  try {
    const checker = isExperiment(readPlan({ plan: file }).document)
      ? (await import('../check-sweep.js')).checkSweep
      : checkPlan;
    const { diagnostics, figures, text } = await checker(file, flags);
    if (diagnostics.list().length > 0 && !flags.json) output.note(`${diagnostics.format()}\n`);
    output.result({ diagnostics: diagnostics.list(), ...figures }, () => text);
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof PlanError) || !flags.json) throw error;
    output.result({ diagnostics: error.diagnostics, limits: null, bound: null });
    return EXIT.badInput;
  }
}

function checkPlan(plan: string, flags: PlanFlags): Checked {
  const compiled = compileFor({ plan, params: flags.set, model: flags.model });
  const bound = review(compiled);
  return {
    diagnostics: compiled.diagnostics,
    figures: { limits: compiled.plan.limits, bound },
    text: describe(compiled, bound),
  };
}

function describe({ plan }: Compiled, bound: Bound): string {
  const rows = Object.entries(bound.byAgent).map(([name, { activations, calls }]) => [
    name,
    plan.agents.get(name)?.role ?? '',
    activations,
    calls,
  ]);
  const limits = Object.entries(plan.limits).map(([name, value]) => [name, String(value ?? 'none')]);
  const most = `A run makes at most ${plural(bound.calls, 'model call')} in ${plural(bound.activations, 'activation')}.`;
  return [table(['limit', 'value'], limits), table(['agent', 'role', 'activations', 'calls'], rows), most].join('\n\n');
}
