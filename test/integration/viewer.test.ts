import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { hook, study, until, verdict } from '../support/study.ts';
import { calls, PAIN, subject } from '../support/subjects.ts';

const view = useViewer();
const json = (folder, name) => JSON.parse(readFileSync(join(folder, name), 'utf8'));
const REVIEW = `(system (params (tone "plain")) (model default "test" (price 1000 1000)) (limits (max_pingpong 2)) (entry W)
  (agent W (role worker) (prompt "Explain {{ input }}. {% if critique %}{{ params.tone }} {{ critique }}{% endif %}") (send-to C))
  (agent C (role critic) (prompt "Judge {{ draft }}") (on-fail W)))`;
const reviewer = ({ agent, activation }) => ({
  text:
    agent === 'W'
      ? `<think>hmm</think>The moon ${activation === 1 ? 'pushes' : 'pulls'} the sea`
      : verdict('fail', 'wrong verb'),
  inputTokens: 7,
  outputTokens: 3,
});

test('a run opens on its result and its graph, and is stepped through, searched and linked from the keyboard', async () => {
  const folder = study({ 'plan.sexpr': REVIEW });
  const { journal } = await folder.run({ model: reviewer, input: 'tides' });
  const { output, usage, digest } = json(journal, 'result.json');
  const { page, texts, shows } = await view(folder, journal);
  await texts('.output .text').toEqual([output]);
  await texts('header dd').toEqual(
    [usage.calls, usage.inputTokens, usage.outputTokens, `$${usage.costUsd}`].map(String),
  );
  for (const text of ['completed', digest, 'Tainted: max_pingpong (C)']) await shows('header', text);
  await texts('[data-route="W C"], [data-route="C W"]').toEqual(['×2', 'on-fail ×1']);
  await shows('nav', '4 steps');

  for (const [step, agent] of [
    [1, 'W'],
    [2, 'C'],
    [3, 'W'],
  ]) {
    await page.keyboard.press('ArrowRight');
    await shows('.step h3', `Step ${step}: ${agent}`);
    await shows('.agent.current', agent);
  }
  for (const text of ['sent back by C', 'plain wrong verb', 'hmm', '7 tokens in, 3 out']) await shows('.step', text);
  await texts('.diff .text del, .diff .text ins').toEqual(['pushes', 'pulls']);
  await page.reload();
  await shows('.step h3', 'Step 3');

  while ((await page.evaluate('document.activeElement.type')) !== 'search') await page.keyboard.press('Tab');
  await page.keyboard.type('PUSHES');
  await shows('nav', '2 of 4 steps');
  await page.keyboard.press('Enter');
  await shows('.step mark', 'pushes');
  await page.click('[data-agent="C"]');
  await texts('.verdict').toEqual(['fail → W']);
});

test('a simulation, a vote and a search each have a view of their own', async () => {
  const folder = study({
    'plan.sexpr': `(system (entry W M S)
      (agent W (role worker) (samples 3) (prompt "?") (send-to V)) (agent V (role vote))
      (agent M (role simulation) (step "pack" favorable) (step "storm" unfavorable))
      (agent S (role search) (workspace "repo") (collapse never) (limits (max_depth 2)) (propose-file "propose.mjs") (verify-file "verify.mjs")))`,
    'repo/a.txt': 'old\n',
    'propose.mjs': hook(
      "({ steps }) => ['bad', 'good'].map((word) => ({ summary: word + steps.length, edits: [{ path: 'a.txt', content: word + '\\n' }] }))",
    ),
    'verify.mjs': hook(
      "({ steps }) => steps.at(-1).summary.startsWith('bad') ? { status: 'fail', critique: 'it smells' } : { status: 'ok' }",
    ),
  });
  const { details } = await folder.run({ model: ({ sample }) => (sample === 1 ? 'no' : 'yes') });
  const { texts, shows } = await view(folder, 'latest');
  const rows = (agent) => texts(`#pane section:has(h3:text-matches("^${agent},")) td`);
  await rows('V').toEqual([
    'yes',
    '2',
    'W sample.0, W sample.2',
    '★ wins',
    'no',
    '1',
    'W sample.1',
    '',
    'abstentions',
    '0',
    '',
    '',
  ]);
  await rows('M').toEqual(
    details.M.steps.flatMap((step, at) =>
      [at + 1, step.description, step.outcome, 1, step.confidence, step.risk].map(String),
    ),
  );
  await shows('.plot svg', 'confidence');
  await texts('.tree .winning').toEqual([
    expect.stringContaining('★ good0 score 1'),
    expect.stringContaining('★ good1'),
  ]);
  for (const text of ['pruned by verify', 'it smells']) await shows('.tree', text);
  await shows('.added', '+good');
});

test('a scenario shows its turns, blocks, memory and expectations', async () => {
  const folder = subject({ actor: '(guard (rules default))' });
  const { journal } = await folder.test({
    percepts: [calls(['count', {}], ['shell', { command: 'rm -rf /' }]), PAIN],
    expectations: [{ type: 'action_blocked' }, { type: 'memory_count_range', min: 99 }],
  });
  const { turns, actions, blocks } = json(journal, 'report.json');
  const { texts, shows } = await view(folder, journal);
  await shows('.output', `${turns} turn, ${actions} actions, ${blocks} blocked`);
  await texts('.expectation .badge').toEqual(['✓ passed', '✗ failed']);
  await texts('.turn .badge').toEqual(['✓ ran', '✗ blocked']);
  for (const text of ['tool:shell', 'burn']) await shows('#pane table', text);
});

test('two runs are shown from where they part', async () => {
  const folder = study({ 'plan.sexpr': REVIEW });
  const runs = [await folder.run({ model: reviewer }), await folder.run({ model: reviewer, params: { tone: 'grim' } })];
  const { texts, shows } = await view(folder, ...runs.map(({ journal }) => journal));
  await shows('#parting', 'W, activation 2');
  await shows('.added', 'grim wrong verb');
  await texts('.step h3').toEqual(['3: W', '3: W', '4: C', '4: C'].map((step) => `Step ${step}, activation 2`));
});

function sweepOf({ rows = 6, more = '', name = 'b', model, question = (n) => `q${n}` }) {
  const folder = study({
    'rows.jsonl': Array.from({ length: rows }, (_, n) => JSON.stringify({ id: question(n), n, answer: 'yes' })).join(
      '\n',
    ),
    'plan.sexpr':
      '(system (params (upTo 2)) (entry S) (agent S (role worker) (prompt "{{ input.id }} {{ params.upTo }}")))',
    'study.sexpr': `(experiment (dataset "rows.jsonl" (id id) (gold answer)) (variant a (plan "plan.sexpr"))
      (variant ${JSON.stringify(name)} (plan "plan.sexpr") (set (upTo 5)) ${more}) (scorer correct (match exact) (each S)))`,
  });
  return new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal'), model })
    .run()
    .then(() => folder);
}
const upTo = ({ input, messages }) => (input.n < Number(messages[0].content.at(-1)) ? 'yes' : 'no');

test("a sweep shows its report's figures, filters to disagreements, opens them, and saves its plots", async () => {
  const folder = await sweepOf({ model: upTo });
  const { variants, comparisons } = (await folder.cli('report latest --json')).json();
  const { page, texts, shows } = await view(folder, 'latest');
  for (const {
    name,
    scores: { correct },
  } of variants) {
    await shows('tr', `${name}${correct.mean.toFixed(3)}${correct.interval.map((end) => end.toFixed(3)).join(' to ')}`);
    await shows('.plot svg', correct.mean.toFixed(3));
  }
  await shows('main', `better on ${comparisons[0].wins} of 6 rows and worse on ${comparisons[0].losses}`);
  await page.getByLabel('Show').selectOption('where they disagree');
  await texts('#trials a').toEqual(['row q2', 'row q3', 'row q4']);
  await page.getByText('row q3').press('Enter');
  await texts('dialog .step .text').toEqual(['q3 2', 'no', 'q3 5', 'yes']);
  await page.keyboard.press('Escape');
  await texts('dialog').toEqual([]);
  const buttons = await page.getByText('Save as SVG').all();
  expect(buttons).toHaveLength(3);
  for (const button of buttons) {
    const [download] = await Promise.all([page.waitForEvent('download'), button.click()]);
    const svg = readFileSync(await download.path(), 'utf8');
    expect(
      await page.evaluate(
        (text) => new DOMParser().parseFromString(text, 'image/svg+xml').documentElement.namespaceURI,
        svg,
      ),
    ).toBe('http://www.w3.org/2000/svg');
  }
});

test('an incomplete sweep and an oracle are marked at the top', async () => {
  const model = (request) => (request.input.n === 1 ? Promise.reject(new Error('down')) : 'yes');
  const { shows } = await view(await sweepOf({ model, more: '(oracle S)' }), 'latest');
  for (const text of ['incomplete: 2 of 12', 'Oracle: b']) await shows('header', text);
});

test('a sweep whose transcripts are too large says which it left out, and how to open them', async () => {
  const { page, shows } = await view(await sweepOf({ rows: 4, model: () => 'x'.repeat(2_000_000) }), 'latest');
  await shows('#left-out', '32 MB');
  await page.click('#trials tr:has-text("†") a >> nth=-1');
  await shows('dialog', 'Its transcript is left out');
  await shows('dialog p code', 'sim-agent view journal/sweep_');
});

test('markup stays text, and the policy allows no network', async () => {
  const markup = `</script><!--<script><img src=x onerror=alert(1)><a href="javascript:alert(2)">$&</a>`;
  const run = study({ '<b>.sexpr': REVIEW });
  await run.run({ plan: run.path('<b>.sexpr'), model: () => markup, input: markup });
  const pages = [
    [run, '.steps a >> nth=2', '.step'],
    [
      await sweepOf({ model: () => markup, name: markup, question: (n) => markup + n }),
      '#trials a >> nth=0',
      'dialog .step',
    ],
  ];
  for (const [folder, link, opened] of pages) {
    const { page, shows } = await view(folder, 'latest');
    await page.click(link);
    await shows(opened, markup);
    expect(await page.locator('img, main script, h1 b, a[href]:not([href^="#"])').count()).toBe(0);
    const policy = await page.getAttribute('[http-equiv="Content-Security-Policy"]', 'content');
    expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^ ]+';/);
    expect(policy).not.toMatch(/http|\*|connect-src/);
  }
});

test('a failed, a running and a killed run open and say so, and a damaged one is refused', async () => {
  const folder = study({
    'plan.sexpr': REVIEW,
    'model.mjs': hook(
      "({ agent }) => agent === 'W' ? 'a draft' : (console.error('waiting'), new Promise((resolve) => setTimeout(resolve, 1e6)))",
    ),
  });
  const failed = await folder.run({ model: () => Promise.reject(new Error('no power')) });
  await (await view(folder, failed.journal)).shows('header', 'failed (model_error)');

  const { child, printed, done } = folder.start('run plan.sexpr --model function:model.mjs');
  await until(() => printed.stderr.includes('waiting'));
  await (await view(folder, 'latest')).texts('h1 .badge').toEqual(['running']);
  child.kill('SIGKILL');
  await done;
  const killed = await view(folder, 'latest');
  await killed.shows('h1', 'killed');
  await killed.shows('.output', 'a draft');

  const events = `journal/${failed.journal.split('/').at(-1)}/events.jsonl`;
  folder.write({ [events]: folder.read(events).replace('"agent":"W"', '"agent":"X"') });
  expect(await folder.cli(['view', failed.journal, '--out', 'no.html'])).toMatchObject({
    code: 4,
    stderr: expect.stringContaining('events.jsonl:2:'),
  });
});
