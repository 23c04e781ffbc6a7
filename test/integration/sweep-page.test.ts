import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { program } from '../support/servers.ts';
import { hook, launch, promptOf, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';
import { WORLDS, worldFiles } from '../support/worlds.mjs';

const view = useViewer();

test('wins, searches and pages are linked, and a reload keeps the filter and the place', async () => {
  const user = experiment(
    '(dataset "d.jsonl" (gold a)) (variant A (plan "a.sexpr")) (variant B (plan "b.sexpr")) (scorer right (match exact)) (by kind)',
    {
      'd.jsonl': jsonl(
        range(240, (n) => ({
          n,
          kind: n % 2 ? 'odd' : 'even',
          text: `${'Long. '.repeat(50)}${n < 230 ? 'How many?' : ''}`,
          a: 'yes',
        })),
      ),
      'a.sexpr': planAsking('a'),
      'b.sexpr': planAsking('b'),
    },
  );
  await user.sweep((request) => (request.input.n % (promptOf(request) === 'a' ? 2 : 3) === 0 ? 'yes' : 'no'));
  const { page, texts, isInView } = await view(user, 'latest');
  for (const [link, count] of [
    ['See the 80 rows that A wins.', 80],
    ['See the 40 rows that B wins.', 40],
  ]) {
    await page.getByText(link).click();
    await texts('#count').toEqual([`${count} of 240 rows`]);
    await isInView('#count');
  }
  await page.getByLabel('Show').selectOption('all rows');
  await page.getByLabel('kind').selectOption('odd (120)');
  await page.getByRole('searchbox').fill('how MANY');
  await page.getByText('Later rows').click();
  await page.reload();
  await texts('#count').toEqual(['115 of 240 rows']);
  await texts('#trials .row >> nth=0').toEqual(['row 202']);
  expect(await page.getByRole('searchbox').inputValue()).toBe('how MANY');
  await isInView('#count');
});

test("a row shows its gold, each answer and score by name, and a judge's prompt and reason, whose cost is named", async () => {
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) ${ONE} (model judge "function:judge.mjs" (price 1000 0)) (scorer right (match number))
     (scorer big (score-file "big.mjs")) (scorer near (score-file "near.mjs")) (scorer style (judge judge "Rate {{ output }}" (scale 1 5)))`,
    {
      'd.jsonl': jsonl([{ question: 'First line\nSecond line', a: 42 }]),
      'big.mjs': hook('() => 12345'),
      'near.mjs': hook('() => 0.9996'),
      'judge.mjs': hook(`() => ({ text: '{"reason": "Too terse.", "score": 2}', inputTokens: 500 })`),
    },
  );
  await user.sweep(() => 'So it is 41.');
  const { page, texts, shows, fitsPhone } = await view(user, 'latest');
  await shows('header', "the judges' part$0.5, 1 call");
  await page.click('#trials .row');
  await texts('.score > p > b').toEqual(['right', 'big', 'near', 'style']);
  await texts('.score > p > .badge').toEqual(['✗ 0', '12345', '0.9996', '0.25']);
  await texts('.gold .text, .answer').toEqual(['42', '41', '2']);
  for (const text of ['Rate So it is 41.', 'Too terse.']) await shows('.score', text);
  expect(await page.locator('dialog .text').first().innerText()).toBe('question:\n   First line\n   Second line');
  await fitsPhone();
});

test('failed, unfinished and tainted trials are found from the alerts, with their errors', async () => {
  const user = experiment(
    `(dataset "d.jsonl") ${ONE} (variant two (plan "plan.sexpr")) (variant three (plan "three.sexpr")) (scorer s (score-file "s.mjs"))`,
    {
      'd.jsonl': jsonl(range(5, (n) => ({ n }))),
      'three.sexpr': '(system (entry A) (agent A (role worker) (compute-file "c.mjs")))',
      'c.mjs': hook("({ input }) => { if (input.n === 3) throw new Error('bad hook'); return 1; }"),
      's.mjs': hook('() => 1'),
    },
  );
  await user.sweep(({ input: { n } }) =>
    n === 1 ? Promise.reject(new Error('no power')) : { text: 'x', truncated: n === 2 },
  );
  const { page, texts, shows } = await view(user, 'latest');
  await page.click('.alert:has-text("(model_error)") a');
  await texts('#trials .row').toEqual(['row 2']);
  await shows('.marked', 'no power');
  await page.click('.alert:has-text("(hook_error)") a');
  await shows('.marked', 'three: A: the hook c.mjs threw: bad hook');
  await page.click('.marked a');
  await shows('dialog .alert', 'bad hook');
  await page.keyboard.press('Escape');
  // Closing it goes back in the history, which takes a moment and would undo a choice made before then.
  await page.locator('dialog').waitFor({ state: 'detached' });
  await page.getByLabel('Only').selectOption('taint: truncated (2)');
  await texts('#trials .row').toEqual(['row 3']);
});

test('a trial that was killed is unfinished, and edited or missing files are named as damage', async () => {
  const user = experiment(`(dataset "d.jsonl") ${ONE} (scorer s (score-file "s.mjs"))`, {
    'd.jsonl': jsonl(range(5, (n) => ({ n }))),
    'plan.sexpr': planAsking('x', '(samples 2)'),
    's.mjs': hook('() => 1'),
    'm.mjs': `let calls = 0; ${hook("() => { if (++calls === 8) process.kill(process.pid, 'SIGKILL'); return 'real'; }")}`,
  });
  await user.cli('sweep study.sexpr --model function:m.mjs');
  const store = join((await user.cli('list --json')).json()[0].journal, 'trials/open-0.jsonl');
  const stored = user.read(store).split('\n');
  const order = [...new Set(stored.filter(Boolean).map((line) => JSON.parse(line).trial))];
  const lines = stored.filter((line) => !line.startsWith(`{"trial":${order[1]},`));
  user.write({ [store]: lines.join('\n').replace('real', 'forged') });
  const { page, texts, shows } = await view(user, 'latest');
  const badges = ['! 1, damaged', '! 1, damaged', '✓ 1', '! unfinished'];
  await texts('#trials .badge').toEqual(range(5, (trial) => badges[order.indexOf(trial)] ?? '! not started'));
  for (const text of ['files of 2 trials are damaged', 'calls7', 'was under way']) await shows('header', text);
  for (const text of ['this line was changed', `trials/1-one/${order[1] + 1}-1 is missing`])
    await shows('#trials', text);
  await page.click(`#trials .row >> nth=${order[2]}`);
  await shows('dialog .reply', 'real');
  expect(await page.locator('main').innerText()).not.toMatch(/forged|leaves out/);
});

test('twelve variants with long names are each named, fit a phone, and save as the SVG that export writes', async () => {
  const long = 'a_rather_long_name_of_a_prompt_that_differs_only_in_the_';
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) (model small "test") (models small "test")
     (variant v (plan "plan.sexpr") (grid (style ${range(6, (n) => `"${long}${n}_middle & <end>"`).join(' ')}))) (scorer right (score-file "s.mjs"))`,
    {
      'd.jsonl': jsonl(range(6, (n) => ({ n, a: 1 }))),
      'plan.sexpr': '(system (params (style "")) (entry A) (agent A (role worker) (prompt "{{ params.style }}")))',
      's.mjs': hook('({ input, result }) => input.n < 2 + (result.digest.charCodeAt(0) % 2)'),
    },
  );
  const { variants } = await user.sweep(null);
  const { page, fitsPhone } = await view(user, 'latest');
  const cost = page.locator('.plot svg').nth(1);
  const boxes = await cost
    .locator('.number')
    .evaluateAll((labels) => labels.map((label) => label.getBoundingClientRect().toJSON()));
  const overlaps = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  expect([boxes.length, boxes.some((a) => boxes.some((b) => overlaps(a, b)))]).toEqual([12, false]);
  const legend = (await cost.locator('text').allTextContents()).join('');
  for (const [at, { name }] of variants.entries()) expect(legend).toContain(`${at + 1}. ${name}`);
  const best = Math.max(...variants.map(({ scores }) => scores.right.mean));
  expect(await cost.locator('.ring').count()).toBe(variants.filter(({ scores }) => scores.right.mean === best).length);

  for (const [at, [name, words]] of [
    ['scores', 'model: small'],
    ['cost', 'right against cost'],
  ].entries()) {
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      page.getByText('Save as SVG').nth(at).click(),
    ]);
    await user.cli(`export latest --format svg --figure ${name} --out plot.svg`);
    expect(readFileSync(await download.path(), 'utf8')).toBe(user.read('plot.svg'));
    for (const text of [words, 'mean of right']) expect(user.read('plot.svg')).toContain(text);
    expect(await launch(program('rsvg-convert'), ['-o', 'plot.png', 'plot.svg'], { cwd: user.dir }).done).toMatchObject(
      { code: 0, stderr: '' },
    );
  }
  expect((await user.cli('export latest --format svg --figure cots')).stderr).toContain('Did you mean "cost"?');
  await page.locator('#count').waitFor();
  await fitsPhone();
});

test('an optimisation shows its verdict, its family tree, each change, and score against cost', async () => {
  const user = study(
    worldFiles(
      WORLDS.large,
      '(split (feedback 10) (selection 40) (test 20)) (generations 2) (children 4) (tune Solver prompt)',
      70,
    ),
  );
  const { winner, candidates, journal } = await Experiment.optimize({
    file: user.path('study.sexpr'),
    journalDir: user.path('journal'),
    seed: 5,
  });
  const { page, texts, shows, fitsPhone } = await view(user, relative(user.dir, journal));
  await shows('#verdict', `The winner is ${winner.id}, in best/plan.sexpr`);
  await texts('.tree .node').toHaveLength(candidates.length);
  await page.click('.tree summary >> nth=0');
  await shows('.tree .text ins', 'Mind');
  await shows('.plot svg', 'correct against cost');
  await page.getByText('See the test rows.').click();
  await texts('#count').toEqual(['20 of 70 rows']);
  await fitsPhone();
});

test('a trial that one scorer failed shows the score of the other', async () => {
  const user = experiment(
    `(dataset "d.csv" (gold a)) ${ONE} (scorer right (match exact)) (scorer own (score-file "s.mjs"))`,
    {
      'd.csv': 'q,a\nx,yes\n',
      's.mjs': hook("() => { throw new Error('broken'); }"),
    },
  );
  await user.sweep(() => 'yes');
  const { page, texts } = await view(user, 'latest');
  await page.locator('#trials .row').first().click();
  await texts('dialog .score p').toEqual([expect.stringMatching(/^right .*1 read as yes/)]);
});

test('a verdict in doubt comes first and links to its rows, which show both readings as text', async () => {
  const user = experiment(
    '(dataset "d.jsonl" (gold a)) (variant A (plan "a.sexpr")) (variant B (plan "b.sexpr")) (scorer city (match text))',
    { 'd.jsonl': jsonl(range(10, (n) => ({ n, a: 'Paris' }))), 'a.sexpr': planAsking('a'), 'b.sexpr': planAsking('b') },
  );
  await user.sweep((request) =>
    promptOf(request) === 'b' && request.input.n < 8 ? 'Answer: the <img src=x> city of Paris' : 'Answer: Paris',
  );
  const { page, texts } = await view(user, 'latest');
  expect(await page.locator('header').innerText()).toMatch(
    /digest \w+\s+Doubtful scores could change a verdict on city.*"the <img src=x> city of Paris"/s,
  );
  await page.getByText('See these trials.').first().click();
  await texts('#count').toEqual(['8 trials, in 8 of 10 rows']);
  await page.locator('#trials .row').first().click();
  await texts('dialog .doubt').toEqual([expect.stringMatching(/Read as Paris, it would score 1\./)]);
});
