import { expect, test } from 'vitest';
import { experiment, ONE, range } from '../support/sweeps.ts';

const SUBJECTS = ['anatomy', 'college_anatomy', 'test_theory'];
const makeTable = (subject, split) => `q,subject,a\n${range(8, (n) => `${split} ${n},${subject},x`).join('\n')}`;
const makeFiles = (makePath) =>
  Object.fromEntries(
    SUBJECTS.flatMap((subject) =>
      ['dev', 'test'].map((split) => [makePath(subject, split), makeTable(subject, split)]),
    ),
  );
const MMLU = makeFiles((subject, split) => `${split}/${subject}_${split}.csv`);

/** For each subject of a row, the subjects of the shots that it is shown. */
async function listShownSubjects(dataset, files = MMLU) {
  const { prompts } = await experiment(`(dataset ${dataset} (gold a)) ${ONE}`, files).sweep();
  const inputs = prompts.map((prompt) => JSON.parse(prompt));
  return Object.fromEntries(inputs.map(({ subject, shots }) => [subject, shots.map((shot) => shot.subject)]));
}

const twiceEach = (subjects) => Object.fromEntries(subjects.map((subject) => [subject, [subject, subject]]));

test.each([
  ['"test/*.csv" (shots 2 "dev/*.csv" (by file))', SUBJECTS, MMLU],
  ['"test/*.csv" (shots 2 "dev/*.csv" (by subject)) (hide file)', SUBJECTS, MMLU],
  ['"test/college_*.csv" (shots 2 "dev/*.csv" (by file))', ['college_anatomy'], MMLU],
  ['"test/anatomy_test.csv" (shots 2 "dev/*.csv" (by file))', ['anatomy'], MMLU],
  ['"test/*.csv" (where file anatomy_test) (shots 2 "dev/*.csv" (by file))', ['anatomy'], MMLU],
  [
    '"*/test-*" (shots 2 "*/dev-*" (by file))',
    SUBJECTS,
    makeFiles((subject, split) => `${subject}/${split}-00000-of-00001.csv`),
  ],
  [
    '"exam/*" (shots 2 "solved/*" (by file))',
    SUBJECTS,
    makeFiles((subject, split) => `${split === 'dev' ? 'solved' : 'exam'}/${subject}.csv`),
  ],
])('(dataset %s) shows a row the shots of its own subject', async (dataset, subjects, files) => {
  expect(await listShownSubjects(dataset, files)).toEqual(twiceEach(subjects));
});

test('(mixed true) shows every row the same shots', async () => {
  const shown = await listShownSubjects('"test/*.csv" (shots 9 "dev/*.csv" (mixed true))');
  expect([shown.anatomy.length, shown.anatomy]).toEqual([9, shown.test_theory]);
});

test('shards of one split are no subjects', async () => {
  const files = makeFiles((subject, split) => `${split}-0000${SUBJECTS.indexOf(subject)}-of-00003.csv`);
  expect((await listShownSubjects('"test-*" (shots 9 "dev-*")', files)).anatomy).toHaveLength(9);
});

test.each([
  ['"test/*.csv" (shots 2 "dev/*.csv")', /dev\/anatomy_dev\.csv does with test\/anatomy_test\.csv.*\(by file\)/],
  ['"test/anatomy_test.csv" (shots 2 "dev/*.csv")', /pair up/],
  ['"test/*.csv" (shots 2 "dev/*anatomy*" (by file))', /has 0 rows for test\/test_theory_test\.csv/],
  ['"test/*.csv" (shots 9 "dev/*.csv" (by subject))', /has 8 rows whose subject is "anatomy"/],
  ['"test/*.csv" (shots 2 "dev/*.csv" (by subjet))', /no column "subjet".*Did you mean "subject"/],
  ['"test/*.csv" (shots 2 "dev/*.csv" (by a))', /would give each row's gold away/],
])('(dataset %s) is refused', async (dataset, message) => {
  await expect(listShownSubjects(dataset)).rejects.toThrow(message);
});

test.each([
  ['How?,2\n,3', 'dev.csv:3: this shot has no question'],
  ['How?,\nWho?,3', 'dev.csv:2: this shot has no gold'],
])('the shots %j are refused', async (rows, message) => {
  const user = experiment(`(dataset "d.csv" (gold a) (shots 2 "dev.csv")) ${ONE} (scorer s (match number))`, {
    'd.csv': 'question,a\nWhy?,1',
    'dev.csv': `question,a\n${rows}`,
  });
  await expect(user.sweep()).rejects.toThrow(message);
});
