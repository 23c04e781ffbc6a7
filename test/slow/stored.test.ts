// Files that a release wrote. They are never written anew: every later release must open them as they are.
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { filesIn, openingOf, storedEvents, sumOver, wholeEvents } from '../support/records.ts';
import { ROOT, study } from '../support/study.ts';

function stored(name = 'format-1') {
  const folder = study();
  cpSync(`${ROOT}test/fixtures/stored/${name}`, folder.dir, { recursive: true });
  return { ...folder, json: (name) => JSON.parse(folder.read(name)) };
}
/** These records have no signature, so their plans and settings are handed over again. */
function again(journal) {
  const [{ type, plan, set }] = wholeEvents(journal);
  const file = resolve(journal, plan.relativeFolder, plan.file);
  return type === 'sweep' ? { file } : { plan: file, params: set };
}
const resumeStored = (Class, journal, options) => Class.resume(journal, { ...again(journal), ...options });
const forkStored = (Class, journal, options) => Class.fork(journal, { ...again(journal), ...options });
const withoutLive = (value) =>
  JSON.parse(JSON.stringify(value, (key, part) => (/^(live|journal$)/.test(key) ? undefined : part)));

const STORED = `${ROOT}test/fixtures/stored`;
const RECORDS = [
  ...readdirSync(STORED).flatMap((name) =>
    readdirSync(`${STORED}/${name}/journal`).map((each) => `${name}/journal/${each}`),
  ),
  ...['sample', 'first-study'].map((name) => `../../../journal/${name}`),
].filter((name) => existsSync(`${STORED}/${name}/events.jsonl`));
const isSweep = (name) => existsSync(`${STORED}/${name}/rows.jsonl`);
const readStored = (name, file) =>
  existsSync(`${STORED}/${name}/${file}`)
    ? withoutLive(JSON.parse(readFileSync(`${STORED}/${name}/${file}`, 'utf8')))
    : undefined;

/** Those from which today's rules part. A change of a rule may add to this list, and to no other. */
const PARTED = new RegExp(
  [
    '^format-1/journal/(.*sweep|scenario)$',
    '^format-1-(untidy|verdicts)',
    // Their intervals or p values are found another way now.
    '^format-2/journal/capped-sweep$',
    '^format-2-studies/journal/(judged|optimisation)$',
    '^format-2-first-study/',
    // Their votes read "a negative $328" as 328.
    '^format-2-interrupted/journal/(killed-sweep|out-of-order|resumed|vote)$',
  ].join('|'),
);

describe('whatever the rules are', () => {
  test.each(RECORDS.filter((name) => !isSweep(name)))(
    'the run %s verifies, and opens with its result',
    async (name) => {
      const [folder, { cli }] = [`${STORED}/${name}`, study()];
      const { usage: _, ...result } = readStored(name, 'result.json') ?? { status: 'interrupted' };
      const { digest } = await SimAgent.verify(folder, { expect: result.digest });
      const expected = { ...result, digest, usage: sumOver(wholeEvents(folder)) };
      expect((await SimAgent.trace(folder)).result).toMatchObject(expected);
      expect(await SimAgent.replay(folder)).toMatchObject(expected);
      const page = await cli(['view', folder, '--out', 'page.html']);
      expect([page.code, page.stderr]).toEqual([0, '']);
    },
  );

  test.each(RECORDS.filter(isSweep))(
    'the sweep %s verifies, opens with its figures, and can be rescored',
    async (name) => {
      const { path, cli, read } = study({
        'again.sexpr': '(experiment (scorer any (score-file "one.mjs")))',
        'one.mjs': 'export default () => 1;',
      });
      cpSync(`${STORED}/${name}`, path('record'), { recursive: true });
      const { winner: _, ...report } = readStored(name, 'report.json') ?? { status: 'interrupted' };
      const expected = { ...report, digest: (await Experiment.verify(path('record'))).digest };
      await cli('view record --out page.html');
      // The page of a why names its trials from the working folder, and the report from its own.
      const explanations = report.explanations?.map((each) => ({ ...each, trial: join('record', each.trial) }));
      expect(openingOf(read('page.html')).report).toMatchObject({ ...expected, ...(explanations && { explanations }) });
      expect((await cli('export record --json')).json()).toMatchObject(expected);
      expect(await Experiment.report(path('record'))).toMatchObject(expected);
      expect(await Experiment.replay(path('record'))).toMatchObject(expected);
      const lines = [...Experiment.trials(path('record'))];
      if (report.digest)
        expect(lines).toMatchObject(
          read('record/trials.jsonl')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line)),
        );
      if (/optimisation|why_explain/.test(name)) return;
      const rescored = await Experiment.report(path('record'), { rescore: path('again.sexpr') });
      const outputs = (each) => each.filter((_, at) => lines[at].status !== 'unfinished').map(({ output }) => output);
      expect(outputs([...Experiment.trials(rescored.journal)])).toEqual(outputs(lines));
      await Experiment.verify(path('record'));
    },
  );
});

test.each(RECORDS)("replay says whether today's rules reproduce %s", async (name) => {
  const { reproduced } = await (isSweep(name) ? Experiment : SimAgent).replay(`${STORED}/${name}`);
  expect(reproduced).toBe(!PARTED.test(name));
});

test('a record of format 2 is from 0.2.0, though it names 0.1.0', async () => {
  const journal = `${STORED}/format-2/journal`;
  expect(wholeEvents(`${journal}/stopped`)[0].version).toBe('0.1.0');
  expect((await SimAgent.verify(`${journal}/stopped`)).version).toBe('0.2.0');
  expect((await Experiment.verify(`${journal}/sweep`)).version).toBe('0.2.0');
});

test('where the rules part, replay says so first and exits 0, or with --strict 4', async () => {
  const { cli } = stored('format-1-untidy');
  const said = /^journal\/whole is intact, but.* at Solver, activation 1.*read another way.*use sim-agent 0\.1\.0/s;
  expect(await cli('replay journal/whole')).toMatchObject({ code: 0, stderr: expect.stringMatching(said) });
  expect(await cli('replay journal/whole --strict')).toMatchObject({ code: 4, stderr: expect.stringMatching(said) });
  expect((await cli('export journal/whole')).json().missing).toContain('is missing');
});

test('a run whose reply is now read another way goes on as one fork, which pays only for new requests', async () => {
  const { cli, path } = stored('format-1-untidy');
  const paid = wholeEvents(path('journal/stopped')).flatMap(({ type, requestHash }) =>
    type === 'outcome' ? requestHash : [],
  );
  const { json, stderr } = await cli(
    'resume journal/stopped --plan plan.sexpr --set calls=1 --limit max_calls=99 --json',
  );
  expect(stderr).toContain('goes on as a fork');
  const outcomes = wholeEvents(path(json().journal)).filter(({ type }) => type === 'outcome');
  expect(outcomes[0]).toMatchObject({ requestHash: paid[0], value: { text: '**Answer:** 5' } });
  expect(outcomes.filter(({ reused, requestHash }) => !reused && paid.includes(requestHash))).toEqual([]);
  expect((await SimAgent.resume(path('journal/stopped'))).journal).toBe(path(json().journal));
});

describe('an unfinished record of format 2', () => {
  const interrupted = () => stored('format-2-interrupted');

  test.each([
    ['killed', 'vote', 1],
    ['failed', 'vote', 1],
    ['killed-program', 'program', 1],
  ])('%s goes on in place, and pays only for what it lacks', async (name, whole, liveCalls) => {
    const { path, json } = interrupted();
    const { digest, output } = json(`journal/${whole}/result.json`);
    const journal = path('journal', name);
    expect(await resumeStored(SimAgent, journal)).toMatchObject({
      journal,
      digest,
      output,
      usage: { liveCalls },
    });
    expect(await SimAgent.verify(journal)).toEqual({
      intact: true,
      digest,
      version: JSON.parse(readFileSync(`${ROOT}package.json`)).version,
    });
  });

  test.each([
    ['killed-sweep', 'study.sexpr', (options) => new Experiment(options).run()],
    ['killed-race', 'race/study.sexpr', (options) => new Experiment(options).run()],
    ['killed-optimisation', 'optimize/study.sexpr', Experiment.optimize],
  ])('%s goes on as one fork, which ends as an unbroken one and pays for nothing twice', async (name, file, begin) => {
    const { path, cli } = interrupted();
    const requestsIn = (events) =>
      events
        .filter(({ type, usage, reused }) => type === 'outcome' && usage && !reused)
        .map(({ requestHash }) => requestHash);
    const files = filesIn(path('journal', name));
    const paid = files
      .filter((each) => each.endsWith('events.jsonl'))
      .flatMap((each) => requestsIn(wholeEvents(path('journal', name, each, '..'))));
    const { json, stderr } = await cli(`resume journal/${name} --plan ${file} --json`);
    const fork = path(json().journal);
    expect(stderr).toContain(`goes on as a fork, in ${json().journal}`);
    expect(json().digest).toBe((await begin({ file: path(file), journalDir: path('new') })).digest);
    expect(requestsIn([...wholeEvents(fork), ...storedEvents(fork)]).filter((hash) => paid.includes(hash))).toEqual([]);
    expect(filesIn(path('journal', name))).toEqual(files);
    expect((await Experiment.resume(path('journal', name))).journal).toBe(fork);
    expect((await Experiment.replay(fork)).reproduced).toBe(true);
  });

  test('shows all that it paid for, the verdicts of its search and the tally of its vote', async () => {
    const { path, cli, read } = interrupted();
    await cli('view journal/killed-fork --out page.html');
    expect(openingOf(read('page.html')).run).toMatchObject({
      usage: { calls: 11, costUsd: 0.22 },
      paid: { calls: 3, costUsd: 0.06, retries: null },
    });
    const [search] = (await SimAgent.trace(path('journal/killed-search'))).steps;
    expect(search.view.filter(({ score }) => score !== null)).toHaveLength(2);
    expect((await SimAgent.trace(path('journal/vote'))).steps[1].details.tally).toEqual([
      { answer: '328', votes: 6 },
      { answer: '329', votes: 2 },
    ]);
  });

  test('has a cache whose tool-mode reply is not read a second time', async () => {
    const { path, json, run } = interrupted();
    expect(await run({ plan: path('tools.sexpr'), input: 'hello', cache: path('cache') })).toMatchObject({
      output: json('journal/tools/result.json').output,
      usage: { liveCalls: 0 },
    });
  });
});

test("an earlier vote that today's rules reproduce shows its voters", async () => {
  const { steps } = await SimAgent.trace(`${STORED}/format-1/journal/every-role`);
  const votes = steps.filter(({ details }) => details?.tally);
  expect(votes.length).toBeGreaterThan(0);
  for (const { view, details } of votes)
    expect(view.voters.map(({ length }) => length)).toEqual(details.tally.map((each) => each.votes));
});

test('a journal that a limit stopped resumes, and a whole one forks, without paying again', async () => {
  const { path, json } = stored();
  const { digest, usage, output } = json('journal/every-role/result.json');
  expect(await resumeStored(SimAgent, path('journal/stopped'), { limits: { max_calls: 999 } })).toMatchObject({
    output,
    usage: { liveCalls: usage.calls - 5 },
  });
  expect(await forkStored(SimAgent, path('journal/every-role'), { journalDir: path('new') })).toMatchObject({
    digest,
    usage: { liveCalls: 0 },
  });
});

test('a cache serves its replies', async () => {
  const { path, run } = stored();
  expect((await run({ plan: path('priced.sexpr'), input: 'cached', cache: path('cache') })).usage).toMatchObject({
    calls: 1,
    liveCalls: 0,
  });
});

test('a ledger counts against the budget', async () => {
  const { path, run } = stored();
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime(JSON.parse(readFileSync(path('journal/ledger.jsonl'), 'utf8').trimEnd().split('\n').at(-1)).time);
  expect((await run({ plan: path('budget.sexpr') })).taints).toEqual([{ agent: 'A', reason: 'fallback' }]);
  rmSync(path('journal/ledger.jsonl'));
  expect((await run({ plan: path('budget.sexpr') })).taints).toEqual([]);
});

test('an archive gives its precedents', async () => {
  const { path, run, json } = stored();
  expect(
    (await run({ plan: path('search.sexpr'), input: 'task', seed: 99, params: { steps: 'never' } })).output,
  ).toEqual(json('journal/search/result.json').output);
});

test('records of format 2 replay, resume and serve from their cache', async () => {
  const { path, json, run } = stored('format-2');
  const [result, report] = ['whole/result.json', 'sweep/report.json'].map((name) =>
    withoutLive(json(`journal/${name}`)),
  );
  const limits = { max_cost_usd: 99 };
  expect(await SimAgent.replay(path('journal/whole'))).toMatchObject(result);
  expect(await resumeStored(SimAgent, path('journal/stopped'), { limits: { max_calls: 99 } })).toMatchObject(result);
  expect(await Experiment.replay(path('journal/sweep'))).toMatchObject(report);
  expect(await resumeStored(Experiment, path('journal/capped-sweep'), { limits })).toMatchObject(report);
  expect((await run({ input: json('input.json'), cache: path('cache') })).usage.liveCalls).toBe(0);
});

describe('records of format 1 with untidy replies', () => {
  const untidy = () => stored('format-1-untidy');

  test("resume as a fork where today's rules part, so that no table mixes two versions' scores", async () => {
    const { path, json, cli } = untidy();
    const { journal, variants } = await resumeStored(Experiment, path('journal/capped-sweep'), {
      limits: { max_cost_usd: 99 },
    });
    expect([journal, variants[0].scores.correct.mean]).toEqual([expect.stringContaining('sweep_'), 0.75]);
    expect(await Experiment.report(path('journal/capped-sweep'))).toMatchObject(
      withoutLive(json('journal/capped-sweep/report.json')),
    );
    const events = readFileSync(path('journal/whole/events.jsonl'), 'utf8');
    writeFileSync(path('journal/whole/events.jsonl'), events.slice(0, events.lastIndexOf('{"seq"')));
    const resumed = await cli('resume journal/whole --plan plan.sexpr --json');
    expect(resumed.stderr).toContain('goes on as a fork');
    expect(resumed.json()).toMatchObject({ output: 'Noted: **Answer:** 5', usage: { calls: 3, liveCalls: 2 } });
    expect((await cli('resume journal/whole --json')).json()).toMatchObject({
      journal: resumed.json().journal,
      usage: { liveCalls: 0 },
    });
  });

  test('report their old scores, and new ones only when rescored', async () => {
    const { path } = untidy();
    const meanBy = async (options) =>
      (await Experiment.report(path('journal/sweep'), options)).variants[0].scores.correct.mean;
    expect([await meanBy({}), await meanBy({ rescore: path('study.sexpr') })]).toEqual([0, 0.75]);
  });

  test("pay, in a fork or from a cache, only for the requests that today's reading changes", async () => {
    const { path, json, run } = untidy();
    // The solver's reply is reused. Its thinking is now left out, so the two prompts that quote it are new.
    const today = { output: 'Noted: **Answer:** 5', taints: [], usage: { calls: 3, liveCalls: 2, invalidReplies: 0 } };
    expect(await forkStored(SimAgent, path('journal/whole'), { journalDir: path('new') })).toMatchObject(today);
    expect(await run({ input: json('input.json'), cache: path('cache') })).toMatchObject(today);
  });
});

test("the README's first study replays to its report, and the README shows its table", async () => {
  const folder = `${ROOT}journal/first-study`;
  const report = JSON.parse(readFileSync(`${folder}/report.json`, 'utf8'));
  expect(await Experiment.replay(folder)).toMatchObject(withoutLive(report));
  const table = /^variant +mean.*\n.*\n.*\n/m.exec((await study().cli(['report', folder])).stdout)[0];
  expect(readFileSync(`${ROOT}README.md`, 'utf8')).toContain(table);
});

describe('records of format 2 with optimisations, races, judges, programs and MCP', () => {
  test.each(['optimisation', 'race', 'judged', 'judged/rescore'])(
    '%s replays to its report, and can be viewed',
    async (name) => {
      const { path, json, cli } = stored('format-2-studies');
      const { winner: _, ...report } = withoutLive(json(`journal/${name}/report.json`));
      expect(await Experiment.replay(path('journal', name))).toMatchObject(report);
      expect((await cli(`view journal/${name} --out page.html`)).code).toBe(0);
    },
  );

  test('programs and MCP tools replay, and a program resumes and an optimisation forks without paying again', async () => {
    const { path, json } = stored('format-2-studies');
    for (const name of ['program', 'mcp'])
      expect(await SimAgent.replay(path('journal', name))).toMatchObject(
        withoutLive(json(`journal/${name}/result.json`)),
      );
    expect(await resumeStored(SimAgent, path('journal/stopped-program'), { limits: { max_calls: 9 } })).toMatchObject({
      digest: json('journal/program/result.json').digest,
      usage: { liveCalls: 1 },
    });
    expect((await forkStored(Experiment, path('journal/optimisation'))).usage.liveCalls).toBe(0);
  });
});

test('a run of the first release resumes, though a hook that it never calls cannot be loaded', async () => {
  const { path } = stored('format-1-unused-hook');
  expect((await resumeStored(SimAgent, path('journal/stopped'), { limits: { max_calls: 2 } })).status).toBe(
    'completed',
  );
});
