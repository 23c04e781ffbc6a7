import { SimAgentError } from '../base/errors.js';
import { plural } from '../base/text.js';
import { checkedRows, reviewStudy } from '../experiment/check.js';
import { loadStudy } from '../experiment/start-sweep.js';
import type { Scenario } from '../journal/events.js';
import type { Checked, PlanFlags } from './commands/check.js';
import { table } from './output.js';

export async function checkSweep(file: string, { model, set }: PlanFlags): Promise<Checked> {
  if (set) throw new SimAgentError('--set is for a plan. In an experiment, give a variant (set (NAME VALUE)).');
  const { study } = loadStudy(file, model);
  let rows = 0;
  const scenarios: Scenario[] = [];
  for await (const { scenario } of checkedRows(study)) {
    rows += 1;
    if (scenario) scenarios.push(scenario);
  }
  const bound = reviewStudy(study, rows, scenarios);
  const trials = rows * study.repeats * study.variants.length;
  const lines = Object.entries(bound.byVariant).map(([name, { calls }]) => [name, rows * study.repeats, calls]);
  if (bound.scoringCalls > 0) lines.push(['(judges)', trials, bound.scoringCalls]);
  const most = `A sweep has ${plural(trials, 'trial')}, and makes at most ${plural(bound.calls, 'model call')}. It stops at $${study.maxCostUsd}.`;
  return {
    diagnostics: study.diagnostics,
    figures: { limits: { max_cost_usd: study.maxCostUsd }, rows, trials, bound },
    text: `${table(['variant', 'trials', 'calls'], lines)}\n\n${most}`,
  };
}
