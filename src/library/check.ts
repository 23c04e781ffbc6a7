import { SimAgentError } from '../base/errors.js';
import type { Bound } from '../compiler/bound.js';
import type { PlanText } from '../compiler/compile.js';
import { review } from '../compiler/warnings.js';
import type { SweepBound } from '../experiment/check.js';
import type { Scenario } from '../journal/events.js';
import type { Model } from '../models/model.js';
import { modelString, retriesOf } from '../models/model.js';
import type { Limits } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { RunOptions } from '../runs/options.js';
import { modelFor, readPlan } from '../runs/plan-text.js';
import { compileFor } from '../runs/start.js';
import type { Diagnostic, Diagnostics } from '../syntax/diagnostics.js';
import { PlanError } from '../syntax/diagnostics.js';
import { isExperiment } from '../syntax/parse.js';

export type CheckOptions = Pick<RunOptions, 'plan' | 'source' | 'params' | 'model'>;

/** What `check` finds. With an error among its diagnostics, it has no limits and no bound. */
export type CheckReport = PlanCheck | SweepCheck | { diagnostics: Diagnostic[]; limits: null; bound: null };

/** How often each model's call may be tried again, which is outside the bound. */
type Retries = Record<string, number>;

export type PlanCheck = { diagnostics: Diagnostic[]; limits: Limits; bound: Bound; retries: Retries };

export type SweepCheck = {
  diagnostics: Diagnostic[];
  limits: { max_cost_usd: number };
  rows: number;
  trials: number;
  bound: SweepBound;
  retries: Retries;
};

/** A report, with the diagnostics that can show their lines, and the plan if it was one. */
export type CheckedFile = { report: PlanCheck | SweepCheck; diagnostics: Diagnostics; plan?: Plan };

export async function check(options: CheckOptions): Promise<CheckReport> {
  try {
    return (await checkFile(options)).report;
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    return { diagnostics: error.diagnostics, limits: null, bound: null };
  }
}

/** Checks a plan or an experiment, and throws a `PlanError` if it has errors. */
export async function checkFile(options: CheckOptions): Promise<CheckedFile> {
  const text = readPlan(options);
  if (isExperiment(text.document)) return checkExperiment(text, options);
  const compiled = compileFor(options);
  const bound = review(compiled);
  const { plan, diagnostics } = compiled;
  return {
    report: { diagnostics: diagnostics.list(), limits: plan.limits, bound, retries: retriesFor(plan.models, false) },
    diagnostics,
    plan,
  };
}

async function checkExperiment(text: PlanText, { model, params }: CheckOptions): Promise<CheckedFile> {
  if (params) throw new SimAgentError('--set is for a plan. In an experiment, give a variant (set (NAME VALUE)).');
  const { compileStudy, modelsOf } = await import('../experiment/study.js');
  const { checkedRows, reviewStudy } = await import('../experiment/check.js');
  const study = compileStudy(text, modelFor(model, text));
  let rows = 0;
  const scenarios: Scenario[] = [];
  for await (const { scenario } of checkedRows(study)) {
    rows += 1;
    if (scenario) scenarios.push(scenario);
  }
  const bound = reviewStudy(study, rows, scenarios);
  const { diagnostics, repeats, variants, maxCostUsd } = study;
  const retries = retriesFor([...modelsOf(study), ...study.scorers.models], true);
  const trials = rows * repeats * variants.length;
  return {
    report: { diagnostics: diagnostics.list(), limits: { max_cost_usd: maxCostUsd }, rows, trials, bound, retries },
    diagnostics,
  };
}

function retriesFor(models: Model[], isInSweep: boolean): Retries {
  const most: Retries = {};
  for (const model of models)
    most[modelString(model)] = Math.max(most[modelString(model)] ?? 0, retriesOf(model, isInSweep));
  return most;
}
