import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { suggest } from '../base/text.js';
import { boundOf } from '../compiler/bound.js';
import type { Compiled } from '../compiler/compiled.js';
import { Graph } from '../compiler/graph.js';
import type { Schedule } from '../journal/schemas/sweep-events.js';
import { isPairwise } from '../journal/trial-scores.js';
import { Template } from '../kit/templates/template.js';
import type { Model } from '../models/model.js';
import { listScoreNames } from '../scoring/method.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { listAgents } from '../study/variants.js';
import { PlanError } from '../syntax/diagnostics.js';
import type { Field, Fields } from '../syntax/fields.js';
import { keyword } from '../syntax/form.js';
import { formToJson } from '../syntax/params.js';
import { compileEdit } from './edits.js';

/** One way in which a child may differ from its parent. */
export type ChildChange =
  | { kind: 'tune'; agent: string; field: string }
  | { kind: 'demos'; agent: string; count: number }
  | { kind: 'vary'; param: string; values: Json[] }
  | { kind: 'tune-plan' };

/** `(optimize …)`, checked. */
export interface OptimizeSettings {
  field: Field;
  scorer: string;
  /** Without it, shares of all the rows. */
  split: Schedule['split'] | undefined;
  changes: ChildChange[];
  proposer: Model | undefined;
  repairs: number;
  generations: number;
  children: number;
  maxCallsPerTrial: number;
}

const MOST = { generations: 100, children: 100, repairs: 10, demos: 20 };
/** Ollama's usual 4,096 tokens do not hold the guide to the language, let alone the plan and its feedback. */
const CONTEXT_WITH_GUIDE = 16_384;

export function readSettings(study: Study): OptimizeSettings {
  const { optimize: field, variants, scorers, diagnostics } = study;
  if (!field)
    throw new SimAgentError(
      `${study.document.file} has no (optimize SCORER …). Add one, or run it with "sim-agent sweep".`,
    );
  const fields = field.fields('An optimisation', 1);
  const changes = readChanges(fields, variants);
  const proposerField = fields.get('proposer');
  if (changes.some(needsProposer) && !proposerField)
    field.error('To tune, a model has to write the new text. Add (proposer MODEL).');
  const proposer = proposerField && study.scope.models.own(proposerField, proposerField.form);
  const settings = {
    field,
    scorer: field.at(0).choice(listScoreNames(scorers.list), true) ?? '',
    split: readSplit(fields.get('split')),
    changes,
    proposer: proposer && withRoomForGuide(proposer, changes),
    repairs: fields.get('repairs')?.integer(0, MOST.repairs) ?? 0,
    generations: fields.get('generations')?.integer(0, MOST.generations) ?? (changes.length > 0 ? 4 : 0),
    children: fields.get('children')?.integer(1, MOST.children) ?? 8,
    maxCallsPerTrial:
      fields.get('max-calls-per-trial')?.integer(1) ??
      Math.max(...variants.map(({ compiled }) => mostCallsOf(compiled))),
  };
  fields.finish();
  if (changes.length === 0 && (settings.generations > 0 || variants.length < 2) && diagnostics.errorCount === 0)
    field.error('Nothing may change. Add (tune AGENT FIELD), (demos AGENT N), (vary PARAM VALUE…) or (tune-plan).');
  const obstacle = obstacleIn(study);
  if (obstacle) field.error(`An optimisation cannot have ${obstacle}. Remove that.`);
  diagnostics.throwIfErrors();
  study.varied ??= changes.flatMap((change) => compileVaried(study, change));
  return settings;
}

function withRoomForGuide(proposer: Model, changes: ChildChange[]): Model {
  const { provider, options } = proposer;
  const takesContext = provider.server !== undefined && !provider.unsupported.includes('context');
  if (!takesContext || options.context !== undefined || !changes.some(({ kind }) => kind === 'tune-plan'))
    return proposer;
  return { ...proposer, options: { ...options, context: CONTEXT_WITH_GUIDE }, mayLowerContext: true };
}

/** A value may name a host or a command that no variant has. One that does not compile is never run. */
function compileVaried(study: Study, change: ChildChange): Compiled[] {
  if (change.kind !== 'vary') return [];
  return study.variants.flatMap((variant, at) =>
    (appliesTo(change, variant.compiled) ? change.values : []).flatMap((value) => {
      try {
        const params = { ...variant.compiled.set, [change.param]: value };
        return compileEdit(study, { variant: at, text: variant.compiled.document.text, files: {} }, { params });
      } catch (error) {
        if (error instanceof PlanError) return [];
        throw error;
      }
    }),
  );
}

export function needsProposer({ kind }: ChildChange): boolean {
  return kind === 'tune' || kind === 'tune-plan';
}

export function mostCallsOf({ plan }: Compiled): number {
  return boundOf(new Graph(plan)).bound.calls;
}

export function templateOf({ declared }: Compiled, agent: string, field: string): Template | undefined {
  const stage = declared.get(agent)?.definition.stages.get(field);
  return stage instanceof Template ? stage : undefined;
}

export function appliesTo(change: ChildChange, compiled: Compiled): boolean {
  if (change.kind === 'vary') return Object.hasOwn(compiled.plan.params, change.param);
  return (
    change.kind === 'tune-plan' ||
    templateOf(compiled, change.agent, change.kind === 'tune' ? change.field : 'prompt') !== undefined
  );
}

function obstacleIn({ dataset, variants, scorers }: Study): string | undefined {
  if (dataset.isScenarios) return 'scenarios as its rows';
  if (variants.some(({ oracles }) => oracles.length > 0)) return 'an oracle, since a rewrite could then read the gold';
  if (scorers.list.some(({ method }) => isPairwise(method)))
    return 'a pairwise judge, since it needs scores that stand alone';
  if (scorers.list.some(({ of }) => of)) return 'a scorer with (of …), whose agent a rewrite could remove';
  return scorers.list.some(({ each, method }) => each && method.calls > 0)
    ? 'a judge with (each …), whose calls a rewrite could multiply'
    : undefined;
}

function readSplit(field: Field | undefined): Schedule['split'] | undefined {
  const fields = field?.fields('A split');
  const size = (name: string, least: number): number => fields?.require(name)?.integer(least) ?? least;
  const split = { feedback: size('feedback', 0), selection: size('selection', 1), test: size('test', 1) };
  fields?.finish();
  return fields && split;
}

function readChanges(fields: Fields, variants: Variant[]): ChildChange[] {
  const plans = variants.map(({ compiled }) => compiled);
  const agentIn = (field: Field): string | undefined => field.at(0).choice(listAgents(variants), true);
  const checked = (field: Field, change: ChildChange & { agent: string }, name: string): ChildChange[] => {
    if (plans.some((plan) => appliesTo(change, plan))) return [change];
    const own = plans.flatMap((plan) =>
      [...(plan.declared.get(change.agent)?.definition.stages.keys() ?? [])].filter((each) =>
        templateOf(plan, change.agent, each),
      ),
    );
    return (
      field.error(`${change.agent} has no template "${name}", and a hook cannot be changed.${suggest(name, own)}`) ?? []
    );
  };
  const tunes = fields.each('tune').flatMap((field) => {
    const agent = agentIn(field);
    const names = field.values.length > 1 ? field.words(1).map(({ text }) => keyword(text)) : ['prompt'];
    return agent === undefined
      ? []
      : names.flatMap((name) => checked(field, { kind: 'tune', agent, field: name }, name));
  });
  const demos = fields.each('demos').flatMap((field) => {
    const [agent, count = 1] = [agentIn(field), field.at(1).integer(1, MOST.demos)];
    return agent === undefined ? [] : checked(field, { kind: 'demos', agent, count }, 'prompt');
  });
  const varied = fields.each('vary').flatMap((field): ChildChange[] => {
    const param = field.at(0).choice(
      plans.flatMap(({ plan }) => Object.keys(plan.params)),
      true,
    );
    if (field.values.length < 2) field.error('Write it as (vary PARAM VALUE…).');
    return param === undefined ? [] : [{ kind: 'vary', param, values: field.values.slice(1).map(formToJson) }];
  });
  return [...tunes, ...demos, ...varied, ...(fields.get('tune-plan') ? [{ kind: 'tune-plan' as const }] : [])];
}
