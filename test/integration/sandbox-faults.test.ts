// A fault of the sandbox is never the model's failure, and `doctor` names each before a call is paid for.
import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { SimAgent } from 'sim-agent';
import { describe, expect, onTestFinished, test } from 'vitest';
import { mountsOf } from '../../src/sandbox/backend.ts';
import { runProcess } from '../../src/sandbox/processes/process.ts';
import { freePort, sendJson, standIn, startOllama, startRedis } from '../support/servers.ts';
import { eventsOf, hook, ROOT, readyPlan, study } from '../support/study.ts';

const planFor = (
  command,
) => `(system (entry W) (agent W (role worker) (model "test") (prompt "{{ critique }}") (send-to G))
  (agent G (role critic) (limits (max_pingpong 1)) (command ${command}) (on-fail W)))`;

async function commanded(command, folder = study()) {
  folder.write({ 'plan.sexpr': planFor(command) });
  const { reason, error, journal } = await folder.run();
  return {
    reason,
    error,
    ...eventsOf(journal).find(({ kind, type }) => kind === 'command' && type === 'outcome')?.value,
  };
}

function script(folder, name, text) {
  folder.write({ [name]: `#!/bin/sh\n${text}\n` });
  chmodSync(folder.path(name), 0o755);
}

describe('Node 24', () => {
  const home = process.version.startsWith('v24')
    ? dirname(dirname(realpathSync(process.execPath)))
    : `${ROOT}.servers/node24`;
  const options = (code) => `(file "t.js" "${code}") (mount "${home}")`;

  test.each([
    '"node" "t.js"',
    '"sh" "-c" "node t.js"',
    `"${home}/bin/node" "t.js"`,
    '"node" "t.js" (autonomy planning)',
  ])('runs as %s', async (command) => {
    expect(await commanded(`${command} ${options('console.log(process.version)')}`)).toMatchObject({
      exitCode: 0,
      output: expect.stringMatching(/^v24/),
    });
  });

  test('is still held to the memory limit', async () => {
    const { exitCode, output } = await commanded(`"node" "t.js" ${options('Buffer.alloc(700e6, 1)')}`);
    expect([exitCode, output]).toEqual([1, expect.stringContaining('RangeError')]);
  });
});

describe('a virtual environment whose Python is outside it', () => {
  function venv(...flags) {
    const folder = study();
    mkdirSync(folder.path('base/bin'), { recursive: true });
    cpSync(realpathSync('/usr/bin/python3'), folder.path('base/bin/python3'));
    symlinkSync('/usr/lib', folder.path('base/lib'));
    execFileSync(folder.path('base/bin/python3'), ['-m', 'venv', '--without-pip', ...flags, folder.path('venv')]);
    return folder;
  }
  const PREFIX = '"python3" "-c" "import sys; print(sys.prefix)"';

  test.each([[PREFIX], ['"sh" "-c" "python3 -V"'], [PREFIX, '--copies']])(
    'names the folder to mount: %s %s',
    async (command, ...flags) => {
      const folder = venv(...flags);
      expect(await commanded(`${command} (mount "venv")`, folder)).toMatchObject({
        reason: 'sandbox_error',
        error: expect.stringContaining(`Add (mount "${folder.path('base')}")`),
      });
    },
  );

  test('runs once that is mounted', async () => {
    const folder = venv();
    expect((await commanded(`${PREFIX} (mount "base") (mount "venv")`, folder)).output.trim()).toBe(
      folder.path('venv'),
    );
  });
});

test('a program that is named by a path out of sight is no verdict', async () => {
  const folder = study();
  script(folder, 'tools/bin/check', 'true');
  expect(await commanded(`"${folder.path('tools/bin/check')}"`, folder)).toMatchObject({
    reason: 'sandbox_error',
    error: expect.stringContaining('(mount'),
  });
});

test("localhost and the user's name resolve, with none of the host's users", async () => {
  const code =
    "import socket, getpass, pwd; print(socket.gethostbyname('localhost'), getpass.getuser(), len(pwd.getpwall()))";
  expect((await commanded(`"python3" "-c" "${code}"`)).output).toBe('127.0.0.1 agent 1\n');
});

test('64 commands pass at --jobs 64, while the process is busy', async () => {
  const folder = study({
    'plan.sexpr': '(system (entry A) (agent A (role worker) (model "test") (prompt "{{ input }}")))',
    'rows.jsonl': Array.from({ length: 64 }, (_, row) => row).join('\n'),
    'busy.mjs': hook(
      '({ input }) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, input % 4 ? 0 : 250) && 1',
    ),
    'study.sexpr':
      '(experiment (dataset "rows.jsonl") (variant a (plan "plan.sexpr")) (scorer runs (command "true")) (scorer busy (score-file "busy.mjs")))',
  });
  const { status, variants } = (await folder.cli('sweep study.sexpr --jobs 64 --json')).json();
  expect([status, variants[0].scores.runs.mean]).toEqual(['completed', 1]);
});

test("a process's last words are read, even if its exit was seen first and the loop then stalled", async () => {
  const stall = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
  // The writer has left the group, and writes during the stall.
  const argv = ['sh', '-c', 'setsid sh -c "touch left; sleep 0.3; echo status >&3" & until [ -e left ]; do :; done'];
  const folder = study();
  const running = runProcess({ argv, cwd: folder.dir, env: process.env, timeoutS: 30 });
  const watch = setInterval(() => {
    if (!existsSync(folder.path('left'))) return;
    clearInterval(watch);
    setTimeout(() => setImmediate(stall, 1500), 50);
  }, 5);
  expect((await running).status).toBe('status\n');
});

test('a Windows folder is mounted only under /mnt', () => {
  expect(mountsOf(['C:\\study\\data'])).toEqual([{ source: 'C:\\study\\data', target: '/mnt/data' }]);
});

test.each([
  ['[memory pids]', false],
  ['[cpu memory pids]', true],
])('Podman with the controllers %s is given --cpus: %s', async (controllers, isGiven) => {
  const folder = study({ 'plan.sexpr': planFor('"true"') });
  script(
    folder,
    'bin/podman',
    `case $1 in info) echo '${controllers}';; image) echo id;; run) echo "$@" > ${folder.path('asked')};; esac`,
  );
  await folder.cli('run plan.sexpr --sandbox podman', { env: { PATH: `${folder.path('bin')}:${process.env.PATH}` } });
  expect(folder.read('asked').includes('--cpus')).toBe(isGiven);
});

test("NixOS's store is in sight", async () => {
  // An outer sandbox stands in for NixOS, so that nothing is written to this machine's root.
  const folder = study({ 'plan.sexpr': planFor('"from-nix"') });
  script(folder, 'store/abc/bin/from-nix', 'true');
  mkdirSync(folder.path('system/sw/bin'), { recursive: true });
  symlinkSync('/nix/store/abc/bin/from-nix', folder.path('system/sw/bin/from-nix'));
  const shared = ['/usr', '/bin', '/lib', '/lib64', '/etc', ROOT, dirname(dirname(process.execPath))].flatMap(
    (path) => ['--ro-bind-try', path, path],
  );
  const nix = [
    '--ro-bind',
    folder.path('store'),
    '/nix/store',
    '--ro-bind',
    folder.path('system'),
    '/run/current-system',
  ];
  const own = ['--bind', '/proc', '/proc', '--dev', '/dev', '--bind', folder.dir, folder.dir, '--chdir', folder.dir];
  const printed = execFileSync('bwrap', [
    ...shared,
    ...nix,
    ...own,
    process.execPath,
    `${ROOT}dist/bin/sim-agent.js`,
    'run',
    'plan.sexpr',
    '--json',
    '--quiet',
  ]);
  expect(JSON.parse(printed)).toMatchObject({ status: 'completed', taints: [] });
});

test.each([
  ['assert double(2) == 4', 'def double(x): return 2 * x\nif __name__ == "__main__": input()', undefined],
  ['assert double(2) == 4', 'import sys; sys.exit(0)', 'exited early'],
  [undefined, 'print(1)', 'has no tests'],
  [' ', 'print(1)', 'has no tests'],
])('code-until-green with the tests %j and the code %j', async (tests, code, critique) => {
  const { journal } = await study().run({
    plan: readyPlan('code-until-green'),
    input: { question: 'Q', tests },
    params: { attempts: 1 },
    model: () => code,
  });
  const { value } = eventsOf(journal).find(({ kind, type }) => kind === 'command' && type === 'outcome');
  expect(value).toMatchObject({ exitCode: critique ? 1 : 0, output: expect.stringContaining(critique ?? '') });
});

test('a Python that is out of sight is no verdict of (tests …)', async () => {
  const folder = study({
    'plan.sexpr': planFor('').replace('(command )', '(tests python "assert True" (mount "venv"))'),
    'venv/pyvenv.cfg': '',
  });
  script(folder, 'base/bin/python3', 'true');
  mkdirSync(folder.path('venv/bin'));
  symlinkSync(folder.path('base/bin/python3'), folder.path('venv/bin/python3'));
  expect(await folder.run()).toMatchObject({ reason: 'sandbox_error', error: expect.stringContaining('(mount') });
});

test.each(['repair', 'code-until-green'])('the study that init writes for %s runs', async (name) => {
  const folder = study();
  await folder.cli(`init --from ${name}`);
  const { status, problems, variants } = (await folder.cli('sweep study.sexpr --limit-rows 1 --json')).json();
  expect([status, problems, Object.values(variants[0].scores)[0].mean]).toEqual(['completed', [], 0]);
});

describe('doctor', () => {
  const calling = (model, prompt = '(prompt "Hi")') =>
    `(system (model default ${model}) (entry A) (agent A (role worker) ${prompt}))`;
  async function failures(folder, args, env) {
    const { code, json } = await folder.cli(`doctor ${args} --json`, { env });
    const failed = json().checks.filter(({ status }) => status === 'failed');
    expect([code, existsSync(folder.path('journal'))]).toEqual([Number(failed.length > 0), false]);
    return failed.map(({ name, detail }) => `${name}: ${detail}`).join('\n');
  }

  test("finds Ollama's server or model missing, and with no plan lists what is there", async () => {
    const { host, stop } = await startOllama();
    onTestFinished(stop);
    const folder = study({ 'plan.sexpr': calling('"tiny"') });
    expect(await failures(folder, 'plan.sexpr', { OLLAMA_HOST: host })).toBe('');
    expect(await failures(folder, 'plan.sexpr --model openai:tiny', { OPENAI_BASE_URL: host })).toBe('');
    expect(await failures(folder, 'plan.sexpr --model absent', { OLLAMA_HOST: host })).toContain('ollama pull absent');
    expect(await failures(folder, 'plan.sexpr', { OLLAMA_HOST: `127.0.0.1:${await freePort()}` })).toContain(
      'ollama serve',
    );
    const { code, stdout } = await folder.cli('doctor', { env: { OLLAMA_HOST: host, ANTHROPIC_API_KEY: '' } });
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/ok +ollama: it has .*tiny.*absent anthropic: ANTHROPIC_API_KEY is not set.*ok +sandbox/s),
    ]);
  });

  test.each([
    ['openai', 'OPENAI_API_KEY', 'authorization'],
    ['anthropic', 'ANTHROPIC_API_KEY', 'x-api-key'],
    ['google', 'GOOGLE_GENERATIVE_AI_API_KEY', 'x-goog-api-key'],
  ])('finds a wrong key or name for %s, and makes no call', async (provider, variable, header) => {
    const methods = new Set();
    const answer = (response) => {
      const { method, url, headers } = response.req;
      methods.add(method);
      if (!headers[header]?.endsWith('right-key'))
        return sendJson(response, { error: { message: `Bad key ${headers[header]}` } }, 401);
      const list = provider === 'google' ? { models: [{ name: 'models/small' }] } : { data: [{ id: 'small' }] };
      return url.endsWith('/models') ? sendJson(response, list) : sendJson(response, {}, 404);
    };
    const { host } = await standIn((_, response) => answer(response), answer);
    const folder = study(
      Object.fromEntries(['small', 'smal'].map((name) => [name, calling(`"${provider}:${name}" (host "${host}")`)])),
    );
    expect(await failures(folder, 'small', { [variable]: 'right-key' })).toBe('');
    expect(await failures(folder, 'smal', { [variable]: 'right-key' })).toContain('Did you mean "small"?');
    const wrong = await failures(folder, 'small', { [variable]: 'wrong-secret' });
    expect([wrong.includes(variable), wrong.includes('wrong-secret'), [...methods]]).toEqual([true, false, ['GET']]);
  });

  test.each([
    [
      'a package',
      { 'plan.sexpr': calling('"sdk:absent/m" (host "http://127.0.0.1:9")') },
      '',
      /@ai-sdk\/absent.*Install its package/,
    ],
    [
      'a key that the plan names',
      { 'plan.sexpr': calling('"openai:m" (host "http://127.0.0.1:9") (api-key-env NO_SUCH_KEY)') },
      '',
      /NO_SUCH_KEY is not set/,
    ],
    [
      "a hook's import",
      { 'plan.sexpr': calling('"test"', '(prompt-file "a.mjs")'), 'a.mjs': 'import "absent";' },
      '',
      /a\.mjs cannot be loaded/,
    ],
    ['a program', { 'plan.sexpr': planFor('"no-such-program"') }, '', /program no-such-program:.*\(mount/],
    [
      'room to write',
      { 'plan.sexpr': calling('"test"') },
      ' --cache plan.sexpr/cache',
      /Cannot write to plan.sexpr\/cache/,
    ],
    [
      "a scorer's program",
      {
        'plan.sexpr': '(experiment (dataset "r.jsonl") (variant a (plan "a.sexpr")) (scorer s (command "nope")))',
        'a.sexpr': calling('"test"'),
        'r.jsonl': '1',
      },
      '',
      /program nope/,
    ],
  ])('finds %s missing', async (_, files, flags, message) => {
    expect(await failures(study(files), `plan.sexpr${flags}`)).toMatch(message);
  });

  test("finds bubblewrap missing, or forbidden by Ubuntu's AppArmor", async () => {
    const folder = study({ 'plan.sexpr': planFor('"true"') });
    expect(await failures(folder, 'plan.sexpr')).toBe('');
    expect(await failures(folder, 'plan.sexpr', { PATH: folder.dir })).toContain('apt install bubblewrap');
    script(folder, 'bwrap', 'echo "bwrap: setting up uid map: Permission denied"; exit 1');
    expect(await failures(folder, 'plan.sexpr', { PATH: folder.dir })).toMatch(
      /AppArmor.*apparmor_restrict_unprivileged_userns=0/,
    );
  });

  test('finds Redis missing, or a cluster', async () => {
    const folder = study({ 'plan.sexpr': calling('"test"') });
    const [single, cluster] = [
      await startRedis(),
      await startRedis('--cluster-enabled', 'yes', '--cluster-port', String(await freePort())),
    ];
    expect(await failures(folder, `plan.sexpr --queue ${single.url}`)).toBe('');
    expect(await failures(folder, `plan.sexpr --queue ${cluster.url}`)).toContain('is a cluster');
    expect((await folder.cli(`worker --queue ${cluster.url}`)).stderr).toContain('is a cluster');
    await single.kill();
    const { checks } = await SimAgent.doctor({
      plan: folder.path('plan.sexpr'),
      queue: single.url,
      journalDir: folder.dir,
    });
    expect(checks.find(({ name }) => name === 'queue').detail).toContain('start redis-server');
  });
});
