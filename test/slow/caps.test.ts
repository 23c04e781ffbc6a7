import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { CLIENT, programPlan } from '../support/programs.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, oneCallStudy } from '../support/services.ts';
import { study } from '../support/study.ts';
import { jsonl, range } from '../support/sweeps.ts';

/** A server that takes a moment, so that calls overlap. `peak` is the most that it has had in flight. */
async function server(usage, holdMs = 15) {
  const seen = { requests: 0, inFlight: 0, peak: 0 };
  const { host } = await standIn(({ body }, response) => {
    seen.requests += 1;
    seen.peak = Math.max(seen.peak, ++seen.inFlight);
    setTimeout(() => {
      seen.inFlight -= 1;
      sendJson(response, chatReply(String(body.seed % 2), { usage }));
    }, holdMs);
  });
  return Object.assign(seen, { host });
}

const MILLION = { prompt_tokens: 1_000_000, completion_tokens: 0 };
const atDollarACall = (host) => `"openai:m" (host "${host}") (price 1 0)`;
const sweep = (folder, options = {}) =>
  new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal'), ...options }).run();

const FAN_OUT = `${CLIENT} await Promise.all(Array.from({ length: 20 }, (_, n) => ask('Question ' + n))); console.log('done');`;
const fanningOut = (model, limits) =>
  study({
    'agent.mjs': FAN_OUT,
    'plan.sexpr': programPlan('', model).replace('(entry', `(limits (max_program_calls 20) ${limits}) (entry`),
  });

test("a program's 20 requests at once, at a dollar each, stop at a cap of two, and a resume sends the other 18", async () => {
  const seen = await server(MILLION);
  const result = await fanningOut(atDollarACall(seen.host), '(max_cost_usd 2)').run();
  expect([seen.requests, result]).toMatchObject([2, { reason: 'max_cost_usd', usage: { costUsd: 2 } }]);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
  expect(await SimAgent.resume(result.journal, { limits: { max_cost_usd: 99 } })).toMatchObject({ output: 'done' });
  expect(seen.requests).toBe(20);
});

test("a program's requests at once stop at max_total_tokens too", async () => {
  const seen = await server({ prompt_tokens: 900, completion_tokens: 100 });
  const result = await fanningOut(`"openai:m" (host "${seen.host}")`, '(max_total_tokens 2500)').run();
  expect([seen.requests, result.reason]).toEqual([3, 'max_total_tokens']);
});

test("a program's requests overlap while the cap is far off", async () => {
  const seen = await server({ prompt_tokens: 10, completion_tokens: 5 }, 200);
  const result = await fanningOut(`"openai:m" (host "${seen.host}") (price 3 15)`, '').run();
  expect([result.output, seen.requests]).toEqual(['done', 20]);
  expect(seen.peak).toBeGreaterThan(1);
});

const samples = (model, cap) =>
  study({
    'plan.sexpr': `(system (model default ${model}) (limits (max_cost_usd ${cap})) (entry W) (agent W (role worker) (prompt "p") (samples 12)))`,
  });

test('samples under --jobs pay for no call that a serial run would refuse', async () => {
  const seen = await server(MILLION);
  expect(await samples(atDollarACall(seen.host), 2.5).run({ jobs: 12 })).toMatchObject({ reason: 'max_cost_usd' });
  expect(seen.requests).toBe(3);
});

test('samples overlap once the first reply has shown that the cap is far off', async () => {
  const seen = await server({ prompt_tokens: 10, completion_tokens: 5 }, 200);
  await samples(`"openai:m" (host "${seen.host}") (price 3 15)`, 5).run({ jobs: 12 });
  expect(seen.peak).toBeGreaterThan(1);
});

test.each([
  [2, 2],
  [2.5, 3],
  [0, 0],
])('a sweep of 16 jobs under a cap of %d sends %i calls of a dollar', async (cap, calls) => {
  const seen = await server(MILLION);
  const folder = study(oneCallStudy(atDollarACall(seen.host), 40, `(limits (max_cost_usd ${cap}))`));
  expect([(await sweep(folder, { jobs: 16 })).status, seen.requests]).toEqual(['limit', calls]);
});

test('a list price counts against the default cap of a sweep, also after a resume', async () => {
  const seen = await server({ prompt_tokens: 100_000, completion_tokens: 1000 });
  const folder = study(oneCallStudy(`"openai:claude-sonnet-4-5" (host "${seen.host}")`, 100));
  const { status, journal, variants } = await sweep(folder, { jobs: 8 });
  expect([status, seen.requests, variants[0].usage.costUsd]).toEqual(['limit', 16, 5.04]);
  expect([(await Experiment.resume(journal)).status, seen.requests]).toEqual(['limit', 16]);
});

test('a list price counts against the default cap of a run', async () => {
  const seen = await server({ prompt_tokens: 100_000, completion_tokens: 1000 });
  const plan = `(system (model default "openai:claude-sonnet-4-5" (host "${seen.host}")) (entry W) (agent W (role worker) (prompt "p") (samples 30)))`;
  expect([(await study({ 'plan.sexpr': plan }).run()).reason, seen.requests]).toEqual(['max_cost_usd', 16]);
});

const sharedGrid = (host, cap) =>
  study({
    'rows.jsonl': jsonl(range(4, (n) => ({ question: `Task ${n}`, answer: '1' }))),
    'plan.sexpr': `(system (params (n 1)) (model default "openai:m" (host "${host}") (price 0.05 0)) (entry W)
      (agent W (role worker) (prompt "{{ input.question }}") (samples $n) (send-to V)) (agent V (role vote)))`,
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (limits (max_cost_usd ${cap}))
      (variant v (plan "plan.sexpr") (grid (n ${range(16, (n) => n + 1).join(' ')}))) (scorer right (match exact)))`,
  });

test("a sweep's cap counts what is sent, and not the calls that its variants share", async () => {
  const seen = await server(MILLION, 0);
  expect([(await sweep(sharedGrid(seen.host, 5), { jobs: 4 })).status, seen.requests]).toEqual(['completed', 64]);
});

test('check gives the calls that a grid of samples will send', async () => {
  const { stdout } = await sharedGrid((await server(MILLION)).host, 5).cli('check study.sexpr');
  expect(stdout).toContain('makes at most 544 model calls. Its variants share some, so it sends at most 64.');
});

test.each([
  ['a parameter in the prompt', '(n 2 3) (word "a" "b")', '(prompt "{{ params.word }}")', 6],
  ['a parameter that the prompt does not show', '(n 2 3) (word "a" "b")', '(prompt "p")', 3],
  ['a parameter in the system prompt', '(n 2) (word "a" "b")', '(system "{{ params | json }}") (prompt "p")', 4],
  ['the temperature', '(n 2) (heat 0.5 1)', '(prompt "p")', 4],
])('check gives the calls that are sent where variants differ in %s', async (_, grid, prompts, sent) => {
  const seen = await server(MILLION, 0);
  const folder = study({
    'rows.jsonl': jsonl([{ question: 'Task', answer: '1' }]),
    'plan.sexpr': `(system (params (n 1) (word "") (heat 1)) (model default "openai:m" (host "${seen.host}") (temperature $heat))
      (entry W) (agent W (role worker) ${prompts} (samples $n)))`,
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (variant v (plan "plan.sexpr") (grid ${grid})) (scorer right (match exact)))`,
  });
  const { bound } = await Experiment.check({ file: folder.path('study.sexpr') });
  await sweep(folder);
  expect([bound.sentCalls, seen.requests]).toEqual([sent, sent]);
});

test('a resume counts what was sent before it, and a fork only its own', async () => {
  const seen = await server(MILLION, 0);
  const { journal } = await sweep(sharedGrid(seen.host, 1));
  expect(seen.requests).toBe(20);
  await Experiment.resume(journal, { limits: { max_cost_usd: 2 } });
  expect(seen.requests).toBe(40);
  await Experiment.fork(journal);
  expect(seen.requests).toBe(60);
});

test('the scenarios of one test share a cap', async () => {
  const seen = await server(MILLION);
  const scenario = 'name: s\npercepts:\n  - cli_input: a\n  - cli_input: b\n';
  const folder = study({
    'plan.sexpr': `(system (limits (max_cost_usd 3)) (model default ${atDollarACall(seen.host)}) (entry A) (agent A (role worker) (prompt "?")))`,
    ...Object.fromEntries(range(4, (n) => [`all/${n}.yaml`, scenario])),
  });
  const capped = await folder.cli('test plan.sexpr all --json');
  const statuses = capped.json().scenarios.map(({ status }) => status);
  expect([capped.code, seen.requests, statuses]).toEqual([3, 5, ['completed', 'completed', 'limit', 'limit']]);
  expect((await folder.cli('replay latest')).code).toBe(0);
  folder.write({ 'plan.sexpr': folder.read('plan.sexpr').replace('usd 3', 'usd 8') });
  expect([(await folder.cli('test plan.sexpr all')).code, seen.requests]).toEqual([0, 13]);
});
