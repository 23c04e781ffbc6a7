import { describe, expect, test } from 'vitest';
import { CLIENT, programPlan } from '../support/programs.ts';
import { standIn } from '../support/servers.ts';
import { eventsOf, hook, launch, ROOT, study } from '../support/study.ts';
import { obedient } from '../support/subjects.ts';

const KEY = 'k3Yq8Zr1Lm5Tx9Wb2Nc7';
const PASSED = {
  TOKENIZERS_PARALLELISM: 'false',
  MAX_TOKENS: '4096',
  MAX_TOKEN: '4096',
  TOKEN_URL: 'https://login.test/oauth/token',
  USE_AUTH: 'true',
  GIT_AUTHOR_NAME: 'Ada',
  GIT_CONFIG_KEY_0: 'safe.directory',
  KEYBOARD: 'dvorak',
  GITHUB_SHA: '3f786850e387550fdab836ed7e6dc881de23001b',
  REDIS_URL: 'redis://cache.test:6379/0',
  LS_COLORS: 'di=01;34:*.key=01;35:',
};
const WITHHELD = {
  SEARCH_API_KEY: KEY,
  PGPASSWORD: 'postgres',
  npm_config__authToken: 'abc',
  SSH_AUTH_SOCK: '/tmp/ssh-x/agent.1',
  DATABASE_URL: 'postgres://app:hunter2@db.test/shop',
  ftp_proxy: 'me:hunter2@proxy.test:3128',
  STORAGE: `AccountName=shop;AccountKey=${KEY}`,
  OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer ${KEY}`,
  MINE: `ghp_${KEY}${KEY}`,
  TEAM: 'a header of the plan',
};
const NAMES = 'Object.keys(process.env).join(" ")';
const MODEL = { 'model.mjs': hook(obedient) };

const server = (answer, start = '') => `${start}
  import { createInterface } from 'node:readline';
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    const result = method === 'tools/call' ? ${answer} : method === 'tools/list'
      ? { tools: [{ name: 'go', inputSchema: { type: 'object' } }] }
      : { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  }`;
const serverPlan = (more = '') => `(system (model default "function:model.mjs")
  (mcp s (command "node" "server.mjs") (tools go) ${more}) (entry A) (agent A (role actor) (tools s) (prompt "[[\\"go\\", {}]]")))`;
const saying = (text, isError = false) => `{ isError: ${isError}, content: [{ type: 'text', text: ${text} }] }`;

test.each([
  ['program', programPlan('(env NAMED_KEY) (env COLOUR)'), { 'agent.mjs': `console.log(${NAMES})` }],
  ['server', serverPlan('(env NAMED_KEY COLOUR)'), { 'server.mjs': server(saying(NAMES)) }],
])('a %s gets ordinary variables and those that it names, no others, and no tracing', async (_, plan, files) => {
  const { host } = await standIn(() => {});
  const { json, stderr } = await study({
    ...MODEL,
    ...files,
    'plan.sexpr': plan.replace('(entry', `(model other "openai:m" (host "${host}") (header X-Team TEAM)) (entry`),
    '.env': 'MODEL=llama3.2\nCOLOUR=red',
  }).cli('plan.sexpr --json', { env: { ...PASSED, ...WITHHELD, NAMED_KEY: KEY } });
  expect(json().status, stderr).toBe('completed');
  const got = json().output.split(' ');
  const expected = [...Object.keys(PASSED), 'PATH', 'HOME', 'NAMED_KEY', 'COLOUR', 'OPENAI_AGENTS_DISABLE_TRACING'];
  expect(expected.filter((name) => !got.includes(name))).toEqual([]);
  expect([...Object.keys(WITHHELD), 'MODEL'].filter((name) => got.includes(name))).toEqual([]);
});

test("a script's own .env is withheld too, and what its hooks print is redacted while they run", async () => {
  const { dir } = study({
    ...MODEL,
    '.env': `COLOUR=red\nOTHER=${KEY}`,
    'plan.sexpr': programPlan('(input-file "input.mjs")'),
    'input.mjs': hook("() => (console.log(process.env.OTHER), '')"),
    'agent.mjs': "console.log(Object.values(process.env).includes('red'))",
    'script.mjs': `import { SimAgent } from '${ROOT}dist/index.js';
      process.loadEnvFile();
      console.log((await new SimAgent({ plan: 'plan.sexpr' }).run()).output, process.env.OTHER);`,
  });
  const { stdout } = await launch(process.execPath, ['script.mjs'], { cwd: dir }).done;
  expect(stdout).toBe(`[redacted OTHER]\nfalse ${KEY}\n`);
});

describe('for want of a variable', () => {
  const run = async (plan, files, env = 'SEARCH_KEY=x1\nDEBUG=1') =>
    (await study({ ...MODEL, 'plan.sexpr': plan, '.env': env, ...files }).cli('plan.sexpr --json')).json();
  const crash = (said) => ({ 'agent.mjs': `${CLIENT} await ask('hi'); console.error(${said}); process.exitCode = 1;` });

  test.each([
    ['names it in its error', crash(`"KeyError: 'SEARCH" + "_KEY'"`), 'Add (env SEARCH_KEY)'],
    ['names it in its script', crash('typeof process.env.SEARCH_KEY'), 'Add (env SEARCH_KEY)'],
    ['is refused by a service', crash('"HTTPError: 401 Client Error: Unauthorized"'), 'add (env NAME)'],
  ])('a program that %s is not to blame', async (_, files, cure) => {
    expect(await run(programPlan(), files)).toMatchObject({
      reason: 'program_blocked',
      error: expect.stringContaining(cure),
    });
  });

  test('a program that fails by itself still is', async () => {
    expect((await run(programPlan(), crash('"DEB" + "UG root: division by zero"'))).reason).toBe('program_error');
  });

  test.each([
    ['cannot start', server('{}', 'throw new Error("Set SEARCH_KEY.");')],
    ['fails a call', server(saying('"SEARCH_KEY is not set"', true))],
  ])('a server that %s stops the run', async (_, script) => {
    expect(await run(serverPlan(), { 'server.mjs': script })).toMatchObject({
      reason: 'mcp_error',
      error: expect.stringContaining('Add (env SEARCH_KEY)'),
    });
  });

  test('a program is not started if one that it names is not set', async () => {
    expect(await run(programPlan('(env ABSENT_KEY)'), { 'agent.mjs': '' })).toMatchObject({
      reason: 'program_blocked',
      error: expect.stringContaining('needs ABSENT_KEY'),
    });
  });
});

describe('after a variable in (env …) has changed', () => {
  const stopped = async (plan, command) => {
    const user = study({
      'model.mjs': hook(`(request) => process.env.DOWN ? Promise.reject(new Error('down')) : (${obedient})(request)`),
      'plan.sexpr': plan,
      'agent.mjs': `${CLIENT} await ask('[]'); console.log(process.env.LEVEL);`,
      'server.mjs': server(saying('process.env.LEVEL')),
      'rows.jsonl': '{"q": "?", "a": "5"}',
      'study.sexpr':
        '(experiment (dataset "rows.jsonl" (gold a)) (variant v (plan "plan.sexpr")) (scorer s (match number)))',
      '.env': `LEVEL=4\nNAMED_KEY=${KEY}\nPGPASSWORD=postgres`,
    });
    const env = { DOWN: '1', UNNAMED: `${KEY}x9Tq` };
    return { ...user, journal: user.path((await user.cli(`${command} --retries 0 --json`, { env })).json().journal) };
  };
  const NAMED = '(env LEVEL NAMED_KEY PGPASSWORD UNNAMED)';
  const RENEWED = { NAMED_KEY: `new${KEY}`, PGPASSWORD: 'other', UNNAMED: 'p4Vn7Hs2Jd8Gc5Xa1Fb6' };

  test.each([
    ['program', 'sweep study.sexpr', programPlan(NAMED)],
    ['program', 'run plan.sexpr', programPlan(NAMED)],
    ['server', 'sweep study.sexpr', serverPlan(NAMED)],
    ['server', 'run plan.sexpr', serverPlan(NAMED)],
  ])('with a %s, a resume of "%s" is refused, unless that is a secret', async (_, command, plan) => {
    const { cli, journal } = await stopped(plan, command);
    expect(Object.keys(eventsOf(journal)[0].stamps.variables)).toEqual(['LEVEL']);
    expect(await cli('resume latest', { env: { ...RENEWED, LEVEL: '5' } })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/The variable LEVEL, .* has changed .*"sim-agent fork /),
    });
    expect((await cli('resume latest --json', { env: RENEWED })).json().status).toBe('completed');
  });

  test('a fork has only the new value', async () => {
    const { cli, write } = await stopped(programPlan('(env LEVEL)'), 'sweep study.sexpr');
    expect((await cli('resume latest --json')).json().variants[0].scores.s.mean).toBe(0);
    write({ '.env': 'LEVEL=5' });
    expect((await cli('fork latest --json')).json().variants[0].scores.s.mean).toBe(1);
  });

  test('a record with no stamp of it resumes', async () => {
    const { cli, journal } = await stopped(programPlan('(env LATE)'), 'sweep study.sexpr');
    expect(eventsOf(journal)[0].stamps.variables).toBeUndefined();
    expect((await cli('resume latest --json', { env: { LATE: 'x' } })).json().status).toBe('completed');
  });
});

test('a key in place of a name is refused, and not shown', async () => {
  const { code, stderr } = await study({ ...MODEL, 'agent.mjs': '', 'plan.sexpr': programPlan(`(env sk-${KEY})`) }).cli(
    'check plan.sexpr',
  );
  expect([code, stderr.includes('takes the name of an environment variable'), stderr.includes(KEY)]).toEqual([
    2,
    true,
    false,
  ]);
});

test('a tool that may write is not given the mark of a secret', async () => {
  const { json } = await study({
    'model.mjs': hook(`({ messages }) => messages.length < 4
      ? { toolCalls: [{ name: 'go', arguments: { text: messages.at(-1).content } }] } : messages.at(-1).content`),
    'plan.sexpr': serverPlan('(env NAMED_KEY)'),
    'server.mjs': server(saying('process.env.NAMED_KEY')),
  }).cli('plan.sexpr --json', { env: { NAMED_KEY: KEY } });
  expect(json().output).toContain('Not called: [redacted NAMED_KEY]');
});
