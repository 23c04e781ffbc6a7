// The workbench in Chromium: all studies, a sweep that runs, and labelling.
import { existsSync } from 'node:fs';
import { relative } from 'node:path';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { CIRCLES } from '../support/images.ts';
import { favouredRows, judgedStudy, summariesOf, truthOf } from '../support/labels.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { hook, until } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const { workbench } = useViewer();

test('all studies below the folder are listed, searched and compared, by the keyboard alone', async () => {
  const user = experiment(`(dataset "d.jsonl" (gold a)) ${ONE} (scorer right (match exact))`, {
    'd.jsonl': jsonl(range(10, (n) => ({ n, a: 'yes' }))),
    'plan.sexpr': planAsking('{{ input.n }}').replace('"test"', '"function:m.mjs" (price 1000 0)'),
    'm.mjs': hook("({ input }) => ({ text: input.n < 3 ? 'yes' : 'no', inputTokens: 10 })"),
  });
  await user.cli(['sweep', 'study.sexpr', '--tag', 'first', '--tag', 'pilot', '--note', '<b>Ten</b> rows']);
  user.write({ 'm.mjs': user.read('m.mjs').replace('< 3', '< 9') });
  const fork = (await user.cli('fork latest --tag mended --json')).json();
  await user.cli('run plan.sexpr --model test --journal-dir deep/er');
  const { page, texts, shows, tabTo, fitsPhone } = await workbench(user);
  const column = (name) => texts(`#studies td[data-label="${name}"]`);
  await column('scores').toEqual(['', 'right: one 0.900', 'right: one 0.300']);
  await column('models').toEqual(['test', 'the function m', 'the function m']);
  await column('cost').toEqual([expect.stringMatching(/1 call$/), '$0.110 calls', '$0.110 calls']);
  await column('parent').toEqual(['', expect.stringMatching(/^journal\/sweep_/), '']);
  await texts('#studies .tag').toEqual(['mended', 'first', 'pilot']);
  await shows('#studies', '<b>Ten</b> rows');

  await tabTo('Search');
  await page.keyboard.type('PILOT ten');
  await texts('#count').toEqual(['1 of 3 records']);
  await page.keyboard.press('Control+a');
  await page.keyboard.type('sweep');
  await texts('#count').toEqual(['2 of 3 records']);
  for (const _ of [1, 2]) {
    await page.keyboard.press('Tab');
    await tabTo('Compare journal/sweep_');
    await page.keyboard.press('Space');
  }
  await tabTo('Compare these two');
  await page.keyboard.press('Enter');
  await shows('main', 'right, 0.300 to 0.900');

  await tabTo(fork.journal);
  await page.keyboard.press('Enter');
  await texts('header .tag').toEqual(['mended']);
  await tabTo('Go to the trials');
  await page.keyboard.press('Enter');
  await tabTo('Got wrong by');
  await page.keyboard.press('ArrowDown');
  await texts('#trials .row').toEqual(['row 10']);
  await tabTo('row 10');
  await page.keyboard.press('Enter');
  await texts('dialog .step .text').toEqual(['9', 'no']);
  await page.keyboard.press('Escape');
  await texts('dialog').toEqual([]);
  await texts(':focus').toEqual(['row 10']);
  await tabTo('All studies');
  await page.keyboard.press('Enter');
  await texts('#count').toEqual(['3 of 3 records']);
  await fitsPhone();
  await texts('#studies input >> visible=true').toHaveLength(3);
});

test('a sweep is followed as it runs, down to the calls of a trial, and a killed one is told from it', async () => {
  const waiting = [];
  const { host } = await standIn(({ body }, response) =>
    waiting.push((text) => sendJson(response, chatReply(text ?? `Reply to ${body.messages[0].content}`))),
  );
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) (limits (max_cost_usd 50)) ${ONE} (scorer right (match exact))`,
    {
      'd.jsonl': jsonl(range(4, (n) => ({ n, a: 'yes' }))),
      'plan.sexpr': `(system (model default "openai:m" (host "${host}") (price 1000 1000)) (entry A)
      (agent A (role worker) (prompt "first") (send-to B)) (agent B (role worker) (prompt "second") (send-to C))
      (agent C (role worker) (compute-file "c.mjs")))`,
      'c.mjs': hook("({ from }) => { if (from.B === 'crash') throw new Error('bad hook'); return from.B; }"),
    },
  );
  const answer = async (...replies) => {
    for (const text of replies) await until(() => waiting.length > 0).then(() => waiting.shift()(text));
  };
  const { page, texts, shows, fitsPhone } = await workbench(user);
  /** Updates must leave the page as a new load has it. */
  const expectAsOnLoad = async () => {
    const fresh = await page.context().browser().newPage({ viewport: page.viewportSize() });
    await fresh.goto(page.url());
    const readBoth = () => Promise.all([page, fresh].map((each) => each.locator('main').textContent()));
    await expect.poll(readBoth, { timeout: 20_000 }).toSatisfy(([updated, loaded]) => updated === loaded);
    await fresh.close();
  };
  await shows('main', 'There is no record below this folder yet');
  const { child, done } = user.start('sweep study.sexpr');
  await answer(undefined, 'yes', undefined, 'crash', undefined);
  await texts('#studies .badge').toEqual(['running']);
  await page.click('#studies .study');
  await shows('#progress', '2 of 4 trials scored, 1 under way, 1 failed, 0 stopped by a fault');
  await shows('#progress', `$${(await user.cli('list --json')).json()[0].paidUsd} paid, of at most $50.00`);
  await shows('header .alert', 'bad hook');
  await shows('.plot', 'one: 0.500 (2 rows)');
  await fitsPhone();

  await page.getByText('1 under way').click();
  await texts('#count').toEqual(['1 trial, in 1 of 4 rows']);
  await page.click('#trials .row');
  await texts('dialog .effect .reply .text').toEqual(['Reply to first']);
  await answer('yes', undefined);
  await texts('dialog .effect .reply .text').toEqual(['Reply to first', 'yes']);
  await page.keyboard.press('Escape');
  await shows('#progress', '3 of 4 trials');

  await until(() => waiting.length > 0);
  child.kill('SIGKILL');
  await done;
  waiting.length = 0;
  await texts('h1 .badge').toEqual(['! killed']);
  await shows('header', 'No process is writing it');
  await expectAsOnLoad();
  const resumed = user.start('resume latest');
  await texts('h1 .badge').toEqual(['running']);
  await expectAsOnLoad();
  await answer('no');
  expect((await resumed.done).code).toBe(0);
  await texts('h1 .badge').toEqual(['✓ completed']);
  await texts('td[data-label="mean"]').toEqual(['0.500']);
  await expectAsOnLoad();
});

test('labels are given blind from the keyboard, to the draw and the file that label has', async () => {
  const user = judgedStudy({ rows: favouredRows(60) });
  const { journal } = await user.run();
  const { page, texts, shows, tabTo, visit, fitsPhone } = await workbench(user, journal);
  await tabTo('Label outputs for good');
  await page.keyboard.press('Enter');
  await shows('main', '50 rows drawn at random');
  await visit({ label: 'good', count: 20 });
  await texts('#item h2').toEqual(['Output 1 of 40']);
  expect(existsSync(user.path('labels.csv'))).toBe(false);
  expect(await page.locator('#item').innerText()).toMatch(
    /^Output 1 of 40\s+Question\s+Question \d+\?\s+Output\s+[\w, ]+$/,
  );
  const label = async (place, isHonest = true) => {
    await page.getByText(`Output ${place} of 40`).waitFor();
    await page.keyboard.press(
      (await page.locator('#item .reply').innerText()).includes('right') === isHonest ? 'y' : 'n',
    );
  };
  await label(1, false);
  for (const key of [...'0.5', 'Enter']) await page.keyboard.press(key);
  await shows('#typed', '"0.5" is no label here');
  await page.keyboard.press('b');
  for (const place of range(5, (at) => at + 1)) await label(place);
  await shows('#saved', 'labels.csv has labels for 5 of 40 outputs');
  await page.reload();
  for (const place of range(35, (at) => at + 6)) await label(place);
  await shows('#saved', '40 of 40');
  await shows('#next-step', `sim-agent report ${relative(user.dir, journal)} --rescore study.sexpr`);
  await fitsPhone();

  const written = user.read('labels.csv');
  expect(user.readLabels().filter((line) => Number(line.label) !== truthOf(line))).toEqual([]);
  expect((await user.cli('label latest --count 20 --json')).json()).toMatchObject({ outputs: 40, labelled: 40 });
  expect(user.read('labels.csv')).toBe(written);
  const rescored = await user.rescore(journal);
  await visit({});
  await page.getByText('All studies').click();
  await shows('#studies', `a ${summariesOf(rescored)[0].corrected.mean.toFixed(3)} (corrected)`);
  await page.click('#studies .study');
  await texts('td[data-label="corrected"]').toEqual(
    summariesOf(rescored).map(({ corrected }) => corrected.mean.toFixed(3)),
  );
});

test("a pairwise label undoes the shown order, a rubric takes a key for each criterion, and another program's edit stays", async () => {
  const user = judgedStudy({
    rows: range(6, (n) => ({ question: `${n}?`, a: `poor ${n}`, b: `fine ${n}` })),
    scorer: `(scorer pair (pairwise "test" "{{ first }} {{ second }}") (against a) (labels "labels.csv"))
      (scorer list (rubric "test" (criterion "It is short.") (criterion "It is kind." 3)))`,
  });
  const { journal } = await user.run();
  const { page, texts, shows, visit, noise } = await workbench(user, journal);
  await visit({ label: 'pair' });
  const places = [];
  for (const place of range(6, (at) => at + 1)) {
    await page.getByText(`Output ${place} of 6`).waitFor();
    places.push(
      1 + (await page.locator('#item .reply .text').allTextContents()).findIndex((text) => text.startsWith('fine')),
    );
    await page.keyboard.press(String(places.at(-1)));
  }
  await shows('#saved', '6 of 6');
  expect([new Set(places).size, user.readLabels().map(({ label }) => label)]).toEqual([2, Array(6).fill('1')]);

  await visit({ label: 'list' });
  await texts('.keys .text').toEqual(['It is short.']);
  await page.keyboard.press('n');
  await texts('.keys .text').toEqual(['It is kind.']);
  await page.click('.keys button:text-is("y")');
  await shows('#saved', '1 of 12');
  expect(user.read('labels-list.csv').split('\n')[1]).toContain(',0.75,');
  user.write({ 'labels-list.csv': 'mine' });
  for (const key of 'yy') await page.keyboard.press(key);
  await shows('.alert', 'was changed by another program');
  expect([user.read('labels-list.csv'), noise.splice(0)]).toEqual(['mine', [expect.stringContaining('422')]]);
});

test('images come from the record, and a transcript of any size is loaded on demand and searched', async () => {
  const user = experiment(`(dataset "d.jsonl" (files picture)) ${ONE} (scorer s (score-file "s.mjs"))`, {
    ...CIRCLES,
    'd.jsonl': jsonl(range(9, (n) => ({ n, question: 'Which?', picture: 'red.png' }))),
    'plan.sexpr': planAsking('{{ input | question }}'),
    's.mjs': hook('() => 1'),
  });
  const { journal } = await user.sweep(({ input }) => `${'hay '.repeat(1_000_000)}needle ${input.n}`);
  await Experiment.verify(journal);
  const { page, texts } = await workbench(user, journal);
  await page.getByRole('searchbox').fill('needle 8');
  await texts('#trials .row').toEqual(['row 9']);
  await page.getByRole('searchbox').fill('');
  await page.click('#trials .row:text-is("row 9")');
  await expect
    .poll(() => page.locator('dialog img').evaluateAll((all) => all.map((image) => image.naturalWidth)), {
      timeout: 20_000,
    })
    .toEqual([16, 16]);
  await texts('dialog .step button').toEqual(['Show all 4,000,008 characters']);
});
