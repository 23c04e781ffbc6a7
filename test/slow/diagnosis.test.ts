import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, promptOf, verdict } from '../support/study.ts';
import { experiment, jsonl, ONE, range } from '../support/sweeps.ts';

const PLAN = `(system (model default "test") (entry Route)
  (agent Route (role router) (prompt "{{ input.fate }}") (route checked Solver) (route voted Voter) (route never Aside))
  (agent Solver (role worker) (prompt "{{ critique }}") (send-to Critic))
  (agent Critic (role critic) (prompt "{{ draft }}") (on-ok Aside Writer) (on-fail Solver) (limits (max_pingpong 2)))
  (agent Aside (role worker) (prompt "{{ from | json }}"))
  (agent Voter (role worker) (prompt "Vote") (samples 3) (send-to Vote))
  (agent Vote (role vote) (answer number) (send-to Writer))
  (agent Writer (role worker) (prompt "{{ from.Solver }}{{ from.Vote }}")))`;

const [RIGHT, WRONG] = ['Well, 3 and 4.\nAnswer: 7', 'Hmm. **Answer: 8**'];

/** For each fate: how many rows have it, and what differs from a trial in which all goes well. */
const FATES = {
  fine: [6, {}],
  mended: [2, { Solver: [WRONG, RIGHT], Critic: ['fail', 'ok'] }],
  spoiled: [11, { Writer: WRONG }],
  neverRight: [9, { Solver: [WRONG, WRONG], Critic: ['fail', 'fail'] }],
  passedWrong: [10, { Solver: [WRONG] }],
  rejectedRight: [2, { Solver: [RIGHT, WRONG], Critic: ['fail', 'ok'] }],
  outvoted: [5, { Voter: [WRONG, RIGHT, WRONG] }],
  voted: [1, { Voter: [RIGHT, RIGHT, WRONG] }],
  cutOff: [4, { Writer: { text: 'First we take 3, and then', truncated: true } }],
  unparsed: [3, { Writer: 'I give up.' }],
  refused: [1, { Writer: { refusal: 'No.' } }],
};

function model(request) {
  const { agent, activation, sample, input } = request;
  const { Solver = [RIGHT], Critic = ['ok'], Voter, Writer } = FATES[input.fate][1];
  if (agent === 'Route') return JSON.stringify({ route: Voter ? 'voted' : 'checked' });
  if (agent === 'Solver') return Solver[activation - 1];
  if (agent === 'Critic') return `Here is my verdict: ${verdict(Critic[activation - 1], 'Look again.')}`;
  if (agent === 'Voter') return Voter[sample];
  return agent === 'Aside' ? 'Answer: 0' : (Writer ?? `In short: ${promptOf(request)}`);
}

const ROWS = Object.entries(FATES).flatMap(([fate, [count]]) =>
  range(count, (at) => ({ id: `${fate}${at}`, fate, answer: 7 })),
);
const plant = (scorers, files = {}) =>
  experiment(`(dataset "rows.jsonl" (gold answer) (id id)) (model default "test") ${ONE} ${scorers}`, {
    'rows.jsonl': jsonl(ROWS),
    'plan.sexpr': PLAN,
    ...files,
  });
const listCounts = ({ failures }) => failures.map(({ kind, agent, trials }) => [kind, agent, trials]);
const sumTrials = ({ failures }) => failures.reduce((sum, { trials }) => sum + trials, 0);

test('the free analysis of a world with planted failures gives exactly their counts', async () => {
  const user = plant('(scorer right (match number))');
  await user.sweep(model);
  const diagnosis = (await user.cli('why latest --json')).json();
  expect(listCounts(diagnosis)).toEqual([
    ['spoiled', 'Writer', 11],
    ['passed_wrong', 'Critic', 10],
    ['never_right', null, 9],
    ['outvoted', 'Vote', 5],
    ['cut_off', 'Writer', 4],
    ['unparsed', 'Writer', 3],
    ['rejected_right', 'Critic', 2],
    ['failed', 'Writer', 1],
  ]);
  expect(diagnosis.variants).toEqual([{ name: 'one', trials: 54, failed: 45, unfinished: 0 }]);
  expect(diagnosis.failures[6].rows).toEqual(['rejectedRight0', 'rejectedRight1']);
  expect(diagnosis.gates).toEqual([
    {
      variant: 'one',
      agent: 'Critic',
      passedRight: 27,
      passedWrong: 12,
      rejectedRight: 2,
      rejectedWrong: 20,
      unknown: 0,
    },
  ]);
  expect(diagnosis.routes.filter(({ agent }) => agent === 'Route')).toMatchObject([
    { route: 'checked', trials: 48, share: expect.closeTo(48 / 54), score: expect.closeTo(8 / 48) },
    { route: 'voted', trials: 6, score: expect.closeTo(1 / 6) },
    { route: 'never', trials: 0, share: 0, score: null },
  ]);
  expect((await user.cli('why latest')).stdout).toMatch(
    /one: right failed 45 of 54 trials.*right, then spoiled +Writer +11/s,
  );
  expect((await user.cli('list --json')).json()).toHaveLength(1);
});

test('passes that max_pingpong forced are told apart from those of the gate', async () => {
  const user = plant('(scorer right (match number))');
  await user.sweep(model);
  const { routes } = (await user.cli('why latest --json')).json();
  expect(routes.filter(({ forced }) => forced > 0)).toMatchObject([{ route: 'on-ok', trials: 48, forced: 9 }]);
  expect((await user.cli('why latest')).stdout).toContain('Critic took on-ok in 48 trials. In 9 of them, max_pingpong');
});

const askNo = (price) =>
  experiment(
    `(dataset "rows.jsonl" (gold answer)) (repeats 2) (limits (max_cost_usd 2)) ${ONE} (scorer right (match exact))`,
    {
      'rows.jsonl': jsonl([{ answer: 'yes' }]),
      'no.mjs': hook("() => ({ text: 'no', inputTokens: 10, outputTokens: 1 })"),
      'plan.sexpr': `(system (model default "function:no.mjs" ${price}) (model dear "function:no.mjs" (price 9 9))
        (entry A) (agent A (role worker) (prompt "?")))`,
    },
  );

test('a why states a cap of its own, if a model that it calls is priced', async () => {
  const [priced, free] = [askNo('(price 1 1)'), askNo('')];
  for (const user of [priced, free]) await user.sweep(null);
  const explain = 'why latest --explain 1 --reruns 2';
  expect((await priced.cli(explain)).stderr).toContain('This why stops at $2. What its sweep paid does not count');
  expect((await priced.cli(`${explain} --limit max_cost_usd=0.5`)).stderr).toContain('stops at $0.5.');
  expect((await free.cli(explain)).stderr).not.toContain('stops at');
  expect((await free.cli('why latest --upgrade dear')).stderr).toContain('stops at $2.');
});

test('latest passes over whys for the commands that take a sweep, and not for those that take any record', async () => {
  const user = askNo('(price 1 1)');
  const { digest } = await user.sweep(null);
  await user.cli('why latest --upgrade test');
  const why = (await user.cli('why latest --explain 2 --reruns 2 --json')).json();
  for (const command of ['report', 'export'])
    expect((await user.cli(`${command} latest --json`)).json().digest, command).toBe(digest);
  for (const command of ['show', 'resume', 'verify', 'replay'])
    expect((await user.cli(`${command} latest --json`)).stdout, command).toContain(why.digest);
  expect((await user.cli('show latest')).stdout).toMatch(/these 2 trials.*\s+row +repeat.*\n *1 +1 .*\n *1 +2 /);
  expect((await user.cli('report latest')).stdout).toContain("The cost is the total of all of a variant's trials");
  expect((await user.cli('fork latest')).code).toBe(0);
});

test('a hook scores each step too, but not once it has changed, and never from a stranger', async () => {
  const user = plant('(scorer right (score-file "score.mjs"))', {
    'score.mjs': hook('({ output }) => String(output).endsWith("7")'),
  });
  const { journal } = await user.sweep(model);
  expect(listCounts(await Experiment.why(journal))).toContainEqual(['rejected_right', 'Critic', 2]);
  const strangers = (await user.cli('why latest --json', { env: { HOME: user.path('other') } })).json();
  user.write({ 'score.mjs': hook('() => 1') });
  for (const [diagnosis, cause] of [
    [strangers, 'not made by you'],
    [await Experiment.why(journal), 'has changed'],
  ]) {
    expect(diagnosis.warnings).toEqual([expect.stringContaining(cause)]);
    expect(listCounts(diagnosis)).toEqual([
      ['unknown', null, 40],
      ['cut_off', 'Writer', 4],
      ['failed', 'Writer', 1],
    ]);
  }
});

test('with a judge it makes no call, and says what it cannot know; a rescoring gives it another scorer', async () => {
  const user = plant('(scorer rated (judge "function:judge.mjs" "{{ output }}"))', {
    'judge.mjs': hook('({ messages }) => JSON.stringify({ score: Number(/7\\n/.test(messages[0].content)) })'),
    'solver.sexpr': '(experiment (scorer solver (match number) (of Solver)))',
  });
  const { journal } = await user.sweep(model);
  const diagnosis = await Experiment.why(journal);
  expect([sumTrials(diagnosis), diagnosis.warnings]).toEqual([45, [expect.stringContaining('calls a model')]]);
  const rescored = await Experiment.report(journal, { rescore: user.path('solver.sexpr') });
  expect(listCounts(await Experiment.why(rescored.journal))).toEqual([
    ['passed_wrong', 'Critic', 10],
    ['never_right', null, 9],
    ['unparsed', null, 6],
    ['rejected_right', 'Critic', 2],
  ]);
});

test("a worker's own revision can spoil an answer, and unfinished trials are no failures", async () => {
  const user = experiment(
    `(dataset "rows.jsonl" (gold answer) (id id)) (repeats 2) ${ONE} (scorer right (match number))`,
    {
      'rows.jsonl': jsonl([
        { id: 'a', answer: 7 },
        { id: 'down', answer: 7 },
      ]),
      'plan.sexpr': `(system (model default "test") (entry A)
      (agent A (role worker) (prompt "first") (self-critic "check {{ draft }}") (revision "again")))`,
    },
  );
  const reflecting = (request) => {
    if (request.input.id === 'down') throw new Error('503');
    const prompt = promptOf(request);
    return prompt.startsWith('check')
      ? verdict(prompt.includes('7') ? 'revise' : 'ok')
      : prompt === 'first'
        ? RIGHT
        : WRONG;
  };
  const { journal } = await user.sweep(reflecting, { retries: 0 });
  expect(await Experiment.why(journal)).toMatchObject({
    variants: [{ trials: 2, failed: 2, unfinished: 2 }],
    failures: [{ kind: 'spoiled', agent: 'A', trials: 2, rows: ['a'] }],
    warnings: [expect.stringContaining('2 trials with no score')],
  });
});

test('a gate that lets an answer pass because the budget is spent has given no verdict', async () => {
  const user = plant('(scorer right (match number))', {
    'plan.sexpr': `(system (model default "test") (limits (max_calls 3) (on-limit finish)) (entry Solver)
      (agent Solver (role worker) (prompt "{{ critique }}") (send-to Critic))
      (agent Critic (role critic) (prompt "{{ draft }}") (on-fail Solver)))`,
  });
  const { journal } = await user.sweep(model);
  // Each first draft is judged, and no second one.
  expect((await Experiment.why(journal)).gates).toMatchObject([
    { passedRight: 31, passedWrong: 10, rejectedRight: 2, rejectedWrong: 11 },
  ]);
});

test('no agent is blamed by a scorer that a person has overruled', async () => {
  const user = plant('(scorer right (match number))', {
    'again.sexpr': '(experiment (overrides "fixes.csv") (scorer right (match number)))',
    'fixes.csv': 'variant,row,scorer,score\none,fine0,right,0\n',
  });
  const { journal } = await user.sweep(model);
  const rescore = (file) => Experiment.report(journal, { rescore: user.path(file) });
  const overruled = (await rescore('again.sexpr')).journal;
  const { failures, warnings } = await Experiment.why(overruled);
  expect(failures.filter(({ rows }) => rows.includes('fine0'))).toMatchObject([{ kind: 'unknown', agent: null }]);
  expect(warnings).toContainEqual(expect.stringContaining('overridden'));
  expect((await user.cli(['why', overruled])).stdout).not.toContain('sim-agent why');
  expect((await user.cli(['why', journal])).stdout).toMatch(/sim-agent why \S+ --scorer right/);
});

test("a scorer of one agent goes by that agent's answer, whatever became of the run after it", async () => {
  const user = plant('(scorer solver (match number) (of Solver))', {
    'rows.jsonl': jsonl([
      { id: 'a', fate: 'refused', answer: 8 },
      { id: 'b', fate: 'cutOff', answer: 8 },
    ]),
  });
  expect(listCounts(await Experiment.why((await user.sweep(model)).journal))).toEqual([['passed_wrong', 'Critic', 2]]);
});
