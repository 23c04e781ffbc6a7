// What people come to a sweep's page for. The table of trials has two sources, so its tests run on both.
import { Experiment } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { doublingRows, solverModule, votePlan } from '../support/pools.ts';
import { relayStudy } from '../support/relay-study.ts';
import { hook, promptOf, study } from '../support/study.ts';
import { experiment, jsonl, planAsking, range } from '../support/sweeps.ts';
import { WORLDS, worldFiles } from '../support/worlds.mjs';

const viewer = useViewer();

/** A is right on even rows and B on every third. C fails on row 7. */
async function threeVariants(more = '', files = {}) {
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) (variant A (plan "a.sexpr")) (variant B (plan "b.sexpr")) (variant C (plan "c.sexpr")) (scorer right (match exact)) (by kind) ${more}`,
    {
      'd.jsonl': jsonl(range(40, (n) => ({ n, kind: n < 12 ? 'early' : 'late', a: 'yes' }))),
      'a.sexpr': planAsking('a'),
      'b.sexpr': planAsking('b'),
      'c.sexpr': '(system (entry A) (agent A (role worker) (compute-file "c.mjs")))',
      'c.mjs': hook("({ input }) => { if (input.n === 6) throw new Error('bad hook'); return 'yes'; }"),
      ...files,
    },
  );
  const { journal } = await user.sweep((request) => {
    const { n } = request.input;
    if (promptOf(request) === 'a') return n % 2 ? 'no' : 'yes';
    return `<think>${n === 33 ? 'Perhaps İSTANBUL' : 'Hm'}</think>${n % 3 ? 'no' : 'yes'}`;
  });
  return { user, journal };
}
const listRows = (numbers) => numbers.map((n) => `row ${n + 1}`);

describe.each(['file', 'workbench'])('in a %s', (source) => {
  const view = viewer[source];

  test('a stopped sweep lists all its unfinished trials, also those that never started', async () => {
    const user = experiment(
      '(dataset "d.jsonl" (gold a)) (variant A (plan "plan.sexpr")) (variant B (plan "b.sexpr")) (scorer right (match exact))',
      {
        'd.jsonl': jsonl(range(30, (n) => ({ n, a: 'yes' }))),
        'b.sexpr': planAsking('b'),
      },
    );
    const control = new AbortController();
    const onProgress = ({ done }) => done === 9 && control.abort();
    const { journal, unfinished } = await user.sweep(() => 'yes', { signal: control.signal, onProgress });
    expect(unfinished).toBe(51);
    const { page, texts } = await view(user, journal);
    await page.getByText('See these trials.').first().click();
    await texts('#count').toEqual(['51 trials, in 26 of 30 rows']);
    await texts('#trials .marked').toHaveLength(51);
    await texts('#trials .row').toHaveLength(26);
  });

  test('the table of categories links to the rows that a variant got wrong there, and filters combine', async () => {
    const { user, journal } = await threeVariants(
      '(scorer kind (classify "function:sort.mjs" "{{ output }}" (classes agrees denies)))',
      {
        'sort.mjs': hook(
          `({ messages }) => JSON.stringify({ reason: 'So.', class: messages[0].content.startsWith('yes') ? 'agrees' : 'denies' })`,
        ),
      },
    );
    const { page, texts, shows, isInView } = await view(user, journal);
    await page.click('tr:has-text("early") a[title="The rows that B got wrong"]');
    await texts('#trials .row').toEqual(listRows([1, 2, 4, 5, 7, 8, 10, 11]));
    await isInView('#count');
    await page.getByLabel('Show').selectOption('where they disagree');
    await texts('#trials .row').toEqual(listRows([2, 4, 8, 10]));
    await page.getByRole('searchbox').fill('n: 1');
    await texts('#trials .row').toEqual(listRows([10]));

    await shows('h2', 'Classes: kind');
    await page.click('tr:has(td:text-is("B")):has(td:text-is("agrees")) a');
    await texts('#count').toEqual(['14 trials, in 14 of 40 rows']);
    await page.click('#trials .row');
    await texts('dialog .score:has(b:text-is("kind")) > p > .badge').toEqual(['agrees', 'agrees']);
  });

  test('a link scrolls each time, an unknown variant is named, and an opened row leaves the pair', async () => {
    const { user, journal } = await threeVariants();
    const { page, texts, shows, isInView, visit } = await view(user, journal);
    for (const _ of [1, 2]) {
      await page.evaluate('scrollTo(0, 0)');
      await page.click('.alert:has-text("(hook_error)") a');
      await isInView('#count');
    }
    await texts('#trials .row').toEqual(['row 7']);
    await page.click('#trials .row');
    await texts('dialog .pair > div > h3').toEqual(['A ✓ 1', 'B ✓ 1']);
    await page.click('dialog .alert a:text-is("C")');
    await shows('dialog .pair .alert', 'bad hook');
    await page.keyboard.press('Escape');
    await texts('dialog').toEqual([]);
    await texts('#trials th').toEqual(['row', 'input', 'A', 'B', 'reason: hook_error']);

    await visit({ a: 'A', b: 'Z' });
    await shows('#table .alert', 'This sweep has no variant "Z"');
    await texts('#count').toEqual(['40 of 40 rows']);
  });

  test('the search reads every transcript, of variants that are not shown too', async () => {
    const { user, journal } = await threeVariants();
    const { page, texts, visit } = await view(user, journal);
    await visit({ a: 'A', b: 'C' });
    await page.getByRole('searchbox').fill('istanbul');
    await texts('#trials .marked').toEqual(['B: Perhaps İSTANBUL']);
    await page.click('.marked a');
    await texts('dialog .thinking mark').toEqual(['İSTANBUL']);
    await page.click('dialog summary:has-text("ask why")');
    await texts('dialog .effect .command').toHaveLength(3);
    const [fork, , why] = await page.locator('dialog .effect .command').allTextContents();
    expect(why).toMatch(/^sim-agent why journal\/sweep_\w+\/trials\/1-A\/34-1$/);
    expect(fork).toBe(`${why.replace('why', 'fork')} --at A/1/sample.0/model`);
  });

  test('on a phone both variants and Close are in reach, and Back after Close goes back', async () => {
    const { user, journal } = await threeVariants();
    const { page, texts, shows, fitsPhone, isInView } = await view(user, journal);
    await page.locator('#trials').waitFor();
    await fitsPhone();
    await page.getByText('See the 13 rows that A wins.').click();
    await texts('#count').toEqual(['13 of 40 rows']);
    const cells = await page
      .locator('#trials tr >> nth=1')
      .locator('.badge')
      .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().right));
    expect(cells.map((right) => right <= 360)).toEqual([true, true]);
    await page.click('#trials .row');
    await shows('dialog .step', 'yes');
    await fitsPhone();
    expect(
      await page.locator('dialog').evaluate((dialog) => Object.assign(dialog, { scrollTop: 1e6 }).scrollTop),
    ).toBeGreaterThan(0);
    for (const button of ['Close', 'A', 'B']) await isInView(`dialog button:text-matches("\\\\b${button}$")`);
    await page.click('.sides button >> nth=1');
    await texts('dialog .step .reply .text >> visible=true').toEqual(['no']);
    await page.getByText('Close').click();
    await texts('dialog').toEqual([]);
    await page.goBack();
    await texts('#count').toEqual(['40 of 40 rows']);
    await texts('dialog').toEqual([]);
  });

  test('a pool has its curve and its frontier, with the figures of the command', async () => {
    const user = experiment(
      '(dataset "d.jsonl" (gold answer)) (variant vote (plan "plan.sexpr") (model "function:m.mjs")) (curve vote) (scorer correct (match number))',
      {
        'd.jsonl': doublingRows(16),
        'plan.sexpr': votePlan(4),
        'm.mjs': solverModule(0.4),
      },
    );
    const { journal } = await user.sweep(null);
    const { page, shows } = await view(user, journal);
    await shows('.plot', 'by the number of samples');
    await page.getByText('The frontier of correct').click();
    await shows('.frontier .plot', 'on the held-out rows');
    for (const { name, mean } of (await Experiment.frontier(journal)).designs)
      await shows('.frontier tr', name + mean.toFixed(3));
  });

  test('a why shows its plot of V, the call at fault, and its reruns', async () => {
    const user = await relayStudy();
    const { journal, step, reruns } = await Experiment.why(user.findTrial(0), { reruns: 60, jobs: 4 });
    const { page, texts, shows, fitsPhone } = await view(user, journal);
    await shows('.plot', 'V, the mean score of reruns');
    for (const text of [`The run was lost at ${step.key}`, step.reply]) await shows('.explanation', text);
    await texts('#trials .row').toHaveLength(reruns);
    await page.click('#trials .row');
    await shows('dialog .step', 'Plan');
    await fitsPhone();
    expect((await user.cli(['export', journal, '--format', 'svg', '--figure', 'values'])).stdout).toContain(
      'calls kept',
    );
  });
});

const view = viewer.file;

test("a race gives each mean's rows, names who was dropped, rings none of those, and costs by the trial", async () => {
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) (limits (max_cost_usd 100)) (variant good (plan "good.sexpr")) (variant near (plan "near.sexpr")) (variant bad (plan "bad.sexpr"))
     (scorer right (match exact)) (race right) (by kind)`,
    {
      'd.jsonl': jsonl(range(120, (n) => ({ n, kind: `k${n % 4}`, a: 'yes' }))),
      ...Object.fromEntries(
        ['good', 'near', 'bad'].map((name) => [
          `${name}.sexpr`,
          planAsking(name).replace('"test"', '"function:m.mjs" (price 1000 0)'),
        ]),
      ),
      'm.mjs': hook(`({ input: { n }, messages: [{ content }] }) => ({
        text: { good: n % 10 > 0, near: n % 9 > 0, bad: n % 10 === 0 }[content] ? 'yes' : 'no', inputTokens: { good: 20, near: 30, bad: 10 }[content] })`),
    },
  );
  const { race, variants } = await user.sweep(null);
  expect(race.dropped.map(({ variant }) => variant)).toEqual(['bad']);
  const { rows, mean, groups } = variants[2].scores.right;
  const ofGroup = `${groups.kind.k1.mean.toFixed(3)} (${groups.kind.k1.rows} rows)`;
  expect(groups.kind.k1.rows).toBeLessThan(30);
  const { page, texts, shows } = await view(user, 'latest');
  for (const text of [`bad: ${mean.toFixed(3)} (${rows} rows, dropped)`, 'good: 0.900 (120 rows)'])
    await shows('.plot >> nth=0', text);
  await shows('.plot >> nth=1', `bad (${rows} rows, dropped)`);
  expect(await page.locator('.plot .ring').count()).toBe(1);
  await texts('td[data-label="cost/trial ($)"]').toEqual(['0.02', '0.03', '0.01']);
  await texts('tr:has(a:text-is("k1")) td[data-label="bad"]').toEqual([ofGroup]);
  const { stdout } = await user.cli('report latest');
  expect(
    stdout
      .split('\n')
      .find((line) => line.startsWith('k1'))
      .split(/ {2,}/),
  ).toEqual(['k1', expect.stringContaining('(30 rows)'), expect.any(String), ofGroup]);
});

test('of two variants at one cost, only the better is ringed', async () => {
  const plan = (samples) =>
    planAsking('?', `(samples ${samples})`).replace('"test"', '"function:m.mjs" (price 0.1234567 0)');
  const user = experiment(
    '(dataset "d.jsonl") (variant worse (plan "once.sexpr")) (variant better (plan "often.sexpr")) (scorer s (score-file "s.mjs"))',
    {
      'd.jsonl': jsonl(range(3, (n) => ({ n }))),
      'once.sexpr': plan(1).replace('"?"', '"once"'),
      'often.sexpr': plan(9),
      'm.mjs': hook("({ messages }) => ({ text: 'x', inputTokens: messages[0].content === 'once' ? 9 : 1 })"),
      's.mjs': hook('({ output }) => output.length > 1'),
    },
  );
  const { variants } = await user.sweep(null);
  // The premise: rounding alone makes the better one dearer.
  expect(variants[1].usage.costUsd - variants[0].usage.costUsd).toSatisfy((gap) => gap > 1e-12 && gap < 1e-10);
  const { page } = await view(user, 'latest');
  await page.locator('.ring').first().waitFor();
  expect(await page.locator('.ring').count()).toBe(1);
});

test('24 variants give a table of comparisons, whose counts lead to their rows', async () => {
  const user = experiment(
    `(dataset "d.jsonl" (gold a)) (variant v (plan "plan.sexpr") (grid (k ${range(24).join(' ')}))) (scorer right (match exact))`,
    {
      'd.jsonl': jsonl(range(12, (n) => ({ n, a: 'yes' }))),
      'plan.sexpr': planAsking('{{ params.k }}').replace('(system', '$& (params (k 0))'),
    },
  );
  const { comparisons } = await user.sweep((request) => (request.input.n < Number(promptOf(request)) ? 'yes' : 'no'));
  const { page, texts, fitsPhone } = await view(user, 'latest');
  await texts('td[data-label="better"]').toEqual(comparisons.map(({ wins }) => String(wins)));
  await texts('td[data-label="verdict"]').toEqual(
    comparisons.map(({ pAdjusted }) => (pAdjusted < 0.05 ? 'higher' : 'unclear')),
  );
  expect(await page.locator('main').innerText()).not.toMatch(/differ clearly|scores higher than/);
  await page.click('td[data-label="better"] a >> nth=4');
  await texts('#count').toEqual(['5 of 12 rows']);
  await texts('#trials th').toEqual(['row', 'input', 'v[k=0]', 'v[k=5]']);
  await fitsPhone();
});

const optimise = (user, seed) =>
  Experiment.optimize({ file: user.path('study.sexpr'), journalDir: user.path('journal'), seed });

test("an optimisation's links go by its scorer, and a deep winner has its descent and its whole change", async () => {
  const files = worldFiles(
    WORLDS.large,
    '(split (feedback 6) (selection 40) (test 10)) (generations 3) (children 4) (tune Solver prompt)',
    56,
  );
  const user = study({
    ...files,
    'study.sexpr': files['study.sexpr'].replace('(scorer', '(scorer first (score-file "one.mjs")) (scorer'),
    'one.mjs': hook('() => 1'),
  });
  const { winner, candidates, test: tested } = await optimise(user, 2);
  const descend = (id) => (id === null ? [] : [...descend(candidates.find((each) => each.id === id).parent), id]);
  const line = descend(winner.id);
  expect(line.length).toBeGreaterThan(2);
  const { page, texts, shows } = await view(user, 'latest');
  await texts('#descent b').toEqual(line);
  const added = (await page.locator('#whole-change .text ins').allTextContents()).join('');
  expect(added.match(/Mind/g)).toHaveLength(line.length - 1);

  await page.getByText('See the test rows.').click();
  await texts('#count').toEqual(['10 of 56 rows']);
  await texts(`#trials td[data-label="${line[0]}"] .good`).toHaveLength(10 * tested.baseline.mean);
  await page.click(`.tree summary:has-text("${winner.id}:")`);
  await page.getByText('See where it differs').click();
  await shows('select[aria-label="by"] option:checked', 'correct');
  await texts('#trials .row').not.toEqual([]);
  await page.getByLabel('Show').selectOption('all rows');
  await shows('#trials', 'not needed');
  expect(await page.locator('#trials').innerText()).not.toMatch(/not started|unfinished/);
});

test('a declared variant that wins shows how it differs from the baseline, and alerts have links', async () => {
  const files = worldFiles(
    WORLDS.flat,
    '(split (feedback 4) (selection 12) (test 6)) (generations 1) (children 1) (tune Solver prompt)',
    22,
  );
  const user = study({
    ...files,
    'study.sexpr': files['study.sexpr'].replace(
      '(scorer',
      '(variant keen (plan "keen.sexpr") (set (mood "keen"))) (scorer',
    ),
    'keen.sexpr': files['plan.sexpr']
      .replace('(system', '$& (params (mood ""))')
      .replace('"Solve', '"{{ params.mood }} Solve'),
    'solver.mjs': hook(
      "({ messages }) => messages[0].content.includes('keen') ? 'yes' : { text: 'n', truncated: true }",
    ),
  });
  expect((await optimise(user, 1)).winner.id).toBe('keen');
  const { page, texts, shows } = await view(user, 'latest');
  await texts('#descent b').toEqual(['keen']);
  for (const text of ['params.mood', 'keen']) await shows('#whole-change .text ins', text);
  await page.click('.alert:has-text("cut off") a');
  await shows('#trials .marked', 'single');
});
