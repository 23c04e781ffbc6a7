import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { replyCases, scoreReplies } from '../support/scoring.ts';
import { experiment, ONE, range } from '../support/sweeps.ts';

const cases = replyCases('readings');

test.each([...new Set(cases.map(({ scorer }) => scorer))])('%s grades each case, and replays', async (scorer) => {
  const rows = cases.filter((each) => each.scorer === scorer);
  const { marks, report } = await scoreReplies(rows, `(scorer s ${scorer})`);
  const misread = rows
    .map((row, at) => ({ ...row, found: marks[at] }))
    .filter(({ score, doubt, orDoubtful, found }) =>
      orDoubtful
        ? found.score !== score && found.doubt?.score !== score
        : found.score !== score || found.doubt?.cause !== doubt,
    );
  expect(misread.map((each) => JSON.stringify(each))).toEqual([]);
  expect((await Experiment.replay(report.journal)).digest).toBe(report.digest);
});

test.each([
  ['(match number (within lots))', 'Write a distance from the gold, like (within 0.01)'],
  ['(match number (within -1))', 'Write a distance from the gold'],
  ['(match number (form simplest))', '(match number) has no field "form"'],
  ['(match choice (within 1))', '(match choice) has no field "within"'],
  ['(match math (up-to sign))', '(up-to …) cannot be "sign"'],
  ['(match number (rounded true)) (rounded false)', '(rounded …) is repeated'],
  ['(match number) (strict true) (reader test)', 'a reader has nothing to find'],
  ['(match mentions) (reader test)', 'has no field "reader"'],
])('%s is refused with its cause', (scorer, message) =>
  expect(scoreReplies([{ gold: '1' }], `(scorer s ${scorer})`)).rejects.toThrow(message),
);

test('an option may stand beside the match', async () => {
  const { marks } = await scoreReplies([{ reply: '101', gold: 100 }], '(scorer s (match number) (within 1 %))');
  expect(marks[0].score).toBe(1);
});

test('the gold never changes which answer is read', async () => {
  const rows = cases.filter(({ scorer }) => scorer === '(match number)');
  const read = async (shift) => {
    const shifted = rows.map((row, at) => ({ ...row, gold: rows[(at + shift) % rows.length].gold }));
    return (await scoreReplies(shifted, '(scorer s (match number))')).marks.map(({ answer }) => answer);
  };
  expect(await read(1)).toEqual(await read(0));
});

test.each(['AC', 'A, C', '"A C"', '[0, 2]', "['one', 'three']"])(
  'a gold of several choices, written %s, follows them through a shuffle',
  async (gold) => {
    const single = { '[0, 2]': '[1]', "['one', 'three']": 'two' }[gold] ?? 'B';
    const cell = gold.startsWith('"') ? gold : `"${gold}"`;
    const lines = [...range(6, (at) => `Odd ${at}?,one,two,three,four,${cell}`), `Two?,one,two,three,four,${single}`];
    const { lines: trials } = await experiment(
      `(dataset "d.csv" (gold answer) (choices A B C D (shuffle true))) ${ONE} (scorer s (match choices))`,
      { 'd.csv': `question,A,B,C,D,answer\n${lines.join('\n')}` },
    ).sweep(({ input }) => {
      const right = input.question === 'Two?' ? ['two'] : ['one', 'three'];
      return `Answer: ${input.choices.flatMap(({ label, text }) => (right.includes(text) ? label : [])).join(' and ')}`;
    });
    expect(trials.map((trial) => trial['score.s'])).toEqual(Array(7).fill(1));
    expect(new Set(trials.map((trial) => trial.gold)).size).toBeGreaterThan(2);
  },
);
