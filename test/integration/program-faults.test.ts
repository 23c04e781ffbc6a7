import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { CLIENT, programPlan } from '../support/programs.ts';
import { freePort, sendJson, standIn } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { promptOf, ROOT } from '../support/study.ts';
import { experiment, jsonl, range } from '../support/sweeps.ts';

const withProgram = (script, { model = '"test"', limits = '', rows = 3 } = {}) =>
  experiment(
    `(dataset "d.jsonl" (gold answer)) (variant one (plan "plan.sexpr") ${limits}) (scorer right (match exact))`,
    {
      'd.jsonl': jsonl(range(rows, (n) => ({ n, answer: 'yes' }))),
      'plan.sexpr': programPlan('', model),
      'agent.mjs': CLIENT + script,
    },
  );
const endsOf = ({ lines }) =>
  lines.filter(({ reason }) => reason !== 'not_started').map((line) => [line.reason, line['score.right']]);

test.each([
  ['crashes on it', "console.log((await ask('yes', { logit_bias: { 1: 5 } })).trim());", 'logit_bias'],
  ['swallows it', "console.log((await ask('yes', { web_search_options: {} })) ?? 'no');", 'web_search_options cannot'],
  ['uses another API', "await post({ input: 'yes' }, '/moderations'); console.log('no');", '/v1/moderations'],
  ['has a key of its own', "await post({ messages: said('yes') }, undefined, {}); console.log('no');", 'wants the key'],
])(
  'when the endpoint refuses a request and the program %s, the sweep stops and scores nothing',
  async (_, script, cause) => {
    const swept = await withProgram(script).sweep();
    expect([swept.status, endsOf(swept)]).toEqual(['failed', [['program_blocked', null]]]);
    expect(JSON.stringify(swept.report)).toContain(cause);
  },
);

test('a program may look for a list of models, and do without', async () => {
  const script =
    "await fetch(url + '/models', { headers: { authorization: 'Bearer ' + key } }); console.log(await ask('yes'));";
  expect(endsOf(await withProgram(script, { rows: 1 }).sweep())).toEqual([[null, 1]]);
});

test.each([
  ['is killed from outside', "await ask('a'); process.kill(process.pid, 'SIGKILL');", 'program_blocked', null],
  ['lacks a package', "await import('no-such-package');", 'program_blocked', null],
  [
    'loses a server of its own',
    "await fetch((await import('node:fs')).readFileSync('closed.txt', 'utf8'));",
    'program_blocked',
    null,
  ],
  ['runs a reply that imports what there is not', "await import(await ask('no-such-package'));", 'program_error', 0],
  ['lacks a package that it imports late', "await ask('a'); await import('no-such-package');", 'program_blocked', null],
  [
    'lacks a program',
    "await ask('a'); (await import('node:child_process')).execFileSync('no-such-tool');",
    'program_blocked',
    null,
  ],
  ['says what to install', "console.error('Please npm install openai'); process.exit(1);", 'program_blocked', null],
  ['has a bug', "await ask('a'); null.x;", 'program_error', 0],
])('a program that %s is blamed or not, as is right', async (_, script, reason, score) => {
  const user = withProgram(script, { rows: 1 });
  user.write({ 'closed.txt': `http://127.0.0.1:${await freePort()}` });
  expect(endsOf(await user.sweep())).toEqual([[reason, score]]);
});

/** It turns the first request away for two seconds, and otherwise says the prompt again. */
async function limitedServer() {
  const served = [];
  let asked = 0;
  const { host } = await standIn(({ body }, response) => {
    if (asked++ === 0) return sendJson(response, { error: { message: 'Slow down' } }, 429, { 'retry-after': '2' });
    served.push(promptOf(body));
    sendJson(response, chatReply(promptOf(body)));
  });
  return { served, model: `"openai:m" (host "${host}")` };
}

const official = (maxRetries) => `
  const { default: OpenAI } = await import('${ROOT}test/integration/agents/node_modules/openai/index.mjs');
  const client = new OpenAI({ timeout: 1000, maxRetries: ${maxRetries} });
  const say = async (content) => (await client.chat.completions.create({ model: 'm', messages: said(content) })).choices[0].message.content;`;

test.each([
  ['asks again', `${official(5)} console.log(await say('yes'));`],
  ['crashes', `${official(0)} console.log(await say('yes'));`],
  ['prints a guess', `${official(0)} console.log(await say('yes').catch(() => 'no'));`],
  ['asks something else', `${official(0)} console.log(await say('yes').catch(() => say('no')));`],
  [
    'has written to its folder',
    `${official(0)} const fs = await import('node:fs'); fs.appendFileSync('log', 'yes'); console.log(await say(fs.readFileSync('log', 'utf8')));`,
  ],
])(
  'a program whose client times out while a 429 is waited for, and that then %s, scores 1 for one call',
  async (_, script) => {
    const { served, model } = await limitedServer();
    const swept = await withProgram(script, { model, rows: 1 }).sweep(null);
    expect([endsOf(swept), served, swept.variants[0].usage.calls]).toEqual([[[null, 1]], ['yes'], 1]);
    await Experiment.replay(swept.journal, { expect: swept.digest });
  },
);

test('a single run whose program crashed on such a timeout is resumed with the reply', async () => {
  const { served, model } = await limitedServer();
  const { reason, journal } = await withProgram(`${official(0)} console.log(await say('yes'));`, { model }).run();
  expect([reason, (await SimAgent.resume(journal)).output, served]).toEqual(['program_timeout', 'yes', ['yes']]);
});

const FINISH = { limits: '(limits (max_calls 2) (on-limit finish))', rows: 1 };

test.each([
  ['one by one', "const got = []; for (let n = 0; n < 30; n++) got.push(await ask('q' + n));"],
  ['all at once', "const got = await Promise.all([1, 2, 3, 4, 5].map((n) => ask('q' + n)));"],
])('under (on-limit finish), a program that asks %s gets errors, and its output counts', async (_, asking) => {
  const swept = await withProgram(
    `${asking} console.log(got.filter(Boolean).length === 2 ? 'yes' : got);`,
    FINISH,
  ).sweep();
  expect([endsOf(swept), swept.prompts.length, swept.lines[0].taints]).toEqual([
    [[null, 1]],
    2,
    [{ agent: 'Mine', reason: 'budget' }],
  ]);
  await Experiment.replay(swept.journal, { expect: swept.digest });
});

test.each([
  ['crashes on the error', "for (;;) (await ask('q')).trim();"],
  ['asks for ever', "for (;;) await ask('q');"],
])('under (on-limit finish), a program that %s has no output', async (_, script) => {
  const swept = await withProgram(script, FINISH).sweep();
  expect([endsOf(swept), swept.lines[0].output]).toEqual([[[null, 0]], null]);
  await Experiment.replay(swept.journal, { expect: swept.digest });
});

test.each([
  [
    'shortens its prompt',
    "const { body } = await post({ messages: said('long') }); console.log(body.error.code === 'context_length_exceeded' && await ask('yes'));",
    null,
    1,
  ],
  ['crashes', "(await ask('long')).trim();", 'context', 0],
])('a program that is told that the context is full, and %s, is scored for that', async (_, script, reason, score) => {
  const full = {
    error: { code: 'context_length_exceeded', message: "This model's maximum context length is 8 tokens." },
  };
  const { host } = await standIn(({ body }, response) => {
    return promptOf(body) === 'long' ? sendJson(response, full, 400) : sendJson(response, chatReply('yes'));
  });
  const swept = await withProgram(script, { model: `"openai:m" (host "${host}")`, rows: 1 }).sweep(null);
  expect(endsOf(swept)).toEqual([[reason, score]]);
  await Experiment.replay(swept.journal, { expect: swept.digest });
});

test.each([
  ['"agent.py"', 'import os, config', 'config.py'],
  ['"agent.py"', 'from lib.settings import (\n  KEY,\n)', 'lib/settings.py'],
  ['"-m" "app"', 'from . import config', 'app/config.py'],
])('python3 %s is not to blame for a variable that it lacks by way of: %s', async (args, imports, module) => {
  const user = withProgram('', { rows: 1 });
  user.write({
    'plan.sexpr': programPlan('', '"test"').replace('"node" "agent.mjs"', `"python3" ${args}`),
    [args.includes('-m') ? 'app/__main__.py' : 'agent.py']: `${imports}\nlen(None)`,
    [module]: 'import os\nKEY = os.getenv("SEARCH_KEY")',
    '.env': 'SEARCH_KEY=x1',
  });
  const { json, stdout } = await user.cli('sweep study.sexpr --json');
  expect([json().variants[0].unfinished, stdout]).toEqual([1, expect.stringContaining('Add (env SEARCH_KEY)')]);
});

test('a program that loads .env itself is told that a trial has none', async () => {
  const user = withProgram('', { rows: 1 });
  user.write({ 'plan.sexpr': programPlan('', '"test"').replace('"node"', '"node" "--env-file=.env"'), '.env': 'A=1' });
  expect((await user.cli('sweep study.sexpr --json')).stdout).toContain('copy of the folder has no .env');
});
