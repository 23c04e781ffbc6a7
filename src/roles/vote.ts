import { asText, canonicalJson, type Json } from '../base/json.js';
import { pick } from '../base/random.js';
import type { Effects } from '../runner/effects.js';
import { callHook } from '../runner/hook-call.js';
import type { Behaviour, Context, Move } from '../runner/plan.js';
import type { Definition } from './kit/definition.js';
import { ANY_VALUE } from './kit/prompt.js';

const DONE: Move = { verdict: 'done', route: 'send-to' };

export function vote(definition: Definition): Behaviour {
  const { fields } = definition;
  definition.route('send-to');
  const pattern = fields.get('extract')?.pattern();
  const hook = definition.hook('extract-file', ANY_VALUE, false);
  if (pattern && hook) fields.error('(extract …) and (extract-file …) cannot both stand here. Keep one.');
  const tie = fields.get('tie')?.choice(['first', 'random']);

  const answerIn = async (ballot: Json, context: Context, effects: Effects): Promise<Json> => {
    if (pattern) return pattern.extract(asText(ballot)) ?? null;
    const answer = hook ? await callHook(effects, hook, { ...context, draft: ballot }) : ballot;
    return typeof answer === 'string' ? answer.trim() || null : answer;
  };

  return {
    handles: 'makes',
    moves: [DONE],
    calls: 0,
    async activate(context, effects) {
      const counts = new Map<string, { answer: Json; votes: number }>();
      let abstentions = 0;
      for (const ballot of effects.site.inbox.flatMap(({ output }) => flatten(output))) {
        const answer = await answerIn(ballot, context, effects);
        const key = canonicalJson(answer);
        if (answer === null) abstentions += 1;
        else counts.set(key, { answer, votes: (counts.get(key)?.votes ?? 0) + 1 });
      }
      const tally = [...counts.values()].sort((left, right) => right.votes - left.votes);
      const leaders = tally.filter(({ votes }) => votes === tally[0]?.votes);
      const winner = tie === 'random' ? pick(leaders, effects.random('tie')) : leaders[0];
      if (!winner) effects.taint('no_answer');
      return { move: DONE, output: winner?.answer ?? null, details: { tally, abstentions } };
    },
  };
}

function flatten(output: Json): Json[] {
  return Array.isArray(output) ? output.flatMap(flatten) : [output];
}
