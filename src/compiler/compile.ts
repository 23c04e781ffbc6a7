import { suggest } from '../base/text.js';
import { DeclaredTools } from '../kit/declared-tools.js';
import { readScope } from '../kit/scope.js';
import { CONTEXT_NAMES } from '../kit/templates/template.js';
import { Texts } from '../kit/texts.js';
import { ModelCatalog } from '../models/declaration.js';
import type { Model } from '../models/model.js';
import type { Plan } from '../plan/plan.js';
import { Diagnostics } from '../syntax/diagnostics.js';
import { Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { applyParams } from '../syntax/params.js';
import { parse } from '../syntax/parse.js';
import type { Compiled, Overrides, PlanText } from './compiled.js';
import { checkFlow } from './flow.js';
import { Graph } from './graph.js';
import { InnerPlans } from './inner-plans.js';
import { type Declared, readAgents } from './read-agents.js';
import { readEmbedder } from './read-embedder.js';
import { readPlanEnvironment } from './read-environment.js';
import { readPlanLimits } from './read-limits.js';

/** Checks a plan, and throws a `PlanError` with all of its errors. Runs no hook and no model. */
export function compile({ document, sources }: PlanText, overrides: Overrides = {}): Compiled {
  const diagnostics = new Diagnostics();
  const { root, params, set } = applyParams(
    parse(document, 'system', diagnostics),
    overrides.params ?? {},
    overrides.inheritedParams ?? {},
    diagnostics,
  );
  const fields = new Fields('A plan', root, root.items.slice(1), diagnostics);
  fields.each('params');
  const { variantLimits } = overrides;
  const { forInner, ...limited } = readPlanLimits(fields, variantLimits, overrides.outer?.limits);
  const models = new ModelCatalog(fields, sources, overrides.lentModel ?? overrides.outer?.models ?? overrides.model);
  const texts = new Texts(overrides.texts);
  const nesting = overrides.outer?.nesting ?? { files: [], compiled: { count: 0 } };
  const innerPlans = new InnerPlans({ document, sources }, nesting, forInner, compile);
  const environment = readPlanEnvironment(fields, sources, texts, overrides);
  const scope = readScope(fields, {
    hasEnvironment: environment !== undefined || overrides.outer?.hasEnvironment === true,
    sources,
    models,
    texts,
    params,
    names: CONTEXT_NAMES,
    tools: new DeclaredTools(fields.each('tool'), fields.get('state-file'), fields.each('mcp')),
    innerPlan: (field, definition) => innerPlans.read(field, definition),
  });
  if (environment) {
    scope.needs.sandbox = true;
    scope.needs.commands.push({ kind: 'environment', text: environment.text, variables: [] });
  }
  const declared = readAgents(fields, limited.limits, scope);
  const entry =
    (fields.get('entry') ?? fields.error('The plan has no entry. Add (entry AGENT), to say who starts.'))?.words() ??
    [];
  const result = fields.get('result')?.word();
  scope.tools.checkUse();
  const [subjectModel] = models.used.keys();
  const drivers = new Map(subjectModel ? [['driver', subjectModel]] : []);
  for (const [use, name] of Object.entries(overrides.drivers ?? {}))
    drivers.set(use, models.own(name, root, use === 'driver' ? '--driver-model' : `--${use}`) as Model);
  const swaps = models.prepareSwaps(overrides.swaps ?? [], root);
  const embedder = readEmbedder(fields, models);
  scope.embedder = embedder?.model;
  fields.finish();

  const plan: Plan = {
    agents: new Map([...declared].map(([name, { agent }]) => [name, agent])),
    entry: entry.map(({ text }) => text).filter((name) => declared.has(name)),
    result: result?.text,
    ...limited,
    params,
    models: [...models.used.keys()],
    needs: scope.needs,
    environment,
    drivers,
    swaps,
    embedder,
  };
  const graph = new Graph(plan);
  // A route that is missing or misspelt would make every name beyond it look as if it could never arrive.
  const routesAreKnown =
    checkNames(declared, entry, result, diagnostics) && [...plan.agents.values()].every(({ role }) => role !== '');
  checkFlow(graph, declared, entry, routesAreKnown, diagnostics);
  diagnostics.throwIfErrors();
  graph.placeJoins();
  return {
    document,
    sources,
    plan,
    set,
    model: overrides.model,
    variantLimits,
    studyEnvironment: overrides.environment,
    declared,
    entry,
    models,
    inner: innerPlans.compiled,
    texts,
    diagnostics,
  };
}

/** Returns whether every route leads to an agent. */
function checkNames(
  declared: Map<string, Declared>,
  entry: Form[],
  result: Form | undefined,
  diagnostics: Diagnostics,
): boolean {
  const all = [...declared.values()];
  const targets = all.flatMap(({ definition }) => [...definition.routes.values()].flat());
  for (const form of [...entry, ...targets, ...all.flatMap(({ waitFor }) => waitFor), ...(result ? [result] : [])]) {
    if (!declared.has(form.text))
      diagnostics.error(form, `There is no agent "${form.text}".${suggest(form.text, declared.keys())}`);
  }
  const roles = new Set<string>();
  for (const { agent, nameForm } of all) {
    const cure = agent.behaviour.cureForSecond;
    if (cure && roles.has(agent.role)) diagnostics.error(nameForm, `A plan has at most one ${agent.role}. ${cure}`);
    roles.add(agent.role);
  }
  const author = result && declared.get(result.text)?.agent;
  if (author && author.behaviour.handles !== 'makes' && author.behaviour.whenEmpty !== 'makes') {
    diagnostics.error(
      result,
      `The ${author.role} ${author.name} writes nothing of its own. Name the author of what it passes on.`,
    );
  }
  return targets.every(({ text }) => declared.has(text));
}
