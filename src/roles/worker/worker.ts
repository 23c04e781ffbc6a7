import type { Json } from '../../base/json.js';
import type { Effects } from '../../runner/effects.js';
import { callHook } from '../../runner/hook-call.js';
import type { Behaviour, Context, Move } from '../../runner/plan.js';
import type { Definition } from '../kit/definition.js';
import { ANY_VALUE, asksOf, evaluate, opening, PROMPT, TEXT, withPrompt } from '../kit/prompt.js';
import { type Draft, drafterOf } from './drafter.js';
import { reflectionOf } from './reflection.js';

const DONE: Move = { verdict: 'done', route: 'send-to' };

export function worker(definition: Definition): Behaviour {
  definition.route('send-to');
  const system = definition.stage('system', TEXT);
  const prompt = definition.stage('prompt', PROMPT);
  const compute = definition.hook('compute-file', ANY_VALUE);
  if (!prompt === !compute)
    definition.fields.error('A worker needs either (prompt "…") or (compute-file "…"). Give it one of them.');
  const drafter = prompt && drafterOf(definition);
  const reflection = reflectionOf(definition, []);

  const attempt = async (context: Context, effects: Effects): Promise<Json> => {
    const before = system ? await opening(system, context, effects) : null;
    let draft: Draft = { value: null, flaws: [] };
    if (compute) draft.value = await callHook(effects, compute, context);
    if (prompt && drafter)
      draft = await drafter.draft(effects, withPrompt(before, await evaluate(prompt, context, effects)));
    if (reflection) draft = await reflection.refine(draft, context, effects, before);
    for (const flaw of draft.flaws) effects.taint(flaw);
    return draft.value;
  };

  return {
    handles: 'makes',
    moves: [DONE],
    calls: asksOf(system, prompt, compute) + (drafter?.calls ?? 0) + (reflection?.calls ?? 0),
    async activate(context, effects) {
      const [output = null] = await effects.all('sample', 1, (branch) => attempt(context, branch));
      return { move: DONE, output };
    },
  };
}
