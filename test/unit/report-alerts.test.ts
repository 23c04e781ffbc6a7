import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { jsonLines } from '../support/papers.ts';
import { scoreReplies } from '../support/scoring.ts';
import { study } from '../support/study.ts';

const printed = async ({ journal }) => (await study().cli(['report', journal])).stdout;
const SCORER = '(scorer s (match number))';

test.each([
  [{ reply: 'Hard to say.' }, /No answer could be read.*2 of 20 trials of one.*"Hard to say\.".*extract.*0\.900/s],
  [{ reply: 'Answer: 4\nBecause', truncated: true }, /cut off, in 2 of 20 trials.*max-tokens.*1\.000/s],
])('a report begins with a flaw of more than one trial in twenty: %j', async (flawed, alert) => {
  const withFlawed = async (count) => {
    const rows = Array.from({ length: 20 }, (_, at) => ({ gold: 4, ...(at < count ? flawed : { reply: '4' }) }));
    return (await scoreReplies(rows, SCORER)).report;
  };
  expect((await printed(await withFlawed(2))).replace(/\s+/g, ' ')).toMatch(alert);
  expect((await withFlawed(1)).flaws).toEqual([]);
});

test('the tables have the gold and the answer that was read', async () => {
  const rows = ['**Answer:** 1,000', 'So 7 are left.', 'No idea.'].map((reply) => ({ reply, gold: 1000 }));
  const { report, scores } = await scoreReplies(rows, SCORER);
  expect(scores.s).toMatchObject({ unparsed: 1, inferred: 1 });
  const lines = jsonLines(`${report.journal}/trials.jsonl`);
  expect(lines.map((line) => [line.gold, line['answer.s']])).toEqual([
    [1000, '1000'],
    [1000, '7'],
    [1000, null],
  ]);
});

const sweepOf = (agents, model) => {
  const { path } = study({
    'rows.csv': 'problem,gold\none,1\ntwo,2\n',
    'plan.sexpr': `(system (entry W) ${agents})`,
    'study.sexpr': `(experiment (dataset "rows.csv" (gold gold)) (variant a (plan "plan.sexpr")) ${SCORER})`,
  });
  return new Experiment({ file: path('study.sexpr'), journalDir: path('journal'), model }).run();
};

test('invalid replies and taints are counted for each variant', async () => {
  const agents = '(agent W (role worker) (prompt "?") (send-to G)) (agent G (role chief) (prompt "{{ draft }}"))';
  const report = await sweepOf(agents, ({ agent }) => (agent === 'W' ? '1' : 'Looks fine to me!'));
  expect(report.variants[0]).toMatchObject({ invalidReplies: 2, taints: { rejected: 2 } });
  expect(await printed(report)).toContain('Looks fine to me!');
});

test('a variant whose every trial failed is named first', async () => {
  const report = await sweepOf('(agent W (role worker) (prompt "?"))', () => ({ refusal: 'No.' }));
  expect(await printed(report)).toMatch(/^Every trial of a failed/m);
});

test('a prompt that needs a column which no row has is refused before any call', async () => {
  const calls = [];
  await expect(
    (async () => sweepOf('(agent W (role worker) (prompt "{{ input.question }}"))', (call) => calls.push(call)))(),
  ).rejects.toThrow(/question.*problem/s);
  expect(calls).toEqual([]);
});
