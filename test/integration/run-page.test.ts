import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { CLIENT, programPlan } from '../support/programs.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { hook, readyPlan, study, verdict } from '../support/study.ts';
import { calls, subject } from '../support/subjects.ts';

const view = useViewer();
const planOf = (body, files) => study({ 'plan.sexpr': `(system ${body})`, ...files });

test('a fork marks each reused call and says what it paid, alone and beside its parent', async () => {
  const user = planOf(
    `(params (p 1)) (model default "function:m.mjs" (price 1000 0)) (entry A) (agent A (role worker) (prompt "a") (send-to B)) (agent B (role worker) (prompt "{{ params.p }}"))`,
    { 'm.mjs': hook("() => ({ text: 'x', inputTokens: 1000 })") },
  );
  const parent = await user.run();
  const fork = await SimAgent.fork(parent.journal, { params: { p: 2 } });
  const alone = await view(user, fork.journal);
  await alone.shows('header', 'calls reused1paid$1.00cost with those reused$2.00');
  await alone.texts('.steps a:has(.reused) b').toEqual(['A']);
  const pair = await view(user, parent.journal, fork.journal);
  await pair.page.getByText('1 step in common').click();
  await pair.texts('.ruled > div:has(.reused) > .label').toEqual(['+ second run']);
  await pair.fitsPhone();
});

test('Back after a reload gives the overview, and a search shows its hit among 2,000 samples, with a link', async () => {
  const user = planOf('(entry A) (agent A (role worker) (samples 2000) (prompt "?"))');
  await user.run({ model: ({ sample }) => (sample === 1500 ? 'a needle' : 'hay'), transcripts: false });
  const { page, texts, shows, isInView } = await view(user, 'latest');
  await page.click('.steps a');
  await page.reload();
  await shows('.step h3', 'Step 1');
  await page.goBack();
  await texts('.step').toEqual([]);

  await page.getByRole('searchbox').fill('needle');
  await page.keyboard.press('Enter');
  await isInView('.effect mark');
  await page.click('.effect a');
  await page.getByRole('searchbox').waitFor();
  await page.goto(page.url().replace('q=needle&', ''));
  await page.reload();
  await texts('.effect a').toEqual(['A/1/sample.1500/model']);
});

test('a system prompt that changed in a later turn is found', async () => {
  const user = planOf(`(entry L) (agent L (role loop) (times 3) (on-repeat A))
    (agent A (role worker) (history true) (system "{% if activation == 3 %}Be grim.{% else %}Be kind.{% endif %}") (prompt "go") (send-to L))`);
  await user.run({ model: () => 'ok' });
  const { page, shows } = await view(user, 'latest');
  await page.getByRole('searchbox').fill('be grim');
  await shows('nav', '1 of 7 steps');
  await page.keyboard.press('Enter');
  await shows('.step mark', 'Be grim');
});

const LONG = 'word '.repeat(700);

test.each([
  ['indentation', 'if x:\n  y', 'if x:\n    y', ['··', '····']],
  ['Russian', 'Луна толкает море', 'Луна тянет море', ['толкает', 'тянет']],
  ['Hindi', 'चाँद समुद्र को धकेलता है', 'चाँद समुद्र को खींचता है', ['धकेलता', 'खींचता']],
  ['a late word', `${LONG}old`, `${LONG}new`, ['old', 'new']],
])('a revision of %s shows the change', async (_, first, second, changed) => {
  const user = planOf(
    '(limits (max_self_cycles 2)) (entry A) (agent A (role worker) (prompt "first") (self-critic "c") (revision "second"))',
  );
  await user.run({
    model: ({ schema, messages }) => (schema ? verdict('revise', 'no') : { first, second }[messages[0].content]),
  });
  const { page, texts } = await view(user, 'latest');
  await page.click('.steps a');
  await texts('.diff .text del, .diff .text ins').toEqual(changed);
});

test('two runs that part late in a long line show where', async () => {
  const user = planOf('(entry A) (agent A (role worker) (prompt "?"))');
  const runs = [await user.run({ model: () => `${LONG}old` }), await user.run({ model: () => `${LONG}new` })];
  const { texts } = await view(user, ...runs.map(({ journal }) => journal));
  await texts('.removed, .added').toEqual([expect.stringMatching(/old$/), expect.stringMatching(/new$/)]);
});

test('a passed and a failed scenario side by side show their verdicts, and what each expectation asked', async () => {
  const user = subject();
  const run = (min) =>
    user.test({ percepts: [calls(['count', {}])], expectations: [{ type: 'memory_count_range', min }] });
  const journals = [(await run(1)).journal, (await run(99)).journal];
  const { texts, shows } = await view(user, ...journals);
  await texts('h1 .badge').toEqual(['✓ passed', '✗ failed']);
  await shows('.expectation', '99');
});

test('a vote shows its voters, a tie, the winner and whole labels', async () => {
  const user = planOf('(entry W) (agent W (role worker) (samples 5) (prompt "?") (send-to V)) (agent V (role vote))');
  const [one, other] = ['one', 'other'].map(
    (end) => `An answer that is long, and that differs at its very end: ${end}`,
  );
  await user.run({ model: ({ sample }) => [one, other, other, one, ''][sample] });
  const { page, texts, fitsPhone } = await view(user, 'latest');
  await texts('#pane section td').toEqual([
    one,
    '2',
    'W sample.0, W sample.3',
    '★ wins the tie',
    other,
    '2',
    'W sample.1, W sample.2',
    'tied',
    'abstentions',
    '1',
    'W sample.4',
    '',
  ]);
  expect((await page.locator('.plot text').allTextContents()).join('')).toContain(`${other}: 2 votes`);
  await fitsPhone();
});

test("a search's node leads to its calls and its output, and a killed search shows its tree so far", async () => {
  const user = planOf(
    '(limits (max_depth 2)) (entry S) (agent S (role search) (propose "Next after {{ steps }}") (score "Rate {{ steps | last }}"))',
    {
      'm.mjs': hook(`({ messages: [{ content }] }) => {
      if (content.includes('after ["')) process.kill(process.pid, 'SIGKILL');
      return content.startsWith('Next') ? '{"steps": ["left", "right"]}' : '{"score": 0.5}';
    }`),
    },
  );
  await user.cli('run plan.sexpr --model function:m.mjs');
  const { page, texts, shows } = await view(user, 'latest');
  await shows('#pane', 'Here is its tree so far');
  await texts('.tree .node').toEqual([
    expect.stringContaining('left score 0.5'),
    expect.stringContaining('right score 0.5'),
  ]);
  await page.locator('.node-calls').last().click();
  for (const text of ['Outputright', 'Next after []', 'Rate right']) await shows('.node-details', text);
  await page.getByText('Judged in').click();
  await texts('.step > div > .effect .passage:not(.reply) .text').toEqual([expect.stringMatching(/^Rate right/)]);
});

test('a call shows its retries and its settings', async () => {
  const { host } = await standIn((_, response, count) =>
    count === 1 ? sendJson(response, { error: { message: 'hiccup' } }, 500) : sendJson(response, chatReply('ok')),
  );
  const user = planOf(
    `(model default "openai:m" (host "${host}/v1") (retries 1) (temperature 0.25)) (entry A) (agent A (role worker) (prompt "?"))`,
  );
  await user.run();
  const { page, shows } = await view(user, 'latest');
  await page.click('.steps a');
  for (const text of ['try 1 failed', 'hiccup']) await shows('.retry', text);
  await page.getByText('Settings').click();
  await shows('.effect details', 'temperature: 0.25');
});

test('a debate goes by its rounds, and shows each prompt once', async () => {
  const user = study();
  await user.run({ plan: readyPlan('debate'), model: () => 'Answer: 1', input: 'Why tides?', params: { rounds: 2 } });
  const { page, texts, shows } = await view(user, 'latest');
  await page.click('.steps a:has-text("B, round 1")');
  await texts('.step .text:has-text("Why tides?")').toHaveLength(1);
  await page.click('.steps a:has-text("C, round 2")');
  await shows('.step h3', 'C, round 2');
  await texts('.steps a >> nth=-1').toEqual([expect.stringMatching(/^10 Majority +done$/)]);
});

test("an inner plan's agents and a program's calls have their place", async () => {
  const user = planOf('(entry P) (agent P (role plan) (plan "inner.sexpr") (input "tides"))', {
    'inner.sexpr': programPlan(),
    'agent.mjs': `${CLIENT} console.log('It said', await ask('hello'));`,
    'model.mjs': hook("() => 'hi'"),
  });
  await user.run();
  const { page, texts } = await view(user, 'latest');
  await page.click('.steps a');
  await texts('.inner h4').toEqual(['Mine, activation 1 in P/1/sample.0']);
  await texts('.effect .text').toEqual(['tides', 'It said hi', 'hello', 'hi']);
});
