import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { Experiment } from 'sim-agent';
import { globSync } from 'tinyglobby';
import { expect, test } from 'vitest';
import { billedStudy, billingServer } from '../support/billing.ts';
import { sweepDesk } from '../support/call-study.ts';
import { eventsOf, hook, promptOf, ROOT } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const DATASET = '(dataset "rows.jsonl" (gold answer)) (scorer right (match contains))';
const ROWS = jsonl(range(2, (n) => ({ n, answer: 'x' })));
const parseLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Gives the lines, once each variant's add up to its usage in the report. */
async function readBalanced(journal) {
  const lines = [...Experiment.calls(journal)];
  for (const { name, usage } of (await Experiment.report(journal)).variants ?? []) {
    const own = lines.filter(({ variant }) => variant === name);
    for (const field of ['inputTokens', 'outputTokens', 'costUsd'])
      expect(own.reduce((sum, line) => sum + line[field], 0)).toBeCloseTo(usage[field], 9);
  }
  return lines;
}

test('a line has a call or a tool call, with what it adds to its conversation and the scores of its trial', async () => {
  const { journal } = await sweepDesk();
  const lines = await readBalanced(journal);
  expect(lines).toHaveLength(16);
  const trial = { variant: '../with_tool', row: 1, repeat: 1, agent: 'A', activation: 1, 'score.right': 1 };
  expect(lines.slice(1, 4)).toMatchObject([
    { ...trial, key: 'A/1/round.1/model', reply: '-> look {"where":"cellar"}', inputTokens: 10, costUsd: 0.016 },
    { ...trial, key: 'A/1/tool.1', kind: 'tool', name: 'look', prompt: '{"where":"cellar"}', reply: 'on the shelf' },
    { ...trial, prompt: '[tool look]\non the shelf', continues: 'A/1/round.1/model', reply: 'shipped', written: false },
  ]);
  expect(lines[0].prompt).toMatch(/\[image\/png \w{12}\]/);
  expect(Math.abs(Date.parse(lines[2].time) - Date.now())).toBeLessThan(60_000);
});

test('the extension chooses the format, and only a table of calls is written over', async () => {
  const { cli, read, journal, path } = await sweepDesk();
  const save = (file) => cli(['export', 'latest', '--format', 'calls', '--out', file]);
  for (const file of ['out/c.jsonl', 'out/c.csv', 'out/c.parquet'])
    for (const _ of range(2)) expect(await save(file)).toMatchObject({ code: 0, stdout: `${file}\n` });
  expect(readdirSync(path('out'))).toHaveLength(3);
  expect((await cli('export latest --format calls')).stdout).toBe(read('out/c.jsonl'));
  const [lines, cells] = [parseLines(read('out/c.jsonl')), parse(read('out/c.csv'), { columns: true })];
  expect(Object.keys(cells[0])).toEqual(Object.keys(lines[0]));
  expect(lines[8].reply).toBe('=I Give\n  up, café "closed"\u001b[2J \ufffd');
  expect(cells[8].reply).toBe(`'${lines[8].reply}`);
  for (const file of ['rows.jsonl', join(journal, 'trials.csv')])
    expect((await save(file)).stderr).toContain('is not a table of calls, and is never written over');
  expect((await save('c.xlsx')).stderr).toContain('End it in .jsonl, .csv or .parquet.');
  expect((await cli(['export', join(journal, lines[0].journal), '--format', 'calls'])).stderr).toContain('is a run');
});

test("a sweep's chat lines have whole conversations, with their trial and its scores", async () => {
  const { cli } = await sweepDesk();
  const lines = parseLines((await cli('export latest --format chat')).stdout);
  expect(lines).toHaveLength(12);
  expect(JSON.stringify(lines[0].messages)).toContain('data:image/png;base64,iVBOR');
  expect(lines[2]).toMatchObject({ variant: '../with_tool', row: 1, repeat: 1, 'score.right': 1, agent: 'A' });
  expect(lines[2].messages.slice(-3).map(({ role }) => role)).toEqual(['assistant', 'tool', 'assistant']);
});

test("Inspect's logs stay in their folder, and replace only each other", async () => {
  const { cli, write, read } = await sweepDesk();
  const save = () => cli('export latest --format inspect --out logs --json');
  const { files } = (await save()).json();
  expect(files.map(dirname)).toEqual(['logs', 'logs']);
  expect((await save()).json().files).toEqual(files);
  write({ [files[1]]: '{"mine": true}' });
  expect((await save()).stderr).toContain('is not a log that sim-agent wrote');
  expect(read(files[1])).toBe('{"mine": true}');
  expect((await cli('export latest --format inspect')).stderr).toContain('--out logs');
});

test("a row's id cannot lead out of an Inspect log's folder of samples", async () => {
  const user = experiment(`(dataset "rows.jsonl" (id id)) ${ONE}`, {
    'rows.jsonl': jsonl([{ id: 'a/../b\\c' }]),
  });
  await user.sweep();
  const { files } = (await user.cli('export latest --format inspect --out logs --json')).json();
  expect(user.read(files[0])).toContain('samples/a/%2E%2E/b%5Cc_epoch_1.json');
});

test("an inner plan's calls are its own agents', in one order under any jobs", async () => {
  const user = experiment(`${DATASET} ${ONE}`, {
    'rows.jsonl': ROWS,
    'plan.sexpr': '(system (entry P) (agent P (role plan) (plan "inner.sexpr") (samples 3)))',
    'inner.sexpr': planAsking('?'),
  });
  let delayMs = 60;
  const slowing = () => {
    delayMs -= 5;
    return new Promise((resolve) => setTimeout(resolve, delayMs, 'x'));
  };
  const lines = await readBalanced((await user.sweep(slowing, { jobs: 8 })).journal);
  expect(lines.map(({ row, agent, key }) => `${row} ${agent} ${key}`)).toEqual(
    [1, 2].flatMap((row) => range(3, (at) => `${row} A P/1/sample.${at}/@A.1/sample.0/model`)),
  );
});

test('tries that gave no reply count as in the report, before a resume, after it, and in a rescoring from between', async () => {
  const server = await billingServer((prompt) => (prompt.startsWith('row 1') ? 'aborted' : 'Answer: 1'));
  const user = billedStudy(server, { rows: 2 });
  const { journal } = (await user.cli('sweep study.sexpr --retries 0 --json')).json();
  const sweep = user.path(journal);
  const stopped = await readBalanced(sweep);
  expect(stopped[1]).toMatchObject({ prompt: 'row 1, a', reply: '', inputTokens: 1000, 'score.correct': null });
  expect(stopped[1].error).toContain('abort');
  user.write({ 'new.sexpr': '(experiment (scorer loose (match contains)))' });
  const rescoring = await Experiment.report(sweep, { rescore: user.path('new.sexpr') });
  server.decide = () => 'Answer: 1';
  await user.cli('resume latest');
  expect((await readBalanced(sweep))[1]).toMatchObject({ reply: 'Answer: 1', error: null, 'score.correct': 1 });
  expect(await readBalanced(rescoring.journal)).toMatchObject([
    { 'score.loose': 1, journal: '../trials/1-one/1-1' },
    { reply: '', status: 'unfinished' },
  ]);
});

test("a reused call has its tokens, and a judge's calls have no lines", async () => {
  const user = experiment(
    `${DATASET} ${ONE} (variant same (plan "plan.sexpr")) (scorer fair (judge "function:judge.mjs" "{{ output }}"))`,
    { 'rows.jsonl': ROWS, 'judge.mjs': hook('() => \'{"reason": "", "score": 1}\'') },
  );
  const { journal, scoring } = await user.sweep((request) => ({
    text: promptOf(request),
    inputTokens: 7,
    outputTokens: 1,
  }));
  expect(scoring.calls).toBeGreaterThan(0);
  expect((await readBalanced(journal)).map(({ reused, inputTokens }) => [reused, inputTokens])).toEqual(
    [false, true, false, true].map((reused) => [reused, 7]),
  );
});

const STORED = globSync('test/fixtures/stored/*/journal/**/events.jsonl', { cwd: ROOT, ignore: ['**/trials/**'] })
  .map(dirname)
  .filter((folder) => existsSync(join(ROOT, folder, 'rows.jsonl')) || folder.endsWith('rescore'));

test.each(STORED)('the calls of %s add up to its report', async (folder) => {
  const journal = join(ROOT, folder);
  const lines = await readBalanced(journal);
  const { variants, usage } = await Experiment.report(journal);
  const proposed = eventsOf(journal).filter(({ type, kind }) => type === 'outcome' && kind === 'model').length;
  expect(lines.filter(({ kind, error }) => kind === 'model' && error === null)).toHaveLength(
    variants ? variants.reduce((sum, variant) => sum + variant.usage.calls, 0) : usage.calls - proposed,
  );
});
