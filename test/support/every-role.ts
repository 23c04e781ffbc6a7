import { moodyModel } from './generated-plans.ts';
import { pick } from './mutations.ts';
import { hook } from './study.ts';

export const EVERY_ROLE_FILES = {
  'ask.mjs': hook("async ({ ask, random }) => [await ask('one'), random() < 0.5 ? await ask('two') : ''].join()"),
  'items.mjs': hook('({ random }) => [1, 2, 3].slice(Math.floor(random() * 3))'),
  'verify.mjs': hook("({ random }) => ({ status: random() < 0.8 ? 'ok' : 'fail' })"),
  'count.mjs': hook('({ state }) => ({ output: state.count ?? 0, state: { count: (state.count ?? 0) + 1 } })'),
};

/**
 * A line of all the roles in a drawn order, with drawn options. Gives the plan, and each agent's targets.
 * With `most`, it has only so many of them, and all the blocks of `more`. `declared` goes at the plan's top.
 */
export function everyRolePlan(random, { most = Number.POSITIVE_INFINITY, more = [], declared = '' } = {}) {
  const upTo = (most) => 1 + Math.floor(random() * most);
  const prompt = '(prompt "{{ input }} {{ from }} {{ draft }} {{ critique }}")';
  const worker = `(role worker) ${prompt}`;
  const blocks = [
    (a, _, next) => ({
      [a]: [
        `${worker} (history true) (self-critic "c {{ draft }}") (revision "r {{ critique }}") (limits (max_self_cycles ${upTo(3)}))`,
        { 'send-to': next },
      ],
    }),
    (a, _, next) => ({
      [a]: [
        '(role worker) (prompt-file "ask.mjs") (limits (max_hook_calls 2)) (for-each-file "items.mjs" (max 3))',
        { 'send-to': next },
      ],
    }),
    (a, b, next) => ({
      [a]: [`${worker} (samples ${upTo(4)})`, { 'send-to': b }],
      [b]: ['(role vote) (tie random)', { 'send-to': next }],
    }),
    (a, b, next) => ({
      [a]: [`${worker} (samples ${2 + upTo(4)}) (stop-when-agreed any 0.8)`, { 'send-to': b }],
      [b]: ['(role vote) (answer any)', { 'send-to': next, 'on-split (below 0.7)': `${b}x` }],
      [`${b}x`]: [
        `(role worker) (prompt "{{ details.${b}.tally }} {{ previous }}") (for-each-file "items.mjs" (max 2) (rest drop) (in-order true))`,
        { 'send-to': `${a}r` },
      ],
      [`${a}r`]: [`(role router) ${prompt}`, { 'route x': next, otherwise: next }],
    }),
    (a, b, next) => ({
      [a]: [worker, { 'send-to': b }],
      [b]: [`(role critic) ${prompt} (repairs 1) (limits (max_pingpong ${upTo(3)}))`, { 'on-ok': next, 'on-fail': a }],
    }),
    (a, b, next) => ({
      [a]: [worker, { 'send-to': b }],
      [b]: [`(role simulation) ${prompt} (repairs 2)`, { 'on-proceed': next, 'on-abort': a }],
    }),
    (a, b, next) => ({
      [a]: [`(role loop) (times ${upTo(2)})`, { 'on-repeat': b, 'on-done': next }],
      [b]: [worker, { 'send-to': a }],
    }),
    (a, b, next) => ({
      [a]: [`(role router) ${prompt} (repairs 2)`, { 'route x': b, 'route y': next }],
      [b]: [worker, { 'send-to': next }],
    }),
    (a, b, next) => ({
      [a]: [worker, { 'send-to': `${b} ${b}x` }],
      [b]: [worker, { 'send-to': `${a}j` }],
      [`${b}x`]: [worker, { 'send-to': `${a}j` }],
      [`${a}j`]: [`${worker} (wait-for ${b} ${b}x)`, { 'send-to': next }],
    }),
    (a, _, next) => ({
      [a]: [
        `(role search) ${pick(['(beam 2)', '(strategy mcts) (iterations 3)'], random)} (width 2) (limits (max_depth 2))
      (propose "p {{ steps }}" (samples 2)) (verify-file "verify.mjs") (score "s {{ steps }}" (samples ${upTo(2)}))`,
        { 'send-to': next },
      ],
    }),
    (a, _, next) => ({
      [a]: [
        `(role actor) (tools count memory_recall) (guard (review "{{ action }}")) (limits (max_tool_calls ${upTo(3)}))`,
        { 'send-to': next },
      ],
    }),
  ]
    .map((block) => [random(), block])
    .sort(([left], [right]) => left - right)
    .slice(0, most);
  for (const block of more) blocks.splice(Math.floor(random() * (blocks.length + 1)), 0, [0, block]);
  const agents = Object.entries(
    Object.assign(
      { Start: [worker, { 'send-to': 'A0' }], [`A${blocks.length}`]: [`(role chief) ${prompt}`, {}] },
      ...blocks.map(([, block], at) => block(`A${at}`, `B${at}`, `A${at + 1}`)),
    ),
  );
  const text = agents.map(
    ([name, [fields, routes]]) =>
      `(agent ${name} ${fields} ${Object.entries(routes)
        .map(([route, to]) => `(${route} ${to})`)
        .join(' ')})`,
  );
  return {
    plan: `(system (entry Start) (tool count (file "count.mjs"))${declared}\n${text.join('\n')})`,
    targets: Object.fromEntries(agents.map(([name, [, routes]]) => [name, Object.values(routes).join(' ').split(' ')])),
  };
}

export function everyRoleModel(request) {
  const { seed, schema, tools } = request;
  if (tools.length > 0 && seed % 4 > 0)
    return { toolCalls: [{ name: ['count', 'memory_recall', 'nothing'][seed % 3], arguments: { query: 'text' } }] };
  return schema?.properties.score && seed % 9 > 0 ? `{"score": ${(seed % 10) / 10}}` : moodyModel(request);
}
