import { basename, dirname, join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { isObject } from '../base/json.js';
import type { InnerPlan, Scope } from '../kit/definition.js';
import { type Definition, parsePath } from '../kit/definition.js';
import { AGENT_LIMITS } from '../plan/limits.js';
import { Runner } from '../runner/runner.js';
import { PlanError } from '../syntax/diagnostics.js';
import type { Field } from '../syntax/fields.js';
import { paramsSetIn } from '../syntax/params.js';
import { boundOf, countToolCalls } from './bound.js';
import type { Compiled, Overrides, PlanNesting, PlanText } from './compiled.js';
import { Graph } from './graph.js';
import { type OuterLimits, pickDeclared } from './read-limits.js';

const MAX_DEPTH = 10;
/** A plan that names another twice at each level would otherwise double the work each time. */
const MAX_INNER_PLANS = 500;

/** Compiles the plans that one plan's agents run, and adds what they need to what it needs. */
export class InnerPlans {
  readonly compiled: Compiled[] = [];

  constructor(
    private readonly outer: PlanText,
    private readonly nesting: PlanNesting,
    private readonly limits: OuterLimits,
    private readonly compile: (text: PlanText, overrides: Overrides) => Compiled,
  ) {}

  read(field: Field, definition: Definition): InnerPlan | undefined {
    const { fields, scope } = definition;
    const { document, sources } = this.outer;
    const params = paramsSetIn(fields.get('set'));
    const lentModel = fields.has('model') ? definition.model() : undefined;
    const path = parsePath(field);
    if (path === undefined) return undefined;
    const files = [...this.nesting.files, resolve(sources.folder, basename(document.file))];
    const problem = this.problemWith(resolve(sources.folder, path), files);
    if (problem) return field.error(problem);
    try {
      const text = {
        document: { file: join(dirname(document.file), path), text: sources.read(path).text },
        sources: sources.within(path),
      };
      const declared = { ...this.limits.declared, ...pickDeclared(definition.limits, AGENT_LIMITS, [fields]) };
      const outer = {
        models: scope.models,
        nesting: { ...this.nesting, files },
        limits: { ...this.limits, declared },
        hasEnvironment: scope.hasEnvironment,
      };
      return this.adopt(
        this.compile(text, {
          params,
          lentModel,
          texts: scope.texts.archived,
          outer,
        }),
        scope,
      );
    } catch (error) {
      if (!(error instanceof SimAgentError)) throw error;
      if (!(error instanceof PlanError)) return field.error(error.message);
      field.error(`The plan ${path} has errors.`);
      return void fields.diagnostics.adopt(error.source);
    }
  }

  private problemWith(file: string, files: string[]): string | undefined {
    if (files.includes(file)) {
      const circle = [...files.slice(files.indexOf(file)), file].map((each) => basename(each));
      return `A plan cannot contain itself: ${circle.join(' -> ')}. Use a loop to repeat work.`;
    }
    if (files.length > MAX_DEPTH) return `Plans nest deeper than the limit of ${MAX_DEPTH}. Flatten some.`;
    return ++this.nesting.compiled.count > MAX_INNER_PLANS
      ? `There are more than the limit of ${MAX_INNER_PLANS} inner plans. Use (samples N) to repeat one.`
      : undefined;
  }

  private adopt(compiled: Compiled, { models, texts, needs }: Scope): InnerPlan {
    const { plan } = compiled;
    this.compiled.push(compiled);
    for (const [model, place] of compiled.models.used) models.used.set(model, place);
    Object.assign(texts.used, compiled.texts.used);
    needs.sandbox ||= plan.needs.sandbox;
    needs.programs.push(...plan.needs.programs);
    needs.archives.push(...plan.needs.archives);
    needs.mounts.push(...plan.needs.mounts);
    needs.environmentMounts.push(...plan.needs.environmentMounts);
    needs.apartMounts.push(...plan.needs.apartMounts);
    needs.apartCopies.push(...plan.needs.apartCopies);
    needs.apartScripts.push(...plan.needs.apartScripts);
    needs.actsInEnvironment ||= plan.needs.actsInEnvironment;
    needs.programFolders.push(...plan.needs.programFolders);
    needs.serverFolders.push(...plan.needs.serverFolders);
    needs.hooks.push(...plan.needs.hooks);
    needs.servers.push(...plan.needs.servers);
    needs.commands.push(...plan.needs.commands);
    const { calls, byAgent } = boundOf(new Graph(plan)).bound;
    return {
      calls,
      toolCalls: countToolCalls(plan, byAgent),
      templates: [...compiled.declared.values()].flatMap(({ definition }) => definition.templates),
      passesInputOn: [...plan.agents.values()].some(({ behaviour }) => behaviour.passesInputOn),
      async run(input, { percept }, place) {
        const runner = await Runner.runInner(plan, place, input, percept);
        const { output = null, source, author = '' } = runner.output ?? {};
        // A pick's probabilities belong to its output. Other details describe the inner plan alone.
        const details = isObject(source) && 'probabilities' in source ? runner.details.get(author)?.value : undefined;
        return { output, source, details, taints: runner.taints };
      },
    };
  }
}
