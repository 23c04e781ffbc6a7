import { asText } from '../../base/json.js';
import { callHook } from '../../effects/kinds/hook.js';
import type { Definition } from '../../kit/definition.js';
import { ANY_VALUE, countAsks, evaluatePrompt, opening, PROMPT, TEXT, withPrompt } from '../../kit/prompt.js';
import { Thread } from '../../kit/thread.js';
import { MAX_TRIES } from '../../kit/tries/items.js';
import type { Try } from '../../kit/tries/repeated.js';
import { repeated } from '../../kit/tries/repeated.js';
import type { Behaviour } from '../../plan/plan.js';
import type { Draft } from './draft.js';
import { drafterOf } from './drafter.js';
import { identifyFirstCall } from './first-call.js';
import { reflectionOf } from './reflection.js';

export function worker(definition: Definition): Behaviour {
  const behaviour = repeated(definition, (names) => tryOf(definition, names));
  const samples = definition.fields.get('samples');
  if (samples && (samples.integer(1, MAX_TRIES) ?? 1) > 1 && definition.has('prompt'))
    definition.warnIfNotRandom(samples);
  return { ...behaviour, promptFields: ['system', 'prompt'] };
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
    calls: countAsks(system, prompt, compute) + (drafter?.calls ?? 0) + (reflection?.calls ?? 0),
    drafts: reflection ? definition.limits.max_self_cycles : 1,
    firstCallId: drafter && identifyFirstCall(drafter.config, [system, prompt], definition.scope.params),
    async run(context, effects) {
      const start = system ? await opening(system, context, effects) : null;
      const thread = hasHistory ? effects.kept(() => new Thread()) : undefined;
      const asked =
        prompt && withPrompt(thread ? thread.after(start) : start, await evaluatePrompt(prompt, context, effects));
      let draft: Draft = { value: compute ? await callHook(effects, compute, context) : null, flaws: [] };
      if (asked && drafter) draft = await drafter.draft(effects, asked);
      effects.noteDraft(draft.value);
      if (reflection) draft = await reflection.refine(draft, context, effects, start);
      for (const flaw of draft.flaws) effects.taint(flaw);
      if (asked) thread?.add(asked, asText(draft.value));
      return { output: draft.value, source: draft.source, details: draft.details };
    },
  };
}
