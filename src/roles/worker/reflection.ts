import { canonicalJson } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { callHook } from '../../effects/kinds/hook.js';
import type { Definition } from '../../kit/definition.js';
import { JsonCall } from '../../kit/json/json-call.js';
import { readVerdict, type Verdict, verdictSchema, verdictShape } from '../../kit/json/verdict.js';
import { ANY_VALUE, type TemplateOrHook, withPrompt } from '../../kit/prompt.js';
import { Template } from '../../kit/templates/template.js';
import type { Conversation } from '../../models/conversation.js';
import type { Context } from '../../plan/plan.js';
import type { Draft } from './draft.js';
import { drafterOf } from './drafter.js';

/** One part of a worker's reflection. `system` is the start of its conversation. */
interface ReflectionPart<Value> {
  calls: number;
  run(context: Context, effects: Effects, system: Conversation | null): Promise<Value>;
}

interface Reflection {
  calls: number;
  refine(first: Draft, context: Context, effects: Effects, system: Conversation | null): Promise<Draft>;
}

const STATUSES = ['ok', 'revise'];

export function reflectionOf(definition: Definition, names: string[]): Reflection | undefined {
  const criticStage = definition.templateOrHook('self-critic', verdictShape(STATUSES), names);
  const revisionStage = definition.templateOrHook('revision', ANY_VALUE, names);
  if (!criticStage !== !revisionStage)
    definition.fields.error('To reflect, a worker needs both (self-critic …) and (revision …). Add the other.');
  const cycles = definition.limits.max_self_cycles;
  if (!criticStage || !revisionStage || cycles === 0) return undefined;
  const critic = criticOf(criticStage, definition);
  const reviser = reviserOf(revisionStage, definition);

  return {
    calls: cycles * critic.calls + (cycles - 1) * reviser.calls,
    async refine(first, context, effects, system) {
      if (first.flaws.includes('refused')) return first;
      let draft = first;
      const earlier = new Set<string>();
      for (let cycle = 1; ; cycle++) {
        const judged = { ...context, draft: draft.value, critique: null };
        const verdict = await effects.withinBudget(() => critic.run(judged, effects.step('critique'), system));
        if (!verdict || verdict.status === 'ok') return draft;
        const { critique = null } = verdict;
        if (cycle === cycles) return { ...draft, flaws: [...draft.flaws, 'max_self_cycles'] };
        earlier.add(canonicalJson(draft.value));
        const revised = await effects.withinBudget(() =>
          reviser.run({ ...judged, critique }, effects.step('revise'), system),
        );
        if (!revised) return draft;
        if (revised.flaws.includes('refused')) return { ...draft, flaws: [...draft.flaws, 'refused'] };
        draft = revised;
        effects.noteDraft(draft.value);
        if (earlier.has(canonicalJson(draft.value))) return { ...draft, flaws: [...draft.flaws, 'stagnation'] };
      }
    },
  };
}

function criticOf(stage: TemplateOrHook<Verdict>, definition: Definition): ReflectionPart<Verdict> {
  if (!(stage instanceof Template))
    return { calls: stage.calls, run: (context, effects) => callHook(effects, stage, context) };
  const { texts } = definition.scope;
  const call = new JsonCall<Verdict>(definition.model(), verdictSchema(STATUSES), 0, texts);
  const request = texts.get('selfVerdict')();
  return {
    calls: call.calls,
    run: async (context, effects, system) =>
      readVerdict(
        await call.attempt(effects, withPrompt(system, stage.renderPrompt(context), request), context.draft),
        'revise',
      ),
  };
}

function reviserOf(stage: TemplateOrHook<Draft['value']>, definition: Definition): ReflectionPart<Draft> {
  if (!(stage instanceof Template)) {
    return {
      calls: stage.calls,
      run: async (context, effects) => ({ value: await callHook(effects, stage, context), flaws: [] }),
    };
  }
  const drafter = drafterOf(definition);
  return {
    calls: drafter.calls,
    run: (context, effects, system) => drafter.draft(effects, withPrompt(system, stage.renderPrompt(context))),
  };
}
