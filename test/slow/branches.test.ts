import { readdirSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { listPrompts, relayStudy } from '../support/relay-study.ts';
import { hook, promptOf, study, verdict } from '../support/study.ts';

const JUDGED = '(scorer right (match number)) (scorer rated (judge judge "Rate {{ gold }} in {{ output }}"))';
const fork = (user, trial, options) => SimAgent.fork(trial, { journalDir: user.path('journal'), ...options });

test('a written reply pays only for what follows it, and its fork is scored as the trial was', async () => {
  const user = await relayStudy({ scorers: JUDGED });
  const trial = user.findTrial(0);
  const { n } = (await SimAgent.trace(trial)).input;
  const result = await fork(user, trial, { at: 'solver/1', reply: `Answer: ${n}` });
  expect(listPrompts(user.server.served)).toEqual(['Write', 'Rate']);
  expect(result).toMatchObject({
    output: `So, all in all:\nAnswer: ${n}`,
    scores: { right: 1, rated: 1 },
    scoring: { calls: 1 },
    taints: [{ agent: 'Solver', reason: 'written' }],
    usage: { calls: 3, liveCalls: 1 },
    paid: { calls: 1 },
  });
  expect(result.scoring.paidUsd).toBeGreaterThan(0);
  expect(await SimAgent.replay(result.journal)).toMatchObject({
    reproduced: true,
    scores: result.scores,
    digest: result.digest,
  });

  // A fork of the branch keeps the written reply, and the judge's too.
  const again = await SimAgent.fork(result.journal);
  expect(again).toMatchObject({
    digest: result.digest,
    taints: result.taints,
    scores: result.scores,
    scoring: { paidUsd: 0 },
  });
  expect(user.server.served).toHaveLength(2);
});

test('a written reply is marked wherever it shows, and is never cached', async () => {
  const user = await relayStudy();
  user.write({ 'reply.txt': '\ufeffAnswer: 4242\r\n' });
  const trial = user.findTrial(1);
  const made = await user.cli([
    'fork',
    trial,
    '--at',
    'Solver/1/sample.0/model',
    '--reply-file',
    'reply.txt',
    '--cache',
    'cache',
  ]);
  expect(made.stderr).toContain('tainted: written (Solver)');
  expect(made.stderr).toContain('scores: right 0');
  for (const [command, mark] of [
    ['show latest', 'reply, written by a person'],
    ['export latest', '"written":true'],
    ['export latest --format chat', '"written":true'],
    ['export latest --format otel', 'sim_agent.written_by'],
    [`diff ${trial} latest`, 'written: true'],
  ])
    expect((await user.cli(command)).stdout, command).toContain(mark);
  const { journal } = (await user.cli('list --json')).json().at(-1);
  expect(user.read(join(journal, 'journal.log'))).toContain(
    'Solver/1/sample.0/model, written by a person = Answer: 4242\n',
  );
  expect((await user.cli('export latest --transcripts')).code).toBe(0);
  expect(user.read(join(journal, 'agents/Solver/001_written_by_a_person.txt'))).toBe('Answer: 4242');
  const cached = readdirSync(user.path('cache'), { recursive: true }).filter((name) => name.endsWith('.json'));
  expect(cached.map((name) => JSON.parse(user.read(join('cache', name))).value.text)).toEqual([
    'So, all in all:\nAnswer: 4242',
  ]);
  // The model answers again as soon as the call is drawn anew.
  const drawn = (await user.cli('fork latest --at Solver --json')).json();
  expect([drawn.taints, drawn.output.includes('4242')]).toEqual([[], false]);
});

test('with a model, only that call goes to it, and with neither the call is drawn again', async () => {
  const user = await relayStudy();
  const trial = user.findTrial(0);
  const upgraded = await fork(user, trial, { at: 'Solver/1', model: 'big' });
  expect(user.server.served.splice(0).map(({ model }) => model)).toEqual(['big', 'small']);
  expect(upgraded.scores).toEqual({ right: 1 });
  await SimAgent.replay(upgraded.journal);

  const first = await fork(user, trial, { at: 'Planner/1' });
  await fork(user, trial, { at: 'Planner/1', seed: 7 });
  await SimAgent.fork(first.journal, { at: 'Planner/1' });
  const planned = user.server.served.filter((body) => listPrompts([body])[0] === 'Plan');
  expect(new Set([...planned, ...user.before].map(({ seed }) => seed)).size).toBe(3 + user.before.length);
  expect(first.seed).toBe(upgraded.seed);
});

test('a branch keeps the calls beside it, and a hook before it that would answer otherwise now', async () => {
  const user = study({
    'stamp.mjs': hook('() => String(Math.random())'),
    'plan.sexpr': `(system (entry Stamp) (agent Stamp (role worker) (compute-file "stamp.mjs") (send-to Left Right))
      (agent Left (role worker) (prompt "{{ from.Stamp }}") (samples 3) (send-to Join))
      (agent Right (role worker) (prompt "{{ from.Stamp }}") (send-to Join))
      (agent Join (role worker) (prompt "{{ from | json }}") (wait-for Left Right)))`,
  });
  const asked = [];
  const model = ({ agent, sample, seed }) => asked.push(`${agent} ${sample}`) && `drawn ${seed}`;
  const parent = await user.run({ model });
  await expect(SimAgent.fork(parent.journal, { at: 'Left/1', model })).rejects.toThrow(
    '"Left/1" could be any of Left/1/sample.0/model, Left/1/sample.1/model, Left/1/sample.2/model',
  );
  asked.length = 0;
  const branch = await SimAgent.fork(parent.journal, { at: 'Left/1/sample.1', model, jobs: 4 });
  expect(asked).toEqual(['Left 1', 'Join 0']);
  expect(branch.outputs.Left.map((text, at) => text === parent.outputs.Left[at])).toEqual([true, false, true]);
  expect(branch.scores).toBeUndefined();
});

test("a critic's written verdict sends the run another way, and gives way once its prompt has changed", async () => {
  const user = study({
    'plan.sexpr': `(system (entry Writer) (agent Writer (role worker) (prompt "{{ input }} {{ critique }}") (send-to Critic))
      (agent Critic (role critic) (prompt "{{ draft }}") (on-fail Writer)))`,
  });
  const model = (request) => (request.agent === 'Critic' ? verdict('ok') : `${promptOf(request).trim()}!`);
  const parent = await user.run({ model, input: 'a' });
  const branch = await SimAgent.fork(parent.journal, { at: 'Critic/1', reply: verdict('fail', 'longer'), model });
  expect([parent.output, branch.output]).toEqual(['a!', 'a longer!']);
  expect(await SimAgent.fork(branch.journal, { model, input: 'b' })).toMatchObject({ output: 'b!', taints: [] });
});

test('a fork of a trial that is killed goes on to its score, and pays for nothing twice', async () => {
  const user = await relayStudy({ scorers: JUDGED });
  const whole = await fork(user, user.findTrial(1), { at: 'Solver/1', reply: 'Answer: 1' });
  const file = join(whole.journal, 'events.jsonl');
  const bytes = readFileSync(file);
  truncateSync(file, bytes.lastIndexOf(10, bytes.length - 2) + 1);
  expect(await SimAgent.resume(whole.journal)).toMatchObject({
    digest: whole.digest,
    scores: { right: 0, rated: 0 },
    scoring: whole.scoring,
  });
  expect(user.server.served).toHaveLength(2);
  await SimAgent.verify(whole.journal);
});

test('a fork is made, with a warning and no score, where the scorers or the gold do not apply', async () => {
  const user = await relayStudy({
    scorers: '(scorer right (score-file "score.mjs"))',
    files: { 'score.mjs': hook('() => 1') },
  });
  const trial = user.findTrial(1);
  const other = await user.cli(['fork', trial, '--input-file', '-', '--json'], { stdin: '5' });
  expect([other.json().scores, other.stderr]).toEqual([
    undefined,
    expect.stringContaining("Its input is not the trial's"),
  ]);
  user.write({ 'score.mjs': hook('() => 0') });
  const changed = await user.cli(['fork', trial, '--at', 'Writer', '--json']);
  expect([changed.json().scores, changed.stderr]).toEqual([undefined, expect.stringContaining('has changed or gone')]);
});

test.each([
  ['--reply x', 'Name it with --at'],
  [
    '--at Solvr/1',
    'has no model call at "Solvr/1". Choose from: Planner/1/sample.0/model, Solver/1/sample.0/model, Writer/1/sample.0/model.',
  ],
  ['--at Solver/1 --reply x --model big', 'goes to no model'],
  ['--at Solver/1 --reply-file none.txt', 'none.txt'],
])('fork TRIAL %s is refused before any call', async (flags, message) => {
  const user = await relayStudy({ rows: 2 });
  const { code, stderr } = await user.cli(`fork ${user.report.journal}/${user.lines[0].journal} ${flags}`);
  expect([code, stderr, user.server.served]).toEqual([2, expect.stringContaining(message), []]);
});

test("a stranger's branch never brings its own model in", async () => {
  const user = await relayStudy({ rows: 2 });
  const { journal } = await fork(user, `${user.report.journal}/${user.lines[0].journal}`, {
    at: 'Solver',
    model: 'big',
  });
  const { stderr } = await user.cli(['fork', journal, '--plan', 'plan.sexpr'], { env: { HOME: user.path('other') } });
  expect(stderr).toContain('sends some calls to a model that its plan does not name');
});

test("one call of a trial goes to a model that only its study declares, at that model's price", async () => {
  const user = await relayStudy();
  const result = await fork(user, user.findTrial(0), { at: 'Writer', model: 'judge' });
  expect([user.server.served.map(({ model }) => model), result.usage.calls]).toEqual([['judge'], 3]);
  expect(result.paid.costUsd).toBeGreaterThan(0);
});
