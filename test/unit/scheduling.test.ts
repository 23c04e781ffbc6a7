import { expect, test } from 'vitest';
import { hook, runPlan, verdict } from '../support/study.ts';

const worker = (name, fields = '', prompt = '{{ from }}') =>
  `(agent ${name} (role worker) (prompt "${prompt}") ${fields})`;
const gate = (name, fields, role = 'critic') => `(agent ${name} (role ${role}) (prompt "{{ draft }}") ${fields})`;
/** Workers say who they are, and gates give these verdicts in turn, and then ok. */
const scripted =
  (verdicts) =>
  ({ agent, activation, schema }) =>
    schema ? verdict(verdicts[agent]?.[activation - 1] ?? 'ok', `no ${activation}`) : `${agent}${activation}`;

test('deliveries are served first in, first out', async () => {
  const result = await runPlan(
    `(entry A) ${worker('A', '(send-to B C)')} ${worker('B', '(send-to D)')} ${worker('C')} ${worker('D')}`,
  );
  expect(result).toMatchObject({ status: 'completed', activations: ['A', 'B', 'C', 'D'], output: 'D' });
});

test('a join activates once, and sees its names in their order', async () => {
  const result = await runPlan(
    `(entry A B) ${worker('A', '(send-to J)')} ${worker('B', '(send-to J)')} ${worker('J', '(wait-for (B A))')}`,
  );
  expect(result.activations).toEqual(['A', 'B', 'J']);
  expect(result.prompts[2]).toBe('{"B":"B","A":"A"}');
});

test('a rejection brings the draft and the critique, and is not stored', async () => {
  const writer = worker('W', '(send-to G)', '{{ draft }}|{{ critique }}|{{ from }}|{{ all.W }}|{{ activation }}');
  const result = await runPlan(`(entry W) ${writer} ${gate('G', '(on-fail W)')}`, scripted({ G: ['fail'] }));
  expect([result.prompts[0], result.prompts[2]]).toEqual(['||{}|[]|1', 'W1|no 1|{}|["W1"]|2']);
  expect(result).toMatchObject({ output: 'W2', taints: [] });
});

test('rejection number max_pingpong passes with a taint, which the next author inherits', async () => {
  const plan = `(limits (max_pingpong 2)) (entry W) ${worker('W', '(send-to G)')} ${gate('G', '(on-fail W) (on-ok P)')} ${worker('P', '', '{{ from.W }}')}`;
  const result = await runPlan(plan, scripted({ G: ['fail', 'fail'] }));
  expect(result).toMatchObject({
    activations: ['W', 'G', 'W', 'G', 'P'],
    taints: [{ agent: 'G', reason: 'max_pingpong' }],
  });
  expect(result.prompts.at(-1)).toBe('W2');
});

test("a rejected draft's taints do not carry over", async () => {
  const gates = `${gate('G', '(on-fail W) (on-ok H) (limits (max_pingpong 1))')} ${gate('H', '(on-fail W)')}`;
  const result = await runPlan(
    `(entry W) ${worker('W', '(send-to G)')} ${gates}`,
    scripted({ G: ['fail'], H: ['fail'] }),
  );
  expect(result).toMatchObject({ output: 'W2', taints: [] });
});

test('a gate counts rejections by author', async () => {
  const plan = `(limits (max_pingpong 2)) (entry A B) ${worker('A', '(send-to G)')} ${worker('B', '(send-to G)')} ${gate('G', '(on-fail X)')} ${worker('X')}`;
  expect((await runPlan(plan, scripted({ G: ['fail', 'fail'] }))).activations).toEqual(['A', 'B', 'G', 'G', 'X', 'X']);
});

test('when a rejection redoes one branch, the join goes ahead with the older packet of the other', async () => {
  const plan = `(entry A B) ${worker('A', '(send-to J)')} ${worker('B', '(send-to J)')} ${worker('J', '(wait-for A B) (send-to G)')} ${gate('G', '(on-fail A)')}`;
  const result = await runPlan(plan, scripted({ G: ['fail'] }));
  expect(result.activations).toEqual(['A', 'B', 'J', 'G', 'A', 'J', 'G']);
  expect(result.prompts[5]).toBe('{"A":"A2","B":"B1"}');
});

test('of two waiting joins, the one upstream goes first, wherever it is declared', async () => {
  const joins = `${worker('Late', '(wait-for A Early) (send-to G)')} ${worker('Early', '(wait-for A B) (send-to Late)')}`;
  const plan = `(entry A B) ${joins} ${worker('A', '(send-to Late Early)')} ${worker('B', '(send-to Early)')} ${gate('G', '(on-fail A)')}`;
  expect((await runPlan(plan, scripted({ G: ['fail'] }))).activations.slice(5)).toEqual(['A', 'Early', 'Late', 'G']);
});

test('the same packet arriving twice keeps the taints of both', async () => {
  const strict = (name) => gate(name, '(on-ok J) (on-fail W) (limits (max_pingpong 1))');
  const plan = `(entry W) ${worker('W', '(send-to G H)')} ${strict('G')} ${strict('H')} ${worker('J', '(wait-for G H)', '{{ all.W }}')}`;
  const result = await runPlan(plan, scripted({ G: ['fail'], H: ['fail'] }));
  expect(result.taints.map(({ agent }) => agent)).toEqual(['G', 'H']);
  expect(result.prompts.at(-1)).toBe('["W1"]');
});

test('a join that never gets one of its names starves', async () => {
  const plan = `(entry A B) ${worker('A', '(send-to J)')} ${worker('B', '(send-to C)')} ${gate('C', '(on-ok J)', 'chief')} ${worker('J', '(wait-for A B)')}`;
  const result = await runPlan(plan, scripted({ C: ['fail'] }));
  expect(result).toMatchObject({ status: 'failed', reason: 'starved', taints: [{ agent: 'C', reason: 'rejected' }] });
  expect(result.error).toContain('J still waits for B');
});

test("a chief's stop ends the run at once", async () => {
  const result = await runPlan(
    `(entry A) ${worker('A', '(send-to C B)')} ${gate('C', '', 'chief')} ${worker('B')}`,
    scripted({ C: ['stop'] }),
  );
  expect(result).toMatchObject({ status: 'completed', activations: ['A', 'C'], output: 'A1' });
});

test("(result A) gives that author's latest packet, as the gates left it", async () => {
  const plan = `(result W) (entry W) ${worker('W', '(send-to G)')} ${gate('G', '(on-fail W) (on-ok P) (limits (max_pingpong 1))')} ${worker('P')}`;
  expect(await runPlan(plan, scripted({ G: ['fail'] }))).toMatchObject({
    output: 'W1',
    taints: [{ reason: 'max_pingpong' }],
    outputs: { W: 'W1', P: 'P1' },
  });
});

test('max_iterations ends a cycle, and the run keeps what it has', async () => {
  const result = await runPlan(`(limits (max_iterations 3)) (entry A) ${worker('A', '(send-to A)')}`, scripted({}));
  expect(result).toMatchObject({ status: 'limit', reason: 'max_iterations', output: 'A3' });
});

test("an agent's seeds and draws do not depend on the rest of the plan", async () => {
  const files = { 'draw.mjs': hook('({ random }) => [random(), random()]') };
  const shared = `${worker('W')} (agent D (role worker) (compute-file "draw.mjs"))`;
  const run = (entry, seed) =>
    runPlan(`(entry ${entry}) ${shared} ${worker('X')}`, ({ seed }) => String(seed), { files, seed });
  const [alone, crowded, reseeded] = [await run('W D', 1), await run('X D W', 1), await run('W D', 2)];
  expect(crowded.outputs).toMatchObject(alone.outputs);
  expect(reseeded.outputs.W).not.toBe(alone.outputs.W);
  expect(reseeded.outputs.D).not.toEqual(alone.outputs.D);
});

test('names that JavaScript objects have too are ordinary names', async () => {
  const result = await runPlan(
    `(entry __proto__) ${worker('__proto__', '(send-to constructor)')} ${worker('constructor', '', '{{ from }}')}`,
  );
  expect(result.prompts[1]).toBe('{"__proto__":"__proto__"}');
  expect(Object.keys(result.usage.byAgent)).toEqual(['__proto__', 'constructor']);
});
