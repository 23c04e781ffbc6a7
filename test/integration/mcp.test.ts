import { rmSync } from 'node:fs';
import { SimAgent } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../support/programs.ts';
import { freePort, standIn } from '../support/servers.ts';
import { launch, ROOT, study, until } from '../support/study.ts';

const serverScript = (name) =>
  `${ROOT}test/integration/agents/node_modules/@modelcontextprotocol/server-${name}/dist/index.js`;

/** The model makes the calls that the input lists, and then gives what it was offered and what came back. */
const MODEL = `export default ({ input, messages, tools }) => {
  const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  const next = input[results.length];
  return next ? { toolCalls: [{ name: next[0], arguments: next[1] }] } : JSON.stringify({ tools: tools.map(({ name }) => name), results });
};`;

const withServer = (server, files = {}, more = '') =>
  study({
    'plan.sexpr': `(system (model default "function:model.mjs") (mcp mine ${server}) (entry A) (agent A (role actor) (prompt "go") (tools mine) ${more}))`,
    'model.mjs': MODEL,
    'data/note.txt': 'Buy milk',
    ...files,
  });

/** Starts the real filesystem server, after whatever the file `trouble` says. */
const WRAPPER = `echo $$ >> pids; [ ! -f trouble ] || . ./trouble; exec node ${serverScript('filesystem')} data`;
const FILES = '(command "sh" "server.sh") (tools read_text_file write_file)';
const READ = ['read_text_file', { path: 'note.txt' }];

test('an actor uses the filesystem server behind its guard, and the run replays with no server', async () => {
  const user = withServer(FILES, { 'server.sh': WRAPPER }, '(guard (rule PERSISTENCE high "secret"))');
  const input = [
    READ,
    ['read_text_file', { path: 'none.txt' }],
    ['list_directory', { path: '.' }],
    ['write_file', { path: 'secret', content: 'x' }],
    ['write_file', { path: 'new.txt', content: 'x' }],
  ];
  const result = await user.run({ input });
  const { tools, results } = JSON.parse(result.output);
  expect(tools).toEqual(['read_text_file', 'write_file']);
  expect(results).toEqual(
    ['Buy milk', /ENOENT/, /no tool "list_directory"/, /^Blocked/, /wrote/].map((each) => expect.stringMatching(each)),
  );
  expect([user.read('data/new.txt'), user.read('pids').trim().split('\n').map(isAlive)]).toEqual(['x', [false]]);

  user.write({ 'data/note.txt': 'Buy eggs' });
  expect((await SimAgent.fork(result.journal)).output).toContain('Buy eggs');
  rmSync(user.path('server.sh'));
  expect((await SimAgent.replay(result.journal)).output).toBe(result.output);
});

test('an actor uses the everything server over HTTP, which may be down at first', async () => {
  const port = await freePort();
  const user = withServer(`(url "http://127.0.0.1:${port}/mcp") (tools echo get-sum get-tiny-image)`);
  const down = await user.run({
    input: [
      ['echo', { message: 'hi' }],
      ['get-sum', { a: 2, b: 3 }],
      ['get-tiny-image', {}],
    ],
  });
  expect([down.reason, down.error]).toEqual([
    'mcp_error',
    expect.stringMatching(/^The MCP server mine at http.*ECONNREFUSED.*resume/),
  ]);
  const server = launch(process.execPath, [serverScript('everything'), 'streamableHttp'], {
    env: { PORT: String(port) },
  });
  onTestFinished(() => server.child.kill('SIGKILL'));
  await until(() => server.printed.stderr.includes('listening'));
  const result = await SimAgent.resume(down.journal);
  expect(JSON.parse(result.output).results).toEqual(
    [/hi/, /is 5/, /\[image\]/].map((each) => expect.stringMatching(each)),
  );
  server.child.kill('SIGKILL');
  await server.done;
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
});

test('a header goes to the server, and never into the journal', async () => {
  const { host, requests } = await standIn(({ headers }, response) =>
    response.writeHead(401).end(`Not ${headers.authorization}`),
  );
  const user = withServer(`(url "${host}/mcp") (header Authorization TOKEN) (tools echo)`);
  const { json, stdout } = await user.cli('run plan.sexpr --json', { env: { TOKEN: 'Bearer very-secret-token' } });
  expect([json().reason, requests[0].headers.authorization]).toEqual(['mcp_error', 'Bearer very-secret-token']);
  expect(stdout + user.read(`${json().journal}/events.jsonl`)).not.toContain('very-secret');
});

// The first four lines to the server are its greeting, the list and one call.
const AFTER_ONE_CALL = (then) =>
  `{ for _ in 1 2 3 4; do read -r line; echo "$line"; done; read -r line; ${then}; } | node ${serverScript('filesystem')} data; exit 3`;

test.each([
  ['is missing', 'exec no-such-server', /exited with 127.*no-such-server/s, 0],
  ['dies', AFTER_ONE_CALL('true'), /exited with 3\. Mend that, and resume/, 1],
  ['hangs', AFTER_ONE_CALL('sleep 1000'), /gave no answer within its \(timeout-s 4\)/, 1],
])(
  'a server that %s gives a sentence, and a resume repeats no finished call',
  async (_, trouble, message, finished) => {
    const user = withServer(`${FILES} (timeout-s 4)`, { 'server.sh': WRAPPER, trouble });
    const failed = await user.run({ input: [READ, READ] });
    expect([failed.reason, failed.error, isAlive(user.read('pids'))]).toEqual([
      'mcp_error',
      expect.stringMatching(message),
      false,
    ]);
    expect((await SimAgent.replay(failed.journal)).reason).toBe('mcp_error');
    rmSync(user.path('trouble'));
    user.write({ 'data/note.txt': 'Buy eggs' });
    expect(JSON.parse((await SimAgent.resume(failed.journal)).output).results).toEqual([
      finished ? 'Buy milk' : 'Buy eggs',
      'Buy eggs',
    ]);
  },
);

test.each([
  ['(command "sh" "server.sh") (tools read_txt_file)', /has no tool "read_txt_file"\. Did you mean "read_text_file"/],
  ['(command "no-such-server") (tools a)', /cannot be started \(there is no such program\)/],
])('(mcp mine %s) fails before any call', async (server, message) => {
  const { error, usage } = await withServer(server, { 'server.sh': WRAPPER }).run({ input: [] });
  expect([error, usage.calls]).toEqual([expect.stringMatching(message), 0]);
});
