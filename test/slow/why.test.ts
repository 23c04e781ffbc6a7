import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { countRepeats, listPrompts, relayPlan, relayStudy } from '../support/relay-study.ts';
import { hook, promptOf } from '../support/study.ts';
import { experiment, jsonl, ONE, range } from '../support/sweeps.ts';

const listFailed = ({ lines }) => lines.filter((line) => line['score.right'] === 0);

test('why names the call that lost a trial, within its stated bound, and pays for no call that it keeps', async () => {
  const user = await relayStudy();
  const trial = user.findTrial(0);
  const { code, stderr, json } = await user.cli(['why', trial, '--json', '--jobs', '4']);
  const report = json();
  expect([code, stderr]).toEqual([0, expect.stringContaining('at most 100 reruns and 300 calls')]);
  expect(report).toMatchObject({
    verdict: 'step',
    mostCalls: 300,
    step: { key: 'Solver/1/sample.0/model', agent: 'Solver', after: 0 },
  });
  const { before, fall, interval, reply, better } = report.step;
  expect([fall, interval[0] < 0.8 && interval[1] > 0.8]).toEqual([before, true]);
  expect([reply, better.reply]).toEqual([expect.stringContaining('999'), expect.not.stringContaining('999')]);

  const { served } = user.server;
  const [{ values }] = report.explanations;
  expect(served).toHaveLength(values.reduce((sum, { kept, reruns }) => sum + reruns * (3 - kept), 0));
  expect([countRepeats([...user.before, ...served]), report.paid.calls]).toEqual([0, served.length]);
  expect(report.reruns).toBe([...Experiment.trials(user.path(report.journal))].length);

  const text = (await user.cli('show latest')).stdout;
  expect(text).toMatch(
    /step: The run was lost at Solver\/1\/sample.0\/model.*Its reply.*999.*A reply that led to success/s,
  );
  expect(await Experiment.replay(user.path(report.journal))).toMatchObject({ reproduced: true, step: report.step });
  expect((await SimAgent.trace(user.path(report.journal, better.trial))).result.output).not.toContain('999');
  for (const command of ['fork why_', 'frontier why_', 'export why_ --table scores'])
    expect(await user.cli(command), command).toMatchObject({ code: 2, stderr: expect.stringContaining('a why') });

  // Asking again pays only for the reruns that are new.
  const paid = served.length;
  expect(await Experiment.why(trial)).toMatchObject({ digest: report.digest, paid: { calls: 0 } });
  const more = await Experiment.why(trial, { reruns: 150 });
  expect([countRepeats(served), served.length - paid]).toEqual([0, more.paid.calls]);
});

test('a why that is capped, or whose server fails, gives no verdict, and resumes to that of an unbroken one', async () => {
  const scorers = '(scorer right (judge judge "Rate {{ gold }} in {{ output }}"))';
  const [user, plain] = [await relayStudy({ scorers }), await relayStudy({ scorers })];
  const unbroken = await Experiment.why(plain.findTrial(0), { reruns: 60 });
  const capped = await user.cli(['why', user.findTrial(0), '--reruns', '60', '--limit', 'max_cost_usd=0.5', '--json']);
  expect([capped.code, capped.json()]).toMatchObject([3, { status: 'limit', verdict: null }]);
  expect(capped.json().paid.costUsd).toBeLessThan(0.6);
  const journal = user.path(capped.json().journal);
  await Experiment.replay(journal);

  const limits = { max_cost_usd: 100 };
  user.server.strike = (response) => user.server.served.length > 45 && response.writeHead(500).end();
  expect(await Experiment.resume(journal, { limits, retries: 0 })).toMatchObject({ status: 'failed', verdict: null });
  await Experiment.verify(journal);
  user.server.strike = () => false;
  expect(await Experiment.resume(journal, { jobs: 8 })).toMatchObject({ digest: unbroken.digest, step: unbroken.step });
  expect([countRepeats([...user.before, ...user.server.served]), user.server.served.length]).toEqual([
    0,
    plain.server.served.length,
  ]);
  // The judge is asked only of the one output that it has not seen.
  expect(listPrompts(user.server.served).filter((word) => word === 'Rate')).toHaveLength(1);
});

test('why finds a reply that a person wrote, in a fork of a trial', async () => {
  const user = await relayStudy();
  const branch = await SimAgent.fork(user.findTrial(1), {
    at: 'Solver/1',
    reply: 'Answer: 5',
    journalDir: user.path('journal'),
  });
  const report = await Experiment.why(branch.journal, { reruns: 60 });
  expect(report.step).toMatchObject({ key: 'Solver/1/sample.0/model', reply: 'Answer: 5', written: true, after: 0 });
  expect((await user.cli('report why_')).stdout).toContain('Its reply, written by a person');
  const written = [...Experiment.calls(report.journal)].filter((line) => line.written);
  expect(new Set(written.map(({ key, reply }) => `${key} ${reply}`))).toEqual(
    new Set(['Solver/1/sample.0/model Answer: 5']),
  );
  expect((await user.cli(['find', 'why_', 'Answer: 5'])).stdout).toContain('written by a person');
});

test('--explain draws its failures by the seed, and counts the steps by agent', async () => {
  const user = await relayStudy({ rows: 30 });
  const failed = listFailed(user).map(({ row }) => row);
  const [two, three] = [
    await user.cli('why latest --explain 2 --reruns 60 --json'),
    await user.cli('why latest --explain 3 --reruns 60'),
  ];
  const rows = two.json().explanations.map(({ row }) => row);
  expect([rows.length, failed]).toEqual([2, expect.arrayContaining(rows)]);
  expect(two.json().agents).toEqual([{ agent: 'Solver', steps: 2 }]);
  expect(three.stdout).toMatch(/Solver +3\n/);
  expect(countRepeats([...user.before, ...user.server.served])).toBe(0);
});

test('--upgrade puts one agent at a time on the model, and gives its paired gain and its cost', async () => {
  const user = await relayStudy({ rows: 40 });
  const failed = listFailed(user).length;
  const { json, stderr } = await user.cli('why latest --upgrade big --json');
  const { upgrades, journal, paid } = json();
  expect(upgrades.map(({ agent, gain }) => [agent, gain])).toEqual([
    ['Planner', 0],
    ['Solver', failed / 40],
    ['Writer', 0],
  ]);
  expect(upgrades.map(({ interval }) => interval[0] > 0)).toEqual([false, true, false]);
  // One call of three costs five times as much.
  const { costUsd } = user.lines[0];
  expect(upgrades[1].extraCostUsd).toBeCloseTo((costUsd * 4) / 3);
  const { served } = user.server;
  expect([served.filter(({ model }) => model === 'big').length, served.length, paid.calls]).toEqual([
    120,
    120 + failed,
    120 + failed,
  ]);
  expect(stderr).toContain('160 trials, at most 480 calls');
  expect((await user.cli('report why_')).stdout).toMatch(/one agent at a time on big\s+agent +gain/);
  expect(await Experiment.replay(user.path(journal))).toMatchObject({ reproduced: true, upgrades });
  expect(await Experiment.resume(user.path(journal))).toMatchObject({ upgrades });
});

const ONE_ROW = `(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact))`;
const ROWS = { 'rows.jsonl': jsonl([{ question: 'q', answer: 'yes' }]) };

test('a plan that always fails gets no blame, and the cautions come before any call', async () => {
  const user = experiment(ONE_ROW, {
    ...ROWS,
    'send.mjs': hook("() => ({ output: 'sent' })"),
    'no.mjs': hook("() => 'no'"),
    'plan.sexpr': `(system (model default "function:no.mjs" (temperature 0)) (tool send (description "Sends.") (file "send.mjs"))
      (entry A) (agent A (role actor) (prompt "{{ input.question }}") (tools send)))`,
  });
  const { journal, lines } = await user.sweep(null);
  const { stdout, stderr } = await user.cli(['why', join(journal, lines[0].journal)]);
  expect(stderr).toMatch(/at temperature 0.*\n.*a tool's hook.*in every rerun\.\n(.*\n)*at most 100 reruns/);
  expect(stdout).toMatch(/always_fails: All 30 reruns from the start failed too.*--upgrade/);
});

test('a trial that cannot be run again as it was is unclear after one rerun', async () => {
  const user = experiment(ONE_ROW, {
    ...ROWS,
    'ask.mjs': hook('({ ask }) => ask(String(Math.random()))'),
    'plan.sexpr':
      '(system (model default "test") (entry A) (agent A (role worker) (compute-file "ask.mjs") (limits (max_hook_calls 1))))',
  });
  const { journal, lines } = await user.sweep(promptOf);
  const report = await Experiment.why(join(journal, lines[0].journal), { model: promptOf });
  expect(report).toMatchObject({ verdict: 'unclear', reruns: 1, explanations: [{ obstacle: 'not_reproduced' }] });
});

test('why refuses what it cannot explain, before any call', async () => {
  const user = await relayStudy();
  const failed = user.findTrial(0);
  const expectRefusal = async (args, message) =>
    expect(await user.cli(['why', ...args]), message).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  await expectRefusal([user.findTrial(1)], 'did not fail: right gave it 1');
  await expectRefusal([failed, '--scorer', 'rigth'], 'Did you mean "right"?');
  await expectRefusal([failed, '--upgrade', 'big'], 'take a sweep');
  await expectRefusal([failed, '--limit', 'max_calls=5'], 'bounded by --reruns');
  await expectRefusal([failed, '--reruns', '99999999'], 'The limit is 10000 reruns');
  await expectRefusal(['latest', '--reruns', '50'], 'add --explain N');
  await expectRefusal(['latest', '--variant', 'two'], 'has no variant "two"');
  user.write({ 'plan.sexpr': relayPlan(user.host, '(max-tokens 9)') });
  await expectRefusal([failed], 'ran with another plan');
  await expectRefusal(['latest', '--upgrade', 'big'], 'ran with another plan');
  expect([user.server.served, (await user.cli('list --json')).json().length]).toEqual([[], 1]);
});

test('why refuses a scorer that has been edited, in its form, its hook or its model', async () => {
  const user = await relayStudy({
    scorers: '(scorer right (score-file "score.mjs")) (scorer rated (judge judge "Rate {{ gold }} in {{ output }}"))',
    files: { 'score.mjs': hook("({ output }) => !output.includes('999')") },
  });
  const [study, score] = ['study.sexpr', 'score.mjs'].map((name) => readFileSync(user.path(name), 'utf8'));
  const trial = user.findTrial(0);
  for (const [scorer, files] of [
    ['right', { 'score.mjs': hook('() => 0') }],
    ['rated', { 'study.sexpr': study.replace('Rate', 'Mark') }],
    ['rated', { 'study.sexpr': study.replace('openai:judge', 'openai:other') }],
  ]) {
    user.write({ 'study.sexpr': study, 'score.mjs': score, ...files });
    await expect(Experiment.why(trial, { scorer })).rejects.toThrow('has changed since');
    await expect(Experiment.why(user.report.journal, { scorer, upgrade: 'big' })).rejects.toThrow('has changed since');
  }
  expect(user.server.served).toEqual([]);
  user.write({ 'study.sexpr': study.replace('(scorer right', '(scorer more (match exact)) (scorer right') });
  expect(await Experiment.why(trial, { scorer: 'rated', reruns: 5 })).toMatchObject({ status: 'completed' });
});

test('no why is paid for twice: not by an earlier one that resumes, from another folder, or by a fork of the sweep', async () => {
  const user = await relayStudy();
  const { journal } = user.report;
  const trial = user.findTrial(0);
  const capped = await Experiment.why(trial, { limits: { max_cost_usd: 0.5 } });
  const whole = await Experiment.why(trial);
  const upgraded = await Experiment.why(journal, { upgrade: 'big' });
  const sent = user.server.served.length;
  expect(await Experiment.resume(capped.journal, { limits: { max_cost_usd: 100 } })).toMatchObject({
    step: whole.step,
  });
  await Experiment.why(trial, { journalDir: user.path('other') });
  user.write({ 'plan.sexpr': relayPlan(user.host).replace('(agent Solver', '(agent Solver (model big)') });
  const { variants } = await Experiment.fork(journal);
  expect(variants[0].scores.right.mean).toBe(upgraded.variants[2].scores.right.mean);
  expect([capped.status, user.server.served.length, countRepeats(user.server.served)]).toEqual(['limit', sent, 0]);
});

test.each([
  ['at the last call', [0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8, 0.8], 'A7'],
  ['after a smaller one that the run made up for', [0.6, 0.3, 0.7], 'A2'],
])('why finds a fall %s', async (_, values, agent) => {
  const agents = values.map(
    (_, at) =>
      `(agent A${at} (role worker) (prompt "{{ from | json }}") ${at + 1 < values.length ? `(send-to A${at + 1})` : ''})`,
  );
  const user = experiment(`${ONE_ROW} (repeats 5)`, {
    ...ROWS,
    'plan.sexpr': `(system (model default "test") (entry A0) ${agents.join(' ')})`,
  });
  let isPlanting = true;
  // The first call that is drawn anew settles the run, and the others pass its word on.
  const model = (request) => {
    if (isPlanting) return 'kept';
    const [word] = /yes|no/.exec(promptOf(request)) ?? [];
    return word ?? (seedrandom.alea(request.seed)() < values[request.agent.slice(1)] ? 'yes' : 'no');
  };
  const { journal } = await user.sweep(model);
  isPlanting = false;
  expect((await Experiment.why(journal, { explain: 5, model })).agents).toEqual([{ agent, steps: 5 }]);
});

test("a fork and a why use their parent's cache", async () => {
  const user = await relayStudy({ rows: 4 });
  const sweep = async (more = '') =>
    user.path((await user.cli(`sweep study.sexpr --cache cache --json${more}`)).json().journal);
  await Experiment.why(await sweep(), { upgrade: 'big' });
  const pilot = await sweep(' --limit-rows 2');
  const run = await SimAgent.fork(user.findTrial(1), {
    seed: 5,
    cache: user.path('cache'),
    journalDir: user.path('journal'),
  });
  const other = await SimAgent.fork(user.findTrial(1), {
    seed: 6,
    cache: user.path('cache'),
    journalDir: user.path('journal'),
  });
  const sent = user.server.served.length;
  await Experiment.why(pilot, { upgrade: 'big' });
  await Experiment.fork(pilot);
  expect((await SimAgent.fork(run.journal, { seed: 6 })).output).toBe(other.output);
  expect([user.server.served.length, countRepeats(user.server.served)]).toEqual([sent, 0]);
});

test('why refuses a scorer whose agent the variant lacks, before any call', async () => {
  const user = experiment(`${ONE_ROW} (variant two (plan "two.sexpr")) (scorer second (match exact) (of B))`, {
    ...ROWS,
    'plan.sexpr': '(system (model default "test") (entry A) (agent A (role worker) (prompt "a")))',
    'two.sexpr': '(system (model default "test") (entry B) (agent B (role worker) (prompt "b")))',
  });
  const { journal } = await user.sweep(null);
  for (const options of [{ upgrade: 'test' }, { explain: 1 }])
    await expect(Experiment.why(journal, { variant: 'one', scorer: 'second', ...options })).rejects.toThrow(
      'which the variant one does not have',
    );
});

test('why says that labels correct nothing in it', async () => {
  const user = experiment(`(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact) (labels label))`, {
    'rows.jsonl': jsonl(range(30, (n) => ({ n, answer: n < 10 ? 'yes' : 'ja', label: Number(n < 25) }))),
    'plan.sexpr':
      '(system (model default "function:yes.mjs") (entry A) (agent A (role worker) (prompt "{{ input.n }}")))',
    'yes.mjs': hook("() => 'yes'"),
  });
  const { journal } = await user.sweep(null);
  for (const flags of [[], ['--explain', '1', '--reruns', '5'], ['--upgrade', 'test']]) {
    const { stdout, stderr } = await user.cli(['why', journal, ...flags]);
    expect(stdout + stderr).toContain('This goes by right alone');
  }
});
