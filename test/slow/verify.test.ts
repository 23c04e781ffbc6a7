import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Experiment, JournalError, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { editStore, FIRST_STUDY, filesIn, forge } from '../support/records.ts';
import { eventsOf, hook, ROOT, study } from '../support/study.ts';
import { calls, PAIN, subject } from '../support/subjects.ts';
import { experiment, jsonl, ONE, raceFiles, range } from '../support/sweeps.ts';
import { WORLDS, worldFiles } from '../support/worlds.mjs';

const VOTE = `(system (entry W) (agent W (role worker) (samples 3) (prompt-file "p.txt") (send-to V)) (agent V (role vote) (answer number)))`;
const voted = () =>
  study({ 'plan.sexpr': VOTE, 'p.txt': 'How many?' }).run({
    model: ({ sample }) => `<think>Hm.</think>So it is ${sample % 2}.`,
  });
const swept = async (options) => {
  const user = experiment(`(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match contains))`, {
    'd.jsonl': jsonl(range(3, (n) => ({ n, a: n % 2 }))),
  });
  return { ...user, ...(await user.sweep(undefined, options)) };
};
const optimised = async (options) => {
  const user = study(
    worldFiles(
      WORLDS.large,
      '(split (feedback 2) (selection 3) (test 2)) (generations 1) (children 2) (tune Solver prompt)',
      7,
    ),
  );
  return {
    ...user,
    ...(await Experiment.optimize({ file: user.path('study.sexpr'), journalDir: user.path('journal'), ...options })),
  };
};
function copied(from) {
  const journal = study().path('record');
  cpSync(ROOT + from, journal, { recursive: true });
  return { journal };
}
const edit = (file, change) => writeFileSync(file, change(readFileSync(file, 'utf8')));

/** Changes one digit or letter, from the middle of a file on. */
function spoil(bytes) {
  const at =
    [...bytes.keys()].find((place) => place >= bytes.length >> 1 && /\w/.test(String.fromCharCode(bytes[place]))) ?? 0;
  return Buffer.concat([bytes.subarray(0, at), Buffer.from(bytes[at] === 55 ? '8' : '7'), bytes.subarray(at + 1)]);
}

test.each([
  ['a run', SimAgent, voted],
  ['a scenario', SimAgent, () => subject().test({ percepts: [calls(['count', {}]), PAIN] })],
  ['a sweep with transcripts', Experiment, () => swept({ transcripts: true })],
  ['an optimisation', Experiment, optimised],
  ['a run of format 2', SimAgent, () => copied('test/fixtures/stored/format-2-interrupted/journal/program')],
])('an edit to any file of %s is named by verify and by replay', async (_, library, make) => {
  const { journal } = await make();
  const names = filesIn(journal);
  expect(names.length).toBeGreaterThan(4);
  for (const name of names) {
    const file = join(journal, name);
    const bytes = readFileSync(file);
    writeFileSync(file, spoil(bytes));
    for (const check of [library.verify, library.replay]) {
      const error = await check(journal).catch((thrown) => thrown);
      expect([name, error.constructor, error.message]).toEqual([
        name,
        JournalError,
        expect.stringContaining(basename(name)),
      ]);
    }
    writeFileSync(file, bytes);
  }
  expect((await library.verify(journal)).digest).toBe((await library.replay(journal)).digest);
});

test('verify prints its JSON, holds a record to a digest, and exits 4 on damage', async () => {
  const { cli, journal, digest } = await swept();
  const { version } = JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8'));
  expect((await cli(`verify latest --expect ${digest} --json`)).json()).toEqual({ intact: true, digest, version });
  expect(await cli('verify latest --expect 00')).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('another run'),
  });
  expect((await cli(`verify latest --expect ${'0'.repeat(64)} --json`)).json()).toMatchObject({
    intact: false,
    digest,
    error: expect.stringMatching(/^\S+ is not the expected record: (?!.*intact)/),
  });
  expect(await cli(`verify latest --expect ${digest.slice(0, 12)}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give all 64'),
  });
  edit(join(journal, 'trials.csv'), (text) => text.replace(',completed,', ',failed,'));
  const { code, json, stderr } = await cli('verify latest --json');
  expect([code, json().intact, stderr]).toEqual([4, false, expect.stringContaining('trials.csv:2')]);
});

test('a replay reads each reply again, as the server gave it', async () => {
  const { journal, digest } = await voted();
  const events = eventsOf(journal);
  events.find(({ raw }) => raw).raw.text = '<think>Hm.</think>So it is 9.';
  forge(journal, events);
  await SimAgent.verify(journal, { expect: digest });
  await expect(SimAgent.replay(journal)).rejects.toThrow(/read another way: its text is "So it is 9." now/);
});

test('a rescoring that is copied out of its sweep says so, and blames no file beside it', async () => {
  const { journal, path, write, cli } = await swept();
  write({ 'again.sexpr': '(experiment (scorer same (match exact)))', 'rows.jsonl': '{}' });
  cpSync((await Experiment.report(journal, { rescore: path('again.sexpr') })).journal, path('alone'), {
    recursive: true,
  });
  for (const command of ['verify', 'report'])
    expect(await cli(`${command} alone`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Copy the whole sweep'),
    });
});

test('verify says what it cannot check in a record of format 2, and replay finds an edit of that', async () => {
  const { journal } = copied(FIRST_STUDY);
  const { cli } = study();
  edit(join(journal, 'report.json'), (text) => text.replace(/"p": [\d.]+/, '"p": 0.001'));
  expect(await cli(['verify', journal])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('would not show here'),
  });
  expect((await Experiment.replay(journal)).reproduced).toBe(false);
});

test('export --trials names a file that stands in its way', async () => {
  const { cli } = await swept();
  expect(await cli('export latest --trials d.jsonl')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('d.jsonl'),
  });
});

test('a record verifies without its derived files, and with the line ends of Windows', async () => {
  for (const { journal } of [await swept(), copied(FIRST_STUDY)]) {
    const { digest } = await Experiment.verify(journal);
    for (const name of filesIn(journal).filter((each) => !each.endsWith('.gz')))
      edit(join(journal, name), (text) => text.replaceAll('\n', '\r\n'));
    await Experiment.verify(journal, { expect: digest });
    for (const derived of [/result\.json$/, /(report|index)\.json$|\.log$|^trials\./]) {
      for (const name of filesIn(journal).filter((each) => derived.test(each))) rmSync(join(journal, name));
      await Experiment.verify(journal, { expect: digest });
    }
  }
});

test('edited tables and reports reach nothing, and a resume writes them anew', async () => {
  const { journal, report, lines } = await swept();
  for (const name of ['report.json', 'trials.jsonl'])
    edit(join(journal, name), (text) => text.replace(/("mean": |"score.right":)[\d.]+/g, '$10.5'));
  expect([await Experiment.report(journal), [...Experiment.trials(journal)]]).toEqual([report, lines]);
  await Experiment.resume(journal, { model: () => '' });
  await Experiment.verify(journal, { expect: report.digest });
});

test('in a sweep of format 2, an edited score or output is named, and reaches no report and no table', async () => {
  const { journal } = copied(FIRST_STUDY);
  const [report, lines] = [await Experiment.report(journal), [...Experiment.trials(journal)]];
  for (const [name, from, to] of [
    ['report.json', '"mean": 0.4,', '"mean": 0.9,'],
    ['trials/2-vote/1-1/result.json', /"output": ".*"/, '"output": "forged"'],
  ]) {
    const text = readFileSync(join(journal, name), 'utf8');
    writeFileSync(join(journal, name), text.replace(from, to));
    for (const check of [Experiment.verify, Experiment.replay])
      await expect(check(journal)).rejects.toThrow(`${name} was changed`);
    // Without its own report, it gets today's intervals.
    const listMeans = ({ variants }) => variants.map(({ scores }) => scores.correct.mean);
    expect([listMeans(await Experiment.report(journal)), [...Experiment.trials(journal)]]).toEqual([
      listMeans(report),
      lines,
    ]);
    writeFileSync(join(journal, name), text);
  }
});

test("an edited output never reaches the optimiser's proposer", async () => {
  const control = new AbortController();
  const { journal } = await optimised({
    signal: control.signal,
    onProgress: ({ done }) => done === 5 && control.abort(),
  });
  editStore(journal, (text) => text.replace(/"text":"(yes|no)"/g, '"text":"forged"'));
  await expect(Experiment.resume(journal)).rejects.toThrow('closed.jsonl.gz');
  expect(JSON.stringify(eventsOf(journal))).not.toContain('forged');
});

test('a sound chain does not hide a changed output, tally or mean', async () => {
  const { journal } = await voted();
  const events = eventsOf(journal);
  const at = events.findLastIndex(({ type }) => type === 'output');
  forge(journal, events.with(at, { ...events[at], output: { value: '1' } }));
  await expect(SimAgent.verify(journal)).rejects.toThrow('the output at V, activation 1');
  forge(journal, events.with(at, { ...events[at], details: { tally: [], abstentions: 3 } }));
  await expect(SimAgent.replay(journal)).rejects.toThrow('what it concludes at V/1');

  const sweep = await swept();
  const own = eventsOf(sweep.journal);
  own.at(-1).report.variants[0].scores.right.mean = 0.99;
  forge(sweep.journal, own);
  await expect(Experiment.verify(sweep.journal)).rejects.toThrow('scores.right.mean is 0.99');
});

test('what reads a record needs no plan that compiles', async () => {
  const user = subject({ top: '' });
  const { journal } = await user.test({ percepts: [calls(['count', {}]), PAIN] });
  const commands = [
    'verify latest',
    'show latest',
    'list',
    'inspect latest pain_history',
    'diff latest latest',
    'export latest --format chat',
    'view latest --out page.html',
  ];
  const runAll = () =>
    Promise.all(commands.map(async (command) => (({ code, stdout }) => ({ code, stdout }))(await user.cli(command))));
  const before = await runAll();
  const [start, ...events] = eventsOf(journal);
  forge(journal, [{ ...start, plan: { ...start.plan, text: '(system (agent A (role of-another-age)))' } }, ...events]);
  rmSync(join(journal, 'plan.sexpr'));
  expect(await runAll()).toEqual(before.map(({ stdout }) => ({ code: 0, stdout })));
  expect((await user.cli('chat plan.sexpr --continue latest --json')).json().scenario.memory.painSignals).toBe(1);
  await expect(SimAgent.replay(journal)).rejects.toThrow('does not compile');
});

test('a journal has a reply as it was given and as it was read, and refers to it for each output', async () => {
  const { journal } = await voted();
  const events = eventsOf(journal);
  expect(events.find(({ kind }) => kind === 'model')).toMatchObject({
    raw: { text: '<think>Hm.</think>So it is 0.' },
    value: { text: 'So it is 0.', thinking: 'Hm.' },
  });
  expect(events.filter(({ type }) => type === 'output')).toMatchObject([
    { output: { list: [0, 1, 0].map((sample) => ({ key: `W/1/sample.${sample}/model` })) } },
    { output: { value: '0' }, details: { abstentions: 0 } },
  ]);
});

test('a killed search shows the verdicts that its journal has', async () => {
  const user = study({
    'plan.sexpr':
      '(system (entry S) (agent S (role search) (limits (max_depth 1)) (width 3) (propose-file "p.mjs") (verify-file "v.mjs")))',
    'p.mjs': hook("() => ['a', 'b', 'c']"),
    'v.mjs': hook(
      "({ steps }) => steps[0] === 'c' ? process.kill(process.pid, 'SIGKILL') : { status: 'fail', critique: 'not ' + steps[0] }",
    ),
  });
  await user.cli('plan.sexpr');
  const [{ view }] = (await user.cli('export latest')).json().steps;
  expect(view.map(({ pruned }) => pruned?.critique)).toEqual([undefined, 'not a', 'not b', undefined]);
  expect((await user.cli('show latest')).stdout).toContain('pruned by verify: not b');
});

test("a race's drops and an optimisation's choices are events, which a replay holds to the scores", async () => {
  const { variants, ...files } = raceFiles(['good', 'bad']);
  const race = await experiment(`(dataset "d.jsonl") ${variants}`, {
    ...files,
    'd.jsonl': jsonl(range(40, () => ({ good: 1, bad: 0 }))),
  }).sweep(null);
  expect(eventsOf(race.journal).filter(({ type }) => type === 'drop')).toMatchObject([{ variant: 1, rows: 20, by: 0 }]);

  const { journal } = await optimised();
  const events = eventsOf(journal);
  expect(events.filter(({ type }) => type === 'choice').map(({ what }) => what)).toEqual([
    'best',
    'kept',
    'kept',
    'best',
    'winner',
  ]);
  forge(
    journal,
    events.map((event) => (event.what === 'kept' ? { ...event, candidates: [0] } : event)),
  );
  await expect(Experiment.replay(journal)).rejects.toThrow('do not lead to the recorded choice');
});
