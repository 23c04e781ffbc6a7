import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, promptOf } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const FILES = {
  'rows.jsonl': jsonl(range(20, (n) => ({ n, answer: n }))),
  'direct.sexpr': planAsking('{{ input.n }}'),
  'plan.sexpr': `(system (model default "test") (entry Solver)
    (agent Solver (role worker) (prompt "Solve {{ input.n }}") (send-to Writer))
    (agent Writer (role worker) (prompt "Write {{ from.Solver }}")))`,
  // It sorts by what the solver said, and answers as untidily as a small model.
  'sorter.mjs': hook(`({ messages: [{ content }] }) => content.includes('BROKEN') ? 'No idea.' :
    'Sure! ' + JSON.stringify({ reason: 'It says so.', class: content.includes('give up') ? 'Gave_Up' : 'slip' })`),
};
const DATASET = '(dataset "rows.jsonl" (gold answer))';
const SORT = (more = '') =>
  `(scorer kind (classify "function:sorter.mjs" "{% for call in transcript %}{{ call.agent }}: {{ call.reply }} {% endfor %}" (classes gave_up slip)) ${more})`;

/** Solver gives up on 4 rows, Writer spoils 5 others, and refuses one. */
function model(request) {
  const { agent, input } = request;
  if (agent !== 'Writer') return input.n < 4 ? 'I give up.' : `Answer: ${input.n}`;
  if (input.n === 19) return { refusal: 'No.' };
  return input.n >= 4 && input.n < 9 ? 'Answer: -1' : promptOf(request);
}

test("(of AGENT) scores that agent's output, and a variant without the agent has no such score", async () => {
  const user = experiment(
    `${DATASET} ${ONE} (variant direct (plan "direct.sexpr")) (scorer right (match number) (each Solver)) (scorer solver (match number) (of Solver))`,
    FILES,
  );
  const { variants, comparisons, status, lines, journal } = await user.sweep(model);
  expect(variants.map(({ scores }) => [scores.right.mean, scores.solver.mean, scores.solver.missing])).toEqual([
    [0.5, 0.8, 0],
    [0.8, null, 0],
  ]);
  expect([status, comparisons.map(({ scorer }) => scorer)]).toEqual(['completed', ['right']]);
  expect(lines[8]).toMatchObject({
    row: 5,
    'score.right': 0,
    'steps.right': [1],
    'score.solver': 1,
    'answer.solver': '4',
  });
  expect((await user.cli('report latest')).stdout).toMatch(/direct +none/);
  await Experiment.replay(journal);
});

test('a hook and a template see the transcript', async () => {
  const user = experiment(`${DATASET} ${ONE} (scorer seen (score-file "seen.mjs"))`, {
    ...FILES,
    'seen.mjs': hook('({ transcript }) => ({ score: transcript.length, reason: JSON.stringify(transcript) })'),
  });
  const { lines } = await user.sweep(model, { jobs: 4 });
  expect(JSON.parse(lines[10]['reason.seen'])).toEqual([
    {
      kind: 'model',
      agent: 'Solver',
      activation: 1,
      key: 'Solver/1/sample.0/model',
      prompt: 'Solve 10',
      reply: 'Answer: 10',
    },
    {
      kind: 'model',
      agent: 'Writer',
      activation: 1,
      key: 'Writer/1/sample.0/model',
      prompt: 'Write Answer: 10',
      reply: 'Write Answer: 10',
    },
  ]);
});

test('classify scans the failures of a finished sweep, and gives each class its share of them', async () => {
  const user = experiment(`${DATASET} ${ONE} (scorer right (match number))`, {
    ...FILES,
    'scan.sexpr': `(experiment ${SORT('(only failed)')} (scorer right (match number)))`,
  });
  const { journal } = await user.sweep(model);
  const report = await Experiment.report(journal, { rescore: user.path('scan.sexpr') });
  expect([report.scoring.calls, Object.keys(report.variants[0].scores)]).toEqual([10, ['right']]);
  // Wilson's interval of 4 in 10.
  const interval = [expect.closeTo(0.168, 3), expect.closeTo(0.687, 3)];
  expect(report.classes.kind.one).toMatchObject({
    trials: 10,
    missing: 0,
    shares: { gave_up: { trials: 4, share: 0.4, interval }, slip: { trials: 6 } },
  });
  const lines = [...Experiment.trials(report.journal)];
  expect([0, 10, 19].map((at) => [lines[at]['class.kind'], lines[at]['reason.kind']])).toEqual([
    ['gave_up', 'It says so.'],
    [null, null],
    ['slip', 'It says so.'],
  ]);
  expect((await user.cli(['report', report.journal])).stdout).toMatch(
    /one +gave_up +4 of 10 +0\.400 +0\.168 to 0\.687/,
  );
  expect([...Experiment.calls(report.journal)][0]['class.kind']).toBe('gave_up');
  expect((await Experiment.find(report.journal, 'says so')).total).toBe(10);
  expect((await Experiment.replay(report.journal)).classes).toEqual(report.classes);
  expect((await Experiment.why(report.journal)).scorer).toBe('right');
});

test('a class that is missing widens the intervals, and repeats of a row count as one unit', async () => {
  const sweep = (more, reply = model) => experiment(`${DATASET} ${ONE} ${SORT()} ${more}`, FILES).sweep(reply);
  const width = ({ classes }) => classes.kind.one.shares.gave_up.interval.reduce((low, high) => high - low);
  const [once, often] = [await sweep(''), await sweep('(repeats 5)')];
  const broken = await sweep('', (request) => (request.input.n > 16 ? 'BROKEN' : model(request)));
  expect([once, often, broken].map(({ classes }) => classes.kind.one)).toMatchObject([
    { trials: 20 },
    { trials: 100 },
    { trials: 17, missing: 3 },
  ]);
  expect(width(often)).toBeGreaterThan(0.9 * width(once));
  expect(width(broken)).toBeGreaterThan(width(once) + 0.1);
});

test.each([
  [SORT('(only failed)'), 'No scorer here says which trials failed'],
  [`${SORT('(only failed rigth)')} (scorer right (match number))`, 'Did you mean "right"?'],
  ['(scorer kind (classify "test" "x" (classes a A)))', 'two classes at least'],
  [SORT('(each Solver)'), 'A class is no score'],
  [`${SORT()} (require kind (at-least 0.5))`, 'cannot be "kind"'],
  ['(scorer right (match number) (of Solvr))', 'Did you mean "Solver"?'],
  ['(scorer right (match number) (of Solver) (labels "labels.csv"))', 'cannot go with (of …)'],
  [
    '(variant direct (plan "direct.sexpr")) (scorer right (match number) (of Solver)) (race right)',
    'unless every variant has that agent',
  ],
])('%s is refused', async (scorers, message) => {
  await expect(experiment(`${DATASET} ${ONE} ${scorers}`, FILES).sweep(model)).rejects.toThrow(message);
});
