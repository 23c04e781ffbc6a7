// What stored.test.ts does not ask of every record: that those of 0.3.0 go on, serve their replies and keep their figures.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { filesIn, storedEvents, wholeEvents } from '../support/records.ts';
import { ROOT, study } from '../support/study.ts';

const STORED = `${ROOT}test/fixtures/stored/format-3`;
const QUESTION = 'What is 17 + 25?';
const json = (name) => JSON.parse(readFileSync(`${STORED}/journal/${name}`, 'utf8'));

/** A copy of the study with just these records, for a user with another home, who has to hand the plans over. */
function copied(...records) {
  const folder = study();
  cpSync(STORED, folder.dir, { recursive: true, filter: (from) => !/format-3[\\/]journal$/.test(from) });
  for (const name of records) cpSync(`${STORED}/journal/${name}`, folder.path('journal', name), { recursive: true });
  const home = study().dir;
  for (const variable of ['HOME', 'USERPROFILE']) vi.stubEnv(variable, home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return folder;
}

/** The requests that a run, or a sweep and its trials, sent and paid for. */
const paidIn = (journal) =>
  [...wholeEvents(journal), ...storedEvents(journal)]
    .filter(({ type, usage, reused }) => type === 'outcome' && usage && !reused)
    .map(({ requestHash }) => requestHash);

describe('format-3', () => {
  test.each([
    ['stopped', 3, { params: { calls: 4 }, limits: { max_calls: 99 } }],
    ['killed', 2, {}],
  ])('the %s run resumes, and pays for the %i calls that it lacks', async (name, liveCalls, options) => {
    const { path } = copied(name);
    const { output, usage } = json('whole/result.json');
    const result = await SimAgent.resume(path('journal', name), { plan: path('plan.sexpr'), ...options });
    expect(result).toMatchObject({ status: 'completed', output, usage: { calls: usage.calls, liveCalls } });
    expect((await SimAgent.replay(result.journal)).reproduced).toBe(true);
  });

  test.each([
    ['capped-sweep', 'capped.sexpr', []],
    ['killed-sweep', 'study.sexpr', [/^open-0\.jsonl$/]],
    ['killed-resume', 'capped.sexpr', [/^open-[1-9]\d*\.jsonl$/]],
  ])('%s resumes to the whole sweep, and pays only for what it lacks', async (name, file, open) => {
    const { path } = copied(name);
    expect(filesIn(path('journal', name, 'trials')).filter((each) => each.startsWith('open-'))).toEqual(
      open.map((pattern) => expect.stringMatching(pattern)),
    );
    const before = paidIn(path('journal', name));
    const whole = paidIn(`${STORED}/journal/sweep`);
    expect([before.length > 0, before.length < whole.length]).toEqual([true, true]);
    const report = await Experiment.resume(path('journal', name), { file: path(file), limits: { max_cost_usd: 5 } });
    const means = ({ variants }) => variants.map(({ scores }) => scores.correct.mean);
    expect(report.status).toBe('completed');
    // In a later release, it goes on as a fork.
    const journals = new Set([path('journal', name), report.journal]);
    expect([...journals].flatMap(paidIn).sort()).toEqual(whole.sort());
    expect(means(report)).toEqual(means(json('sweep/report.json')));
    expect((await Experiment.replay(report.journal)).reproduced).toBe(true);
  });

  test('a fork of the branch keeps the written reply, and pays for nothing', async () => {
    const { path } = copied('branch');
    const { output, taints } = json('branch/result.json');
    const fork = await SimAgent.fork(path('journal/branch'), { plan: path('plan.sexpr'), journalDir: path('new') });
    expect(fork).toMatchObject({ output, taints, usage: { liveCalls: 0 } });
    expect(wholeEvents(fork.journal).filter(({ request }) => request?.written)).toMatchObject([
      { value: { text: 'I say it is 40.' } },
    ]);
  });

  test('the cache serves every reply of the whole run', async () => {
    const { path, run } = copied();
    expect(await run({ input: QUESTION, cache: path('cache') })).toMatchObject({
      output: json('whole/result.json').output,
      usage: { calls: 7, liveCalls: 0 },
    });
  });

  test('the ledger counts against the budget', async () => {
    const { path, read, run } = copied('ledger.jsonl');
    const taints = async () => (await run({ plan: path('budget.sexpr'), input: QUESTION })).taints;
    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(JSON.parse(read('journal/ledger.jsonl').trimEnd().split('\n').at(-1)).time);
    expect(await taints()).toEqual([{ agent: 'Solver', reason: 'fallback' }]);
    rmSync(path('journal/ledger.jsonl'));
    expect(await taints()).toEqual([]);
  });

  test('the archive gives its precedents', async () => {
    const { path, run } = copied();
    expect(await run({ plan: path('search.sexpr'), input: 'Reach twenty', params: { steps: 'never' } })).toMatchObject({
      output: json('search/result.json').output,
      usage: { calls: 0 },
    });
  });

  test.each(['labelled', 'rescored/rescore_labels'])('%s reports the score that its labels corrected', async (name) => {
    const { right } = json(`${name}/report.json`).variants[0].scores;
    expect(right).toMatchObject({
      mean: expect.closeTo(0.769),
      corrected: { mean: expect.closeTo(0.616), labels: 20 },
    });
    await Experiment.verify(`${STORED}/journal/${name}`);
    for (const open of [Experiment.report, Experiment.replay])
      expect((await open(`${STORED}/journal/${name}`)).variants[0].scores.right).toMatchObject(right);
  });

  test("the file of labels still fits its outputs, and a rescoring reuses the judge's replies", async () => {
    const { path } = copied('rescored');
    const { variants, paid } = await Experiment.report(path('journal/rescored'), { rescore: path('labelled.sexpr') });
    expect(variants[0].scores.right).toMatchObject({ labelled: 20, corrected: { labels: 20 } });
    expect(paid.calls).toBe(0);
  });

  test('the whys report the call at fault, and the gain of each upgrade', async () => {
    expect(await Experiment.report(`${STORED}/journal/why_explain`)).toMatchObject({
      verdict: 'step',
      step: { ...json('why_explain/report.json').step, key: 'Solver/1/sample.0/model', before: 0.5, after: 0 },
    });
    const { upgrades } = await Experiment.report(`${STORED}/journal/why_upgrade`);
    expect(upgrades).toMatchObject(json('why_upgrade/report.json').upgrades);
    expect(upgrades).toMatchObject([
      { agent: 'Solver', gain: expect.closeTo(1 / 6) },
      { agent: 'Writer', gain: 0 },
    ]);
  });

  test('the environment gives the files that its agent left', async () => {
    const { cli, read } = copied('environment');
    expect((await cli('export journal/environment/trials/1-operator/1-1 --files out')).code).toBe(0);
    expect(read('out/workspace/sum.txt')).toBe('42\n');
  });
});
