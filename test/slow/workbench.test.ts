// The workbench's server, and what `list` shares with it.
import { chmodSync, cpSync, existsSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { askingPlan, judgedBy, judgedStudy } from '../support/labels.ts';
import { filesIn } from '../support/records.ts';
import { hook, ROOT, study, until } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, raceFiles, range } from '../support/sweeps.ts';
import { keepWatching, startWorkbench } from '../support/workbench.ts';

const QUESTIONS = ['opening', 'trace', 'table', 'choices', 'line', 'transcript', 'frontier', 'labels'];

const countingStudy = (rows) =>
  experiment(`(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match exact))`, {
    'd.jsonl': jsonl(range(rows, (n) => ({ n, a: 'yes' }))),
    'plan.sexpr': planAsking('{{ input.n }}').replace('"test"', '"function:m.mjs" (price 1 1)'),
    'm.mjs': hook("({ input }) => ({ text: input.n % 4 ? 'yes' : 'no', inputTokens: 5 })"),
  });

test('a request without the token, to another host or from another origin is refused', async () => {
  const user = judgedStudy();
  const record = relative(user.dir, (await user.run({ limitRows: 3 })).journal);
  const { send, locate, ask, origin, token } = await startWorkbench(user);
  const { sheet } = await ask('labels', { record });
  const label = { method: 'POST', body: JSON.stringify({ sheet, place: 0, keys: ['y'] }) };
  const statusOf = async (...request) => (await send(...request)).status;
  for (const name of ['', 'studies', 'image', ...QUESTIONS]) {
    for (const wrong of ['', token.slice(1), `${token.slice(1)}x`, 'é'.repeat(48)])
      expect(await statusOf(locate(name, { record, token: wrong })), name).toBe(403);
    expect(await statusOf(`/${name}?record=${record}`), name).toBe(403);
    for (const headers of [
      { host: 'elsewhere.test' },
      { host: '127.0.0.1:1' },
      { origin: 'http://elsewhere.test' },
      { origin: 'null' },
    ])
      expect(await statusOf(locate(name, { record }), { headers }), name).toBe(403);
  }
  expect(await statusOf(locate('studies'), { headers: { 'sec-fetch-site': 'same-site' } })).toBe(403);
  for (const headers of [{}, { origin: 'http://127.0.0.1:1' }])
    expect(await statusOf(locate('label'), { ...label, headers })).toBe(403);
  expect(filesIn(user.dir)).not.toContain('labels.csv');
  expect(await statusOf(locate('label'), { ...label, headers: { origin } })).toBe(204);
  expect(user.readLabels()[0].label).toBe('1');
  for (const body of [
    '',
    'null',
    '{"sheet": 1}',
    '{"sheet": {"toString": 1}}',
    JSON.stringify({ sheet, place: 0, keys: [{ toString: 1 }] }),
    JSON.stringify({ sheet, place: 0, keys: ['constructor'] }),
    JSON.stringify({ sheet, place: 99, keys: ['y'] }),
  ])
    expect(await statusOf(locate('label'), { method: 'POST', body, headers: { origin } }), body).toBe(422);
  expect(await statusOf(locate('opening', { record }), { method: 'DELETE', headers: { origin } })).toBe(405);
  expect((await send(locate(''))).headers).toMatchObject({
    'content-security-policy': "frame-ancestors 'none'",
    'referrer-policy': 'same-origin',
  });
  expect((await startWorkbench(user)).token).not.toBe(token);
});

test('a path outside a record is refused, and so is a record outside the folder', async () => {
  const [user, outside] = [countingStudy(2), countingStudy(2)];
  const [own, other] = [relative(user.dir, (await user.sweep(null)).journal), (await outside.sweep(null)).journal];
  user.write({ 'secret.txt': 'SECRET', 'logs/events.jsonl': '{"note": "SECRET"}\n' });
  symlinkSync(other, user.path('journal/linked'));
  symlinkSync(outside.dir, user.path('through'));
  const { send, locate, ask } = await startWorkbench(user);
  expect((await ask('studies')).map(({ journal }) => journal)).toEqual([own]);
  expect((await ask('opening', { record: `${own}/trials/1-one/2-1` })).run.output).toBe('yes');
  const names = [
    ...[
      other,
      relative(user.dir, other),
      'journal/linked',
      `through/journal/${basename(other)}`,
      `${relative(user.dir, other)}/trials/1-one/1-1`,
    ],
    ...[
      '.',
      '',
      'secret.txt',
      'logs',
      `${own}/../../secret.txt`,
      `${own}/rows.jsonl`,
      `${own}/trials/../1-1`,
      `${own}/trials/1-one/3-1`,
      `${own}\0`,
    ],
  ];
  for (const record of names) {
    for (const name of QUESTIONS) expect((await send(locate(name, { record }))).status, `${name} ${record}`).toBe(404);
    expect((await send(locate('opening', { record: own, other: record }))).status, record).toBe(404);
  }
  for (const path of ['secret.txt', '../secret.txt', `${own}/events.jsonl`, '%2e%2e/secret.txt', 'constructor'])
    expect((await send(locate(path))).status, path).toBe(404);
  expect((await send(locate('image', { record: own, file: '../../../secret.txt', type: 'image/png' }))).status).toBe(
    422,
  );

  const named = await startWorkbench(user, ['--journal-dir', outside.path('journal')]);
  expect((await named.ask('opening', { record: relative(user.dir, other) })).report.rows).toBe(2);
});

test('it writes nothing, takes no lock and runs no code of a study', async () => {
  const [user, home] = [judgedStudy(), study()];
  const record = relative(user.dir, (await user.run({ limitRows: 3 })).journal);
  const trap = "import { writeFileSync } from 'node:fs'; writeFileSync('ran', ''); export default () => 1;";
  user.write({ 'cell.mjs': trap, 'judge.mjs': trap });
  const describe = () => filesIn(user.dir).map((name) => [name, statSync(user.path(name)).mtimeMs]);
  const before = describe();
  const { send, locate, ask, stop } = await startWorkbench(user, [], { env: { HOME: home.dir } });
  await ask('studies');
  const statuses = [];
  for (const name of QUESTIONS)
    statuses.push((await send(locate(name, { record, line: 1, variant: 'a', q: 'says' }))).status);
  expect(statuses).toEqual([200, 422, 200, 200, 200, 200, 422, 200]);
  expect((await stop()).code).toBe(0);
  expect([describe(), filesIn(home.dir)]).toEqual([before, []]);
});

test('a watched sweep has the digest of one that nobody watches, and a large one opens from a skim that agrees with it', async () => {
  const user = countingStudy(3000);
  const plain = await user.sweep(null, { journalDir: study().path('journal') });
  const stopWatching = keepWatching(await startWorkbench(user));
  const { journal: record, digest } = (await user.cli('sweep study.sexpr --json')).json();
  expect([digest, await stopWatching()]).toEqual([plain.digest, []]);
  await Experiment.verify(user.path(record));

  const { ask, send, locate } = await startWorkbench(user);
  const readStart = async () => [await ask('opening', { record }), await ask('table', { record })];
  const skimmed = await readStart();
  expect(await ask('studies')).toEqual((await user.cli('list --json')).json());
  expect((await ask('table', { record, wrong: 'one' })).rows).toBe(750);
  expect(await readStart()).toEqual(skimmed);

  // An edit that a skim passes over is found by the reading that follows it.
  const events = join(record, 'events.jsonl');
  user.write({ [events]: user.read(events).replace(/"score":1(?=.*"trial":2999,)/, '"score":0') });
  const later = await startWorkbench(user);
  await later.ask('opening', { record });
  for (const name of ['choices', 'opening'])
    await expect(later.ask(name, { record })).rejects.toThrow(/422.*this line was changed/);
  await expect.poll(async () => (await send(locate('opening', { record }))).status, { timeout: 60_000 }).toBe(422);
});

test('a large race that was interrupted opens from a skim that agrees with it too', async () => {
  const { variants, ...files } = raceFiles(['a', 'b', 'c']);
  const user = experiment(`(dataset "d.jsonl") ${variants}`, {
    ...files,
    'd.jsonl': jsonl(range(1400, (n) => ({ a: Number(n % 7 > 0), b: Number(n % 7 < 6), c: 0 }))),
  });
  const control = new AbortController();
  const { journal, race } = await user.sweep(null, {
    jobs: 4,
    signal: control.signal,
    onProgress: ({ done }) => done === 2500 && control.abort(),
  });
  expect([race.dropped.map(({ rows }) => rows < 100), statSync(join(journal, 'events.jsonl')).size > 2 ** 20]).toEqual([
    [true],
    true,
  ]);
  const { ask } = await startWorkbench(user);
  const keys = { record: relative(user.dir, journal), b: 'v[column=c]' };
  const readStart = async () => [await ask('opening', keys), await ask('table', keys)];
  const skimmed = await readStart();
  expect(await ask('studies')).toEqual((await user.cli('list --json')).json());
  await ask('choices', keys);
  expect(await readStart()).toEqual(skimmed);
  expect(skimmed[1].lines.at(-1).trials.map(({ status }) => status)).toEqual(['completed', 'completed', 'not needed']);
});

test('list shows scores, models, state, parent, tags and note, and those change no digest', async () => {
  const user = countingStudy(4);
  const first = (
    await user.cli(['sweep', 'study.sexpr', '--tag', 'pilot', '--note', 'Two\nlines \u001b[2J', '--json'])
  ).json();
  const fork = await Experiment.fork(user.path(first.journal), { tags: ['again'] });
  const run = await user.run({ input: { n: 1 }, tags: ['a', 'b'], note: 'By a script' });
  expect([fork.digest, run.digest]).toEqual([first.digest, (await SimAgent.fork(run.journal)).digest]);
  const scores = [{ variant: 'one', scorer: 'right', mean: 0.75, rows: 4 }];
  expect((await user.cli('list --json')).json()).toMatchObject([
    { kind: 'sweep', state: 'completed', scores, models: ['function:m.mjs'], parent: null, tags: ['pilot'] },
    { scores, parent: first.journal, tags: ['again'], note: null, paidUsd: 0 },
    { kind: 'run', models: ['function'], tags: ['a', 'b'], note: 'By a script' },
    { tags: [], parent: relative(user.dir, run.journal) },
  ]);
  const [head, own, forked] = (await user.cli('list')).stdout.split('\n').map((line) => line.split(/ {2,}/));
  expect(head).toEqual([
    'run',
    'plan',
    'state',
    'calls',
    'cost',
    'paid',
    'digest',
    'scores',
    'models',
    'parent',
    'tags',
    'note',
  ]);
  expect(own.slice(7)).toEqual(['right: one 0.750', 'the function m', 'pilot', 'Two lines \\u001b[2J']);
  expect(forked.slice(9)).toEqual([basename(first.journal), 'again']);
  expect(() => new Experiment({ file: 'x', tags: 'pilot' })).toThrow('The option tags must be a list of texts');
});

test('list keeps what must be known with a result: an oracle, a written reply, and what was not met', async () => {
  const user = judgedStudy({
    rows: [{ question: '?', a: 'wrong' }],
    variants: ['a'],
    scorer: judgedBy(''),
    more: '(require good (at-least 0.5))',
  });
  user.write({
    'plan.sexpr': askingPlan('?'),
    'study.sexpr': user.read('study.sexpr').replace('(set ', '(oracle A) (set ').replace('"d.jsonl"', '$& (gold a)'),
    's.yaml': 'name: Too few\npercepts: [{ cli_input: hello }]\nexpectations: [{ type: action_blocked }]',
  });
  const { journal } = await user.run();
  await SimAgent.fork(join(journal, 'trials/1-a/1-1'), { at: 'A/1', reply: 'right', journalDir: user.path('journal') });
  await user.cli('test plan.sexpr s.yaml');
  const { stdout } = await user.cli('list');
  const [, sweep, fork, scenario] = stdout.split('\n');
  expect(sweep).toMatch(/completed, requirements not met .* good: a 0.000 \(oracle\)/);
  expect(fork).toContain('good: 1.000 (with a reply written by a person)');
  expect(scenario).toMatch(/plan.sexpr: Too few +completed, expectations not met/);
});

test("a record with no end is killed, unless another machine holds its lock, and a dead writer's lock counts for nothing", async () => {
  const user = countingStudy(2);
  user.write({ 'm.mjs': hook("() => process.kill(process.pid, 'SIGKILL')") });
  await user.cli('sweep study.sexpr');
  const { ask } = await startWorkbench(user);
  const [{ journal: record, state }] = await ask('studies');
  expect([state, filesIn(user.path(record)).some((name) => name.startsWith('lock.'))]).toEqual(['killed', true]);
  user.write({ [join(record, 'lock.1.1.another-machine')]: '' });
  expect([(await ask('studies'))[0].state, (await ask('opening', { record })).state]).toEqual(
    Array(2).fill('running elsewhere'),
  );
});

test('every stored record opens, with the figures that list has', async () => {
  const user = study();
  cpSync(`${ROOT}test/fixtures/stored`, user.dir, { recursive: true });
  const { ask } = await startWorkbench(user);
  const studies = await ask('studies');
  expect(new Set(studies.map(({ kind }) => kind))).toEqual(
    new Set(['run', 'sweep', 'rescoring', 'optimisation', 'why']),
  );
  for (const { journal: record, kind, state, calls, scores } of studies) {
    const { run, report, ...opening } = await ask('opening', { record });
    expect((run ?? opening).state, record).toBe(state);
    if (run)
      expect([run.usage.calls, (await ask('trace', { record })).result.digest], record).toEqual([calls, run.digest]);
    else
      expect(
        (await ask('table', { record })).lines.flatMap(({ trials }) => trials.flatMap(({ damage }) => damage ?? [])),
        record,
      ).toEqual([]);
    for (const { variant, scorer, mean } of kind === 'sweep' ? scores : []) {
      const summary = report.variants.find(({ name }) => name === variant).scores[scorer];
      expect((summary.corrected ?? summary).mean, record).toBe(mean);
    }
  }
});

test('it opens the browser by a private file, so that no argument has the token', async () => {
  const user = study({
    'browser.sh':
      '#!/bin/sh\nfile=$(echo "$1" | cut -c8-)\n{ echo "$1"; stat -c %a "$(dirname "$file")"; cat "$file"; } >part && mv part opened\n',
  });
  chmodSync(user.path('browser.sh'), 0o755);
  const { child, printed, done } = user.start('view', {
    env: { BROWSER: user.path('browser.sh'), DISPLAY: '', XDG_CURRENT_DESKTOP: '' },
  });
  await until(() => existsSync(user.path('opened')));
  const [argument, mode, page] = user.read('opened').split('\n');
  expect([argument.includes('token'), mode, page.includes(printed.stdout.trim())]).toEqual([false, '700', true]);
  child.kill('SIGINT');
  expect([(await done).code, existsSync(new URL(argument))]).toEqual([0, false]);
});

test.each([
  ['view --out page.html', '--out writes the page of a record'],
  ['view latest --port 1', '--port is for the workbench'],
  ['view --port 70000', 'There is no port 70000'],
])('%s is refused', async (command, message) => {
  expect(await study().cli(command)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('a file in place of trials/ is named, and is no fault of the server', async () => {
  const user = countingStudy(1);
  const record = relative(user.dir, (await user.sweep(null)).journal);
  rmSync(user.path(record, 'trials'), { recursive: true });
  user.write({ [`${record}/trials`]: '' });
  const { send, locate } = await startWorkbench(user);
  const { status, text } = await send(locate('table', { record }));
  expect([status === 500, text]).toEqual([false, expect.stringContaining('a part of the path is a file')]);
});

test('a port that is taken is named', async () => {
  const user = study();
  const { port } = new URL((await startWorkbench(user)).url);
  expect((await user.cli(`view --no-open --port ${port}`)).stderr).toContain(
    `the port ${port}: another program has it`,
  );
});
