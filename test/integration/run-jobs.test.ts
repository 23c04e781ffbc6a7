// What people come to the page of one run, or of two, for.

import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { CLIENT, programPlan } from '../support/programs.ts';
import { relayStudy } from '../support/relay-study.ts';
import { hook, study } from '../support/study.ts';
import { calls, subject } from '../support/subjects.ts';

const view = useViewer();
const planOf = (body, files) => study({ 'plan.sexpr': `(system ${body})`, ...files });

async function viewProgram(script, model) {
  const user = study({ 'plan.sexpr': programPlan(), 'agent.mjs': CLIENT + script, 'model.mjs': hook(model) });
  expect((await user.run()).error).toBe(null);
  const viewed = await view(user, 'latest');
  await viewed.page.click('.steps a');
  return viewed;
}

test('tool results that come back in another order stand by their calls, and a call is found as it is shown', async () => {
  const { page, texts, shows } = await viewProgram(
    `const tools = [{ type: 'function', function: { name: 'weather', parameters: { type: 'object' } } }];
     const { message } = (await post({ model: 'any', messages: said('Where?'), tools })).body.choices[0];
     const results = message.tool_calls.map(({ id }, at) => ({ role: 'tool', tool_call_id: id, content: ['warm', 'cold'][at] }));
     await post({ model: 'any', messages: [...said('Where?'), message, ...results.reverse()], tools });`,
    `({ messages }) => messages.length > 1 ? 'Go to İstanbul.' : { toolCalls: ['Rome', 'Oslo'].map((city) => ({ name: 'weather', arguments: { city } })) }`,
  );
  await texts('.effect .passage:has(.label:has-text("Result of"))').toEqual([
    'Result of weather {"city":"Rome"}warm',
    'Result of weather {"city":"Oslo"}cold',
  ]);
  for (const [typed, marked] of [
    ['-> weather {"city":"Oslo"}', '-> weather {"city":"Oslo"}'],
    ['İstanbul', 'İstanbul'],
    ['istanbul', 'İstanbul'],
    ['TO   İSTANBUL', 'to İstanbul'],
  ]) {
    await page.getByRole('searchbox').fill(typed);
    await texts('.effect mark').toEqual([marked]);
    await shows('nav', '1 of 1 step');
  }
});

test("a program's examples and its edit of an earlier message are shown in order, and found", async () => {
  const { page, texts, shows } = await viewProgram(
    `const turn = (question, content) => [...said(question), { role: 'assistant', content }];
     const first = [...turn('Example one', 'Answer one'), ...said('Now you')];
     const content = await ask('', { messages: first });
     await ask('', { messages: [...turn('Example one', 'Answer mended'), ...turn('Now you', content), ...said('Again')] });`,
    "() => 'Mine'",
  );
  const parts = (call) =>
    texts(`.effect:has(b:text-is("model")) >> nth=${call} >> :scope > :is(.passage, details) > :is(.text, summary)`);
  await parts(0).toEqual(['Example one', 'Answer one', 'Now you', 'Mine']);
  await parts(1).toEqual(['1 earlier message', 'Answer mended', '2 earlier messages', 'Again', 'Mine']);
  for (const text of ['Answer mended', 'Example one']) {
    await page.getByRole('searchbox').fill(text);
    await texts('.effect mark').toEqual([text]);
    await shows('nav', '1 of 1 step');
  }
});

test('a scenario whose model was down is an error, with its expectations not run', async () => {
  const user = subject({ files: { 'model.mjs': hook("() => { throw new Error('no power'); }") } });
  const { journal } = await user.test({
    percepts: [calls(['count', {}])],
    expectations: [{ type: 'action_blocked' }, { type: 'memory_count_range', min: 1 }],
  });
  expect(JSON.parse(readFileSync(join(journal, 'report.json'), 'utf8'))).toMatchObject({
    passed: false,
    status: 'error',
    error: expect.stringContaining('no power'),
    expectations: [{ status: 'not run' }, { status: 'not run' }],
  });
  expect((await SimAgent.replay(journal)).reproduced).toBe(true);
  const { page, texts } = await view(user, journal);
  await texts('.badge').toEqual(['! error (model_error)', '! error (model_error)', 'not run', 'not run']);
  expect(await page.locator('.output').innerText()).not.toContain('failed');
});

test('a step says how many of its calls were reused, and a fork links to its parent', async () => {
  const user = planOf(
    '(params (n 4)) (model default "test") (entry A) (agent A (role worker) (samples $n) (prompt "?"))',
  );
  const parent = await user.run();
  const fork = await SimAgent.fork(parent.journal, { params: { n: 40 } });
  const { page, texts, shows } = await view.workbench(user, fork.journal);
  await texts('.steps .reused').toEqual(['4 of 40 calls reused']);
  await page.click(`.origin a:text-is("journal/${basename(parent.journal)}")`);
  await shows('header', 'calls4input');
});

test("a scored fork's page has its judges' calls and cost, which list counts too", async () => {
  const user = await relayStudy({ rows: 1, scorers: '(scorer right (judge judge "Rate {{ gold }} {{ output }}"))' });
  const { journal, scoring } = await SimAgent.fork(`${user.report.journal}/trials/1-one/1-1`, {
    at: 'Writer/1',
    reply: 'Ten',
    journalDir: user.path('journal'),
  });
  expect((await user.cli('list --json')).json().at(-1)).toMatchObject({ calls: 3 + 1, paidUsd: scoring.paidUsd });
  const { shows } = await view(user, journal);
  await shows('header', `its judges, besides1 call, $${scoring.costUsd} ($${scoring.paidUsd} paid)`);
});

const SEARCH =
  '(limits (max_depth 2)) (entry S) (agent S (role search) (propose "Next after {{ steps }}") (score "Rate {{ steps | last }}"))';
const searcher = ({ messages: [{ content }] }) =>
  content.startsWith('Next')
    ? 'Here: {"steps": ["left", "right"]}'
    : content.startsWith('Rate')
      ? `{"score": ${content.includes('Rate left') ? 0.9 : 0.25}}`
      : undefined;

test('an inner plan has its own steps, tallies and trees', async () => {
  const user = planOf(
    '(entry P Q) (agent P (role plan) (plan "vote.sexpr") (samples 2)) (agent Q (role plan) (plan "search.sexpr"))',
    {
      'vote.sexpr':
        '(system (entry W) (agent W (role worker) (samples 3) (prompt "?") (send-to V)) (agent V (role vote)))',
      'search.sexpr': `(system ${SEARCH})`,
    },
  );
  const { journal } = await user.run({
    model: (request) => searcher(request) ?? (request.sample === 2 ? 'no' : 'yes'),
  });
  expect((await SimAgent.replay(journal)).reproduced).toBe(true);
  const { page, texts, shows, fitsPhone } = await view(user, 'latest');
  await page.click('.steps a >> nth=0');
  await texts('.inner h4').toEqual(
    [0, 1].flatMap((sample) => ['W', 'V'].map((agent) => `${agent}, activation 1 in P/1/sample.${sample}`)),
  );
  await texts('.inner .verdict').toEqual(['done → V', 'done', 'done → V', 'done']);
  await texts('.inner td[data-label="votes"]').toEqual(['2', '1', '0', '2', '1', '0']);
  await fitsPhone();
  await page.click('a:text-is("W sample.2") >> nth=1');
  await texts('.effect a').toEqual(['P/1/sample.1/@W.1/sample.2/model']);
  await page.click('.steps a >> nth=1');
  await texts('.inner .tree .node').toHaveLength(4);
  await shows('.inner .winning', '★ left');
});

test("a vote's third voter links to its call", async () => {
  const user = planOf('(entry W) (agent W (role worker) (samples 4) (prompt "?") (send-to V)) (agent V (role vote))');
  await user.run({ model: ({ sample }) => (sample === 2 ? 'the third' : 'others') });
  const { page, texts, isInView } = await view(user, 'latest');
  await page.click('tr:has-text("the third") a');
  await texts('.effect a, .effect .reply .text').toEqual(['W/1/sample.2/model', 'the third']);
  await isInView('.effect');
});

test('two long runs open where they part, can be searched, and differ in their policy', async () => {
  const user = planOf(
    '(entry L) (agent L (role loop) (times 12) (on-repeat A)) (agent A (role worker) (prompt "go") (send-to L))',
  );
  const reply =
    (late) =>
    ({ activation }) =>
      `${activation === 2 ? 'a needle' : activation > 9 ? late : 'hay'}\n${'More.\n'.repeat(150)}`;
  const runs = [
    await user.run({ model: reply('old') }),
    await user.run({ model: reply('new'), policy: 'auto_reject' }),
  ];
  const { page, texts, shows, isInView, fitsPhone } = await view(user, ...runs.map(({ journal }) => journal));
  await shows('#parting', 'A, activation 10');
  for (const selector of ['#parting', '.added']) await isInView(selector);
  await texts('.given').toEqual(['Given differently: policy- ask+ auto_reject']);
  await page.getByRole('searchbox').fill('needle');
  await texts('#found').toEqual(['1 step found']);
  await texts('.step .reply mark').toEqual(['needle', 'needle']);
  await fitsPhone();
});

test.each(['file', 'workbench'])(
  'in a %s, Back and a reload return to the same place within a step',
  async (source) => {
    const user = planOf(
      '(entry A) (agent A (role worker) (samples 40) (prompt "?") (send-to B)) (agent B (role worker) (prompt "!"))',
    );
    const { journal } = await user.run({ model: () => 'One.\nTwo.\nThree.' });
    const { page, texts, shows } = await view[source](user, journal);
    await page.click('.steps a');
    await page.getByText('Show more (20 left)').click();
    await page.click('summary:has-text("Settings") >> nth=25');
    const call = page.locator('.effect:has-text("sample.30/")');
    await call.scrollIntoViewIfNeeded();
    const { y } = await call.boundingBox();
    const expectSamePlace = async () => {
      await expect.poll(async () => Math.abs((await call.boundingBox()).y - y), { timeout: 20_000 }).toBeLessThan(2);
      await texts('details[open]').toHaveLength(1);
    };
    await page.keyboard.press('j');
    await shows('.step h3', 'Step 2');
    await page.goBack();
    await expectSamePlace();
    await page.reload();
    await expectSamePlace();
  },
);

test("a search node's calls are below its title, with why it left the beam", async () => {
  const user = planOf(SEARCH);
  await user.run({ model: searcher });
  const { page, shows } = await view(user, 'latest');
  const node = page.locator('.tree > ul > li').last();
  expect(await node.locator('.node').innerText()).toContain(
    'left the beam: number 2 of 2 for a beam of 1, by a score below 0.9',
  );
  await node.locator('.node-calls').click();
  await shows('.node-details', 'Rate right');
  const [title, details] = [
    await node.locator('.node').boundingBox(),
    await node.locator('.node-details').boundingBox(),
  ];
  expect(details.y).toBeGreaterThanOrEqual(title.y + title.height);
});
