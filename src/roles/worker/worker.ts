import { asText, type Json } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { callHook } from '../../effects/kinds/hook.js';
import type { Behaviour, Context, Move } from '../../plan/plan.js';
import type { Definition } from '../kit/definition.js';
import { ANY_VALUE, asksOf, evaluate, opening, PROMPT, TEXT, withPrompt } from '../kit/prompt.js';
import { Thread } from '../kit/thread.js';
import { type Draft, drafterOf } from './drafter.js';
import { itemsOf, MAX_TRIES } from './items.js';
import { reflectionOf } from './reflection.js';

/** One independent try at an output, with its own reflection. */
interface Try {
  calls: number;
  drafts: number;
  run(context: Context, effects: Effects): Promise<Json>;
}

const DONE: Move = { verdict: 'done', route: 'send-to' };

export function worker(definition: Definition): Behaviour {
  definition.route('send-to');
  const items = itemsOf(definition);
  const samplesField = definition.fields.get('samples');
  const samples = samplesField?.integer(1, MAX_TRIES);
  const attempt = tryOf(definition, items ? ['item', 'index'] : []);
  if (samplesField && (samples ?? 1) > 1 && definition.has('prompt')) definition.warnIfNotRandom(samplesField);
  const tries = (items?.max ?? 1) * (samples ?? 1);

  const sampled = async (context: Context, effects: Effects): Promise<Json> => {
    const outputs = await effects.asManyAsFit('sample', samples ?? 1, (branch) => attempt.run(context, branch));
    return samples === undefined ? (outputs[0] ?? null) : outputs;
  };
  return {
    handles: 'makes',
    moves: [DONE],
    promptFields: ['system', 'prompt'],
    calls: (items?.asks ?? 0) + tries * attempt.calls,
    drafts: tries * attempt.drafts,
    async activate(context, effects) {
      if (!items) return { move: DONE, output: await sampled(context, effects) };
      const contexts = (await items.list(context, effects)).map((item, index) => ({ ...context, item, index }));
      return {
        move: DONE,
        output: await effects.asManyAsFit('item', contexts.length, (branch, index) =>
          sampled(contexts[index] as Context, branch),
        ),
      };
    },
  };
}

function tryOf(definition: Definition, names: string[]): Try {
  const system = definition.templateOrHook('system', TEXT, names);
  const prompt = definition.templateOrHook('prompt', PROMPT, names);
  const compute = definition.hook('compute-file', ANY_VALUE);
  if (!prompt === !compute)
    definition.fields.error('A worker needs either (prompt "…") or (compute-file "…"). Give it one of them.');
  const hasHistory = !compute && definition.fields.get('history')?.boolean();
  const drafter = prompt && drafterOf(definition);
  const reflection = reflectionOf(definition, names);

  return {
    calls: asksOf(system, prompt, compute) + (drafter?.calls ?? 0) + (reflection?.calls ?? 0),
    drafts: reflection ? definition.limits.max_self_cycles : 1,
    async run(context, effects) {
      const start = system ? await opening(system, context, effects) : null;
      const thread = hasHistory ? effects.kept(() => new Thread()) : undefined;
      const asked =
        prompt && withPrompt(thread ? thread.after(start) : start, await evaluate(prompt, context, effects));
      let draft: Draft = { value: compute ? await callHook(effects, compute, context) : null, flaws: [] };
      if (asked && drafter) draft = await drafter.draft(effects, asked);
      effects.noteDraft(draft.value);
      if (reflection) draft = await reflection.refine(draft, context, effects, start);
      for (const flaw of draft.flaws) effects.taint(flaw);
      if (asked) thread?.add(asked, asText(draft.value));
      return draft.value;
    },
  };
}
