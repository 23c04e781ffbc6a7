// `label` in a real terminal, and its file in a real spreadsheet.
import { copyFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { favouredRows, judgedBy, judgedStudy, summariesOf, truthOf } from '../support/labels.ts';
import { program, terminal } from '../support/servers.ts';
import { hook, launch } from '../support/study.ts';
import { range } from '../support/sweeps.ts';

/** Waits for each of these places, and presses the key that its screen calls for. */
async function answer({ shows, screen, keys }, places, chooseKey) {
  for (const place of places) {
    await shows(new RegExp(`--- ${place} of \\d+ ---(?![^]*---)[^]*q quit: ?\\s*$`));
    await keys(...[chooseKey((await screen()).split('--- ').at(-1))].flat());
  }
}
const byTruth = (shown) => (/right, says/.test(shown) ? 'y' : 'n');
const countFilled = (user) => user.readLabels().filter(({ label }) => label !== '').length;

test('labelling is blind, saves each key, can go back, and goes on after q, Ctrl-C and a kill', async () => {
  const rows = favouredRows(60).map((row) => ({ ...row, b: `${row.b}\u001b[2J` }));
  const user = judgedStudy({ rows, variants: ['a', 'b'] });
  const { journal } = await user.run();
  const command = 'label latest --count 20; echo "exit $?"';
  const first = await terminal(user, command);
  await first.shows(/20 labels for a variant should give/);
  await answer(first, [1, 2], byTruth);
  await answer(first, [3], (shown) => (byTruth(shown) === 'y' ? 'n' : 'y'));
  await answer(first, [4], () => 'b');
  await first.keys('x', 'Up', 'BSpace');
  await answer(first, [3, 4, 5], byTruth);
  await answer(first, [6], () => 'q');
  await first.shows(/labels for 5 of 40 outputs[\s\S]*exit 0/);
  expect(await first.screen()).toContain('\\u001b[2J');
  expect(await first.screen()).not.toMatch(/variant [ab]\b|score:|So\./);
  await first.tmux('kill-server');

  const second = await terminal(user, command);
  await answer(second, [6, 7], byTruth);
  await answer(second, [8], () => 'C-c');
  await second.shows(/exit 130/);
  await second.tmux('kill-server');

  const third = await terminal(user, command);
  await answer(third, [8, 9], byTruth);
  await third.shows(/10 of 40/);
  await third.tmux('kill-server');
  expect(countFilled(user)).toBe(9);

  const last = await terminal(user, command);
  await answer(
    last,
    range(31, (at) => at + 10),
    byTruth,
  );
  await last.shows(/labels for 40 of 40 outputs[\s\S]*--rescore study.sexpr/);
  expect(user.readLabels().map(({ label }) => Number(label))).toEqual(user.readLabels().map(truthOf));
  expect(summariesOf(await user.rescore(journal)).map(({ corrected }) => corrected.labels)).toEqual([20, 20]);
});

test("a pair is shown in either order, and a judge's scale has its own keys", async () => {
  const rows = range(12, (n) => ({ question: `${n}?`, a: 'poor', b: 'fine' }));
  const user = judgedStudy({
    rows,
    scorer: `(scorer pair (pairwise test "{{ first }} {{ second }}") (against a) (labels "labels.csv")) ${judgedBy('').replace('0 1', '1 5')}`,
    files: { 'judge.mjs': hook(`() => '{"reason": "", "score": 3}'`) },
  });
  await user.run();
  const pairs = await terminal(user, 'label latest --scorer pair');
  const pressed = [];
  await answer(
    pairs,
    range(12, (at) => at + 1),
    (shown) => pressed.push(/Output 1\s+fine/.test(shown) ? '1' : '2') && pressed.at(-1),
  );
  await pairs.shows(/12 of 12 outputs/);
  expect([new Set(pressed).size, new Set(user.readLabels().map(({ label }) => label))]).toEqual([2, new Set(['1'])]);
  await pairs.tmux('kill-server');

  const scale = await terminal(user, 'label latest --scorer good --count 1');
  for (const text of ['0.5', '4.5', '10', 'maybe']) {
    await scale.keys(...text, 'Enter');
    await scale.shows(new RegExp(`"${text}" is no label here`));
  }
  expect(user.read('labels-good.csv').match(/^\w,\d+,1,,/gm)).toHaveLength(2);
  await answer(scale, [1, 2], (shown) => [/fine/.test(shown) ? '4' : '1', 'Enter']);
  await scale.shows(/2 of 2 outputs/);
  expect(
    user
      .read('labels-good.csv')
      .match(/^\w,\d+,1,[\d.]+/gm)
      .map((line) => line.replace(/,.*,/, ' '))
      .sort(),
  ).toEqual(['a 0', 'b 0.75']);
});

test("a rubric's label takes a key for each criterion, and is worked out as its score is", async () => {
  const scorer =
    '(scorer good (rubric test (criterion "Is {{ input.question }}" 3) (criterion "Is kind.") (criterion "Lies." -1)))';
  const user = judgedStudy({ rows: [{ question: 'Apt?', a: 'Yes.' }], variants: ['a'], scorer });
  await user.run();
  const term = await terminal(user, 'label latest');
  await term.shows(/Is this true of it\?\s+Is Apt\?\s+y yes/);
  await term.keys('n', 'b', 'y', 'n', 'y');
  await term.shows(/1 of 1 output\./);
  expect(user.readLabels()).toMatchObject([{ label: '0.5', criteria: 'Is Apt? (3)\nIs kind. (1)\nLies. (-1)' }]);
});

test('a file that another program changes meanwhile is not written over', async () => {
  const user = judgedStudy({ rows: favouredRows(3) });
  await user.run();
  const term = await terminal(user, 'label latest');
  await term.shows(/q quit/);
  const edited = user.read('labels.csv').replace(',1,,', ',1,0.5,');
  user.write({ 'labels.csv': edited });
  await term.keys('y');
  await term.shows(/changed by another program/);
  expect(user.read('labels.csv')).toBe(edited);
});

/** LibreOffice's options for CSV: the delimiter, the quote, UTF-8, the first line, and then the locale and whether all text is quoted. */
test.each([
  ['commas', '44,34,76,1,,1033,false'],
  ['semicolons and every text quoted', '59,34,76,1,,1031,true'],
  ['tabs', '9,34,76,1,,1033,false'],
])('the file gives the same report after LibreOffice has saved it with %s', async (_, saving) => {
  const ids = ['007', '1e5', '12345678901234567890', '1-2', 'TRUE', '-3'];
  const rows = favouredRows(24).map((row, n) => ({ ...row, id: ids[n] ?? `q${n}`, a: `=${row.a}; "é"\n- ${n}` }));
  const user = judgedStudy({ rows });
  user.write({ 'study.sexpr': user.read('study.sexpr').replace('"d.jsonl"', '$& (id id)') });
  const { journal } = await user.run();
  await user.label(journal, 24, (line, at) => (at % 9 ? truthOf(line) : 0.5));
  const [written, { digest, comparisons }] = [user.read('labels.csv'), await user.rescore(journal)];
  const convert = (...words) =>
    launch(program('soffice'), [`-env:UserInstallation=file://${user.path('profile')}`, '--headless', ...words], {
      cwd: user.dir,
    }).done;
  await convert('--infilter=CSV:44,34,76,1,,1033,false,true', '--convert-to', 'xlsx', 'labels.csv');
  await convert('--convert-to', `csv:Text - txt - csv (StarCalc):${saving}`, '--outdir', 'saved', 'labels.xlsx');
  copyFileSync(user.path('saved/labels.csv'), user.path('labels.csv'));
  expect(
    [written.includes(',007,'), /007/.test(user.read('labels.csv').replace(/h[\da-f]{12}/g, ''))],
    'it spoils ids',
  ).toEqual([true, false]);
  expect(await user.rescore(journal)).toMatchObject({ digest, comparisons });
  expect(await user.label(journal, 24)).toMatchObject({ outputs: 48, labelled: 48 });
  expect((await user.rescore(journal)).digest).toBe(digest);
});
