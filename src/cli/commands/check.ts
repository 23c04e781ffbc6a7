import { compileFor } from '../../api/start.js';
import { plural } from '../../base/text.js';
import type { Bound } from '../../compiler/bound.js';
import type { Compiled } from '../../compiler/compile.js';
import { review } from '../../compiler/warnings.js';
import { PlanError } from '../../syntax/diagnostics.js';
import { EXIT } from '../errors.js';
import { type CommonFlags, Output, table } from '../output.js';

export interface PlanFlags extends CommonFlags {
  set?: Record<string, string>;
  model?: string;
}

export default function check(plan: string, flags: PlanFlags): number {
  const output = new Output(flags);
  try {
    const compiled = compileFor({ plan, params: flags.set, model: flags.model });
    const bound = review(compiled);
    const diagnostics = compiled.diagnostics.list();
    if (diagnostics.length > 0 && !flags.json) output.note(`${compiled.diagnostics.format()}\n`);
    output.result({ diagnostics, limits: compiled.plan.limits, bound }, () => describe(compiled, bound));
    return EXIT.done;
  } catch (error) {
    if (!(error instanceof PlanError) || !flags.json) throw error;
    output.result({ diagnostics: error.diagnostics, limits: null, bound: null });
    return EXIT.badInput;
  }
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
