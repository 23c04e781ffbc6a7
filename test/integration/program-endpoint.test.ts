import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { CLIENT, isAlive, programPlan } from '../support/programs.ts';
import { storedEvents } from '../support/records.ts';
import { eventsOf, hook, promptOf, study, until } from '../support/study.ts';
import { experiment, jsonl, ONE, range } from '../support/sweeps.ts';

const MODEL = `
  import { appendFileSync, existsSync } from 'node:fs';
  const near = (name) => new URL(name, import.meta.url);
  export default async ({ messages, seed }) => {
    const prompt = messages.at(-1).content;
    appendFileSync(near('calls'), prompt + '\\n');
    do await new Promise((resolve) => setTimeout(resolve, Math.random() * 20));
    while (prompt.startsWith('slow') && existsSync(near('hold')));
    return { text: prompt + ' ' + seed, inputTokens: 10, outputTokens: 5 };
  };`;

function withProgram(script, more, model) {
  const user = study({ 'plan.sexpr': programPlan(more, model), 'agent.mjs': CLIENT + script, 'model.mjs': MODEL });
  return { ...user, calls: () => (existsSync(user.path('calls')) ? user.read('calls').trimEnd().split('\n') : []) };
}

const WITH_CHILD = `
  import { spawn } from 'node:child_process';
  import { writeFileSync } from 'node:fs';
  writeFileSync('pids', process.pid + ' ' + spawn('sleep', ['1000']).pid);`;
const allGone = (user) =>
  expect.poll(() => user.read('pids').split(' ').filter(isAlive), { timeout: 10_000 }).toEqual([]);

test.each([
  ['one by one', 'for (;;) await ask("again").catch(() => {});'],
  ['five at once', 'for (;;) await Promise.allSettled([1, 2, 3, 4, 5].map(() => ask("again")));'],
])('a program that asks for ever, %s, makes exactly max_program_calls calls and leaves no process', async (_, loop) => {
  const user = withProgram(WITH_CHILD + loop, '(limits (max_program_calls 7))');
  expect((await SimAgent.check({ plan: user.path('plan.sexpr') })).bound.calls).toBe(7);
  const result = await user.run();
  expect([result.status, result.reason, result.usage.calls, user.calls().length]).toEqual([
    'limit',
    'max_program_calls',
    7,
    7,
  ]);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
  await allGone(user);
});

test("the run's own limits hold over requests that come at once", async () => {
  const user = withProgram('await Promise.all([1, 2, 3, 4, 5, 6].map((n) => ask("q" + n)));');
  user.write({
    'plan.sexpr': `(system (model default "function:model.mjs") (limits (max_calls 4))
      (entry Mine) (agent Mine (role program) (command "node" "agent.mjs")))`,
  });
  const result = await user.run();
  expect([result.reason, result.usage.calls, user.calls().length]).toEqual(['max_calls', 4, 4]);
  expect((await SimAgent.replay(result.journal)).usage.calls).toBe(4);
  expect((await SimAgent.resume(result.journal, { limits: { max_calls: 6 } })).status).toBe('completed');
  expect(user.calls()).toHaveLength(6);
});

test('no process outlives a kill -9 of sim-agent', async () => {
  const user = withProgram(`${WITH_CHILD} await ask('one'); setInterval(() => {}, 1000);`);
  const { child, done } = user.start('run plan.sexpr');
  await until(() => user.calls().length > 0);
  child.kill('SIGKILL');
  await done;
  await allGone(user);
});

const eight = (second) => `
  const prompts = ['a', '${second}', 'a', 'c', 'a', 'slow 1', 'slow 2', 'c'];
  const later = async (prompt) => { await new Promise((resolve) => setTimeout(resolve, Math.random() * 20)); return ask(prompt); };
  console.log((await Promise.all(prompts.map(later))).sort().join());`;

test('eight requests at once have one digest, and a resume or a fork pays for only what is missing', async () => {
  const user = withProgram(eight('b'));
  const runs = await Promise.all(range(20, () => user.run()));
  const [{ digest, output, journal }] = runs;
  expect([new Set(runs.map((run) => run.digest)).size, new Set(output.split(',')).size]).toEqual([1, 8]);

  rmSync(user.path('calls'));
  user.write({ hold: '' });
  const { child, done } = user.start('run plan.sexpr --journal-dir killed');
  await until(() => user.calls().length === 8);
  const folder = (await user.cli('list --journal-dir killed --json')).json()[0].journal;
  await until(() => user.read(join(folder, 'events.jsonl')).match(/"type":"outcome"/g)?.length === 6);
  child.kill('SIGKILL');
  await done;
  rmSync(user.path('hold'));
  expect((await SimAgent.resume(user.path(folder))).digest).toBe(digest);
  expect(user.calls().slice(8).sort()).toEqual(['slow 1', 'slow 2']);

  user.write({ 'agent.mjs': CLIENT + eight('edited') });
  await expect(SimAgent.resume(journal)).rejects.toThrow('agent.mjs has changed');
  expect((await SimAgent.fork(journal)).usage).toMatchObject({ calls: 8, liveCalls: 1 });
  rmSync(user.path('agent.mjs'));
  expect((await SimAgent.replay(journal)).output).toBe(output);
});

test('the endpoint is on loopback, wants its key, names what it refuses, and closes with the activation', async () => {
  const user = withProgram(`
    const messages = said('hi');
    const answers = [
      await post({ messages }, undefined, {}),
      await post({ messages }, undefined, { authorization: 'Bearer wrong' }),
      await post({ messages: said('x'.repeat(17 * 2 ** 20)) }),
      await post('{'),
      await post({ messages, n: 0 }),
      await post({ messages, logit_bias: { 1: 5 } }),
      await post({ messages: said([{ type: 'image_url', image_url: { url: 'x' } }]) }),
      await post({ input: 'hi' }, '/moderations'),
      await post({ messages, tools: [{ type: 'web_search_20250305', name: 'web_search' }] }, '/messages'),
      await post({ input: 'hi', tools: [{ type: 'code_interpreter', container: 'c' }] }, '/responses'),
      await post({ input: [{ role: 'user', content: [{ type: 'input_image', file_id: 'f' }] }] }, '/responses'),
      await post({ input: 'hi', background: true }, '/responses'),
      await post({ input: 'hi', previous_response_id: 'resp_1' }, '/responses'),
      await post({ input: [[1, 2]] }, '/embeddings'),
    ];
    console.log(JSON.stringify({ url, answers: answers.map(({ status, body }) => status + ' ' + body.error.message) }));`);
  const { output, journal } = await user.run();
  const { url, answers } = JSON.parse(output);
  const expected = [
    /^401/,
    /^401/,
    /^413.*16 MB/,
    /^400.*JSON/,
    /^400.* n cannot/,
    /^400.*logit_bias/,
    /^400.*A file is not a PNG/,
    /^400.*\/v1\/moderations/,
    /^400.*the tool web_search_20250305 cannot/,
    /^400.*the tool code_interpreter cannot/,
    /^400.*input\.0\.content\.0\.image_url is missing/,
    /^400.*background cannot/,
    /^400.*previous_response_id names resp_1/,
    /^400.*Send texts/,
  ];
  expect(answers).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/v1$/);
  await expect(fetch(url)).rejects.toThrow();
  expect(
    eventsOf(journal)
      .filter(({ type }) => type === 'warning')
      .at(-1).text,
  ).toContain('made no request');
  expect(user.calls()).toEqual([]);
});

test("the plan's model and options go first, a declared name picks its model, and a forced tool is called", async () => {
  const user = withProgram(`
    const tools = [{ type: 'function', function: { name: 'note', parameters: { type: 'object' } } }];
    const forced = await post({ messages: said('x'), tools, tool_choice: 'required' });
    const asked = { temperature: 2, top_p: 0.5, max_tokens: 9 };
    console.log(JSON.stringify([await ask('x', asked), await ask('x', { ...asked, model: 'other' }), forced.body.choices[0].message.tool_calls[0].function]));`);
  user.write({
    'plan.sexpr': programPlan(
      '',
      '"function:model.mjs" (temperature 0.1)) (model other "function:model.mjs" (max-tokens 77)',
    ),
    'model.mjs': hook(
      '({ options: o, messages }) => (messages.at(-1).content.includes("tool note") ? \'Sure: {"a": 1}\' : [o.temperature, o.topP, o.maxTokens].join())',
    ),
  });
  expect(JSON.parse((await user.run()).output)).toEqual([
    '0.1,0.5,9',
    '2,0.5,77',
    { name: 'note', arguments: '{"a":1}' },
  ]);
});

test("a program gets its input, and not the keys of the plan's models", async () => {
  const user = withProgram(
    'console.log(process.env.MY_KEY, key.length > 30, (await process.stdin.toArray()).join(""));',
    '(input "Say {{ input }}")',
    '"openai:m" (host "https://llm.invalid") (api-key-env MY_KEY)',
  );
  const { json } = await user.cli('run plan.sexpr --input hi --allow-host llm.invalid --json', {
    env: { MY_KEY: 'secret-secret', OPENAI_API_KEY: 'real' },
  });
  expect(json().output).toBe('undefined true Say hi');
});

test.each([
  ['throw new Error("no luck");', '', 'program_error', /exited with 1\. The end of its standard error:.*no luck/s],
  ['setInterval(() => {}, 1000);', '(timeout-s 0.3)', 'program_timeout', /longer than its \(timeout-s 0\.3\)/],
])('a program that does %s ends the run with a sentence', async (script, more, reason, error) => {
  const result = await withProgram(script, more).run();
  expect([result.reason, result.error]).toEqual([reason, expect.stringMatching(error)]);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
});

test("in a sweep at --jobs 32, no call lands in another trial's journal", async () => {
  const user = experiment(`(dataset "d.jsonl") ${ONE}`, {
    'd.jsonl': jsonl(range(32, (n) => ({ n }))),
    'plan.sexpr': programPlan('(input "{{ input.n }}") (depends-on "prompts/")', '"test"'),
    'prompts/deep/a.txt': 'a',
    'agent.mjs': `${CLIENT} const n = (await process.stdin.toArray()).join(''); console.log(await ask(n), await ask(n));`,
  });
  const { lines, journal, digest } = await user.sweep(promptOf, { jobs: 32 });
  for (const [n, line] of lines.entries()) {
    const replies = storedEvents(journal).filter(({ trial, kind }) => trial === n && kind === 'model');
    expect([line.output, replies.map(({ value }) => value.text)]).toEqual([`${n} ${n}`, [`${n}`, `${n}`]]);
  }
  expect(existsSync(join(journal, 'sources/prompts/deep/a.txt'))).toBe(true);
  expect((await Experiment.replay(journal)).digest).toBe(digest);
});
