import { expect } from 'vitest';
import { CIRCLES } from './images.ts';
import { hook } from './study.ts';
import { experiment, jsonl } from './sweeps.ts';

/** Looks the order up if it has a tool, and gives up on the second row. A call takes 10 tokens and gives 3. */
function deskModel({ messages, tools, schema }) {
  const usage = { inputTokens: 10, outputTokens: 3 };
  const isLost = messages.some(({ content }) => content.includes('order 2'));
  if (schema) return JSON.stringify({ reason: isLost ? 'It gave\nin.' : 'Fine.', score: 5 });
  if (tools.length > 0 && messages.at(-1).role === 'user')
    return { text: '', toolCalls: [{ name: 'look', arguments: { where: 'cellar' } }], ...usage };
  return { text: isLost ? '=I Give\n  up, caf\u00e9 "closed"\u001b[2J \ud83d' : 'shipped', ...usage };
}

/** Two rows, two repeats, a worker that sees an image, and an actor with a tool. */
export async function sweepDesk(scorers = '') {
  const model = '(model default "function:model.mjs" (price 1000 2000))';
  const user = experiment(
    `(dataset "rows.jsonl" (gold answer)) (repeats 2)
     (variant plain (plan "plain.sexpr")) (variant "../with_tool" (plan "actor.sexpr"))
     (scorer right (match exact)) ${scorers}`,
    {
      ...CIRCLES,
      'rows.jsonl': jsonl(
        [1, 2].map((n) => ({ question: `Where is order ${n}?`, image: 'red.png', answer: 'shipped' })),
      ),
      'model.mjs': hook(deskModel),
      'look.mjs': hook("() => ({ output: 'on the shelf' })"),
      'plain.sexpr': `(system ${model} (entry W) (agent W (role worker) (prompt "{{ input | question }}")))`,
      'actor.sexpr': `(system ${model} (schema Place (where string)) (tool look (input Place) (file "look.mjs"))
        (entry A) (agent A (role actor) (tools look) (prompt "{{ input.question }}")))`,
    },
  );
  const swept = await user.sweep(false);
  expect(swept.error).toBeNull();
  return { ...user, ...swept };
}
