// Files that a release wrote. They are never written anew: every later release must open them as they are.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ROOT, study } from '../support/study.ts';

function stored(name = 'format-1') {
  const folder = study();
  cpSync(`${ROOT}test/fixtures/stored/${name}`, folder.dir, { recursive: true });
  return { ...folder, json: (name) => JSON.parse(folder.read(name)) };
}
const withoutLive = (value) =>
  JSON.parse(JSON.stringify(value, (key, part) => (/^(live|journal$)/.test(key) ? undefined : part)));

test.each(['every-role', 'search', 'scenario', 'campaign', 'story', 'probe', 'chat', 'workspace', 'stopped'])(
  'the journal %s replays to its result, and can be viewed',
  async (name) => {
    const { path, json, cli } = stored();
    expect(await SimAgent.replay(path('journal', name))).toMatchObject(
      withoutLive(json(`journal/${name}/result.json`)),
    );
    expect((await cli(`view journal/${name} --out page.html`)).code).toBe(0);
  },
);

test('a journal that a limit stopped resumes, and a whole one forks, without paying again', async () => {
  const { path, json } = stored();
  const { digest, usage, output } = json('journal/every-role/result.json');
  expect(await SimAgent.resume(path('journal/stopped'), { limits: { max_calls: 999 } })).toMatchObject({
    output,
    usage: { liveCalls: usage.calls - 5 },
  });
  expect(await SimAgent.fork(path('journal/every-role'), { journalDir: path('new') })).toMatchObject({
    digest,
    usage: { liveCalls: 0 },
  });
});

test('a sweep replays to its report, and one that its cap stopped resumes to the same', async () => {
  const { path, json } = stored();
  const report = withoutLive(json('journal/sweep/report.json'));
  for (const name of ['sweep', 'queued-sweep'])
    expect(await Experiment.replay(path('journal', name))).toMatchObject(report);
  expect(await Experiment.resume(path('journal/capped-sweep'), { limits: { max_cost_usd: 99 } })).toMatchObject(report);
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
  expect(await SimAgent.resume(path('journal/stopped'), { limits: { max_calls: 99 } })).toMatchObject(result);
  expect(await Experiment.replay(path('journal/sweep'))).toMatchObject(report);
  expect(await Experiment.resume(path('journal/capped-sweep'), { limits })).toMatchObject(report);
  expect((await run({ input: json('input.json'), cache: path('cache') })).usage.liveCalls).toBe(0);
});

describe('records of format 1 with untidy replies', () => {
  const untidy = () => stored('format-1-untidy');

  test('replay and resume with the reading that made them', async () => {
    const { path, json } = untidy();
    const result = withoutLive(json('journal/whole/result.json'));
    expect(result).toMatchObject({ output: expect.stringContaining('</think>'), usage: { invalidReplies: 2 } });
    expect(await SimAgent.replay(path('journal/whole'))).toMatchObject(result);
    expect(await SimAgent.resume(path('journal/stopped'), { limits: { max_calls: 99 } })).toMatchObject(result);
  });

  test('report their old scores, and new ones only when rescored', async () => {
    const { path, json } = untidy();
    const report = withoutLive(json('journal/sweep/report.json'));
    expect(report.variants[0].scores.correct.mean).toBe(0);
    expect(await Experiment.replay(path('journal/sweep'))).toMatchObject(report);
    expect(await Experiment.report(path('journal/sweep'))).toMatchObject(report);
    expect(await Experiment.resume(path('journal/capped-sweep'), { limits: { max_cost_usd: 99 } })).toMatchObject(
      report,
    );
    const rescored = await Experiment.report(path('journal/sweep'), { rescore: path('study.sexpr') });
    expect(rescored.variants[0].scores.correct.mean).toBe(0.75);
  });

  test("pay, in a fork or from a cache, only for the requests that today's reading changes", async () => {
    const { path, json, run } = untidy();
    // The solver's reply is reused. Its thinking is now left out, so the two prompts that quote it are new.
    const today = { output: 'Noted: **Answer:** 5', taints: [], usage: { calls: 3, liveCalls: 2, invalidReplies: 0 } };
    expect(await SimAgent.fork(path('journal/whole'), { journalDir: path('new') })).toMatchObject(today);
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
    expect(await SimAgent.resume(path('journal/stopped-program'), { limits: { max_calls: 9 } })).toMatchObject({
      digest: json('journal/program/result.json').digest,
      usage: { liveCalls: 1 },
    });
    expect((await Experiment.fork(path('journal/optimisation'))).usage.liveCalls).toBe(0);
  });
});

test('a run of the first release resumes, though a hook that it never calls cannot be loaded', async () => {
  const { path } = stored('format-1-unused-hook');
  expect((await SimAgent.resume(path('journal/stopped'), { limits: { max_calls: 2 } })).status).toBe('completed');
});
