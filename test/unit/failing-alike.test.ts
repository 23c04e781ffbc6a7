// A sweep stops when its trials are left unfinished one after the other for the same reason.
import { setTimeout as sleep } from 'node:timers/promises';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { billedStudy, billingServer } from '../support/billing.ts';
import { hook } from '../support/study.ts';
import { findRunOrder } from '../support/sweeps.ts';

const rowOf = (prompt) => Number(/row (\d+)/.exec(prompt)[1]);

/** The rows that a sweep of so many runs first. */
const findFirst = async (count, rows = 20) => (await findRunOrder(rows)).slice(0, count);

async function sweepOn(decide, options, more = {}) {
  const server = await billingServer(decide);
  const user = billedStudy(server, typeof options === 'function' ? options(server) : options);
  const given = { file: user.path('study.sexpr'), journalDir: user.path('journal'), retries: 0, ...more };
  const resume = ({ journal }) => Experiment.resume(journal, { retries: 0 });
  return { server, user, given, resume, run: () => new Experiment(given).run() };
}

test('it stops after three rows, with the cause and the cure, and a resume gives what a sound sweep does', async () => {
  const { server, run, resume } = await sweepOn(() => 'bad');
  const stopped = await run();
  expect([stopped.status, server.requests.length]).toEqual(['failed', 3]);
  expect(stopped.error).toMatch(/3 trials failed alike.*Invalid value in this request.*Mend that and resume/);
  server.decide = () => 'Answer: 1';
  expect(await resume(stopped)).toMatchObject({ status: 'completed', digest: (await run()).digest });
});

test('under jobs, no trial starts after the first failure', async () => {
  const { server, run } = await sweepOn(() => 'bad', {}, { jobs: 8 });
  await run();
  expect(server.requests.length).toBe(8);
});

test('failures that come back before the first replies do not stop it', async () => {
  const first = await findFirst(4, 12);
  const { run } = await sweepOn(
    (prompt) => (first.includes(rowOf(prompt)) ? 'bad' : sleep(50, '1')),
    { rows: 12 },
    { jobs: 6 },
  );
  expect((await run()).unfinished).toBe(4);
});

test('a resume gets past bad rows that run first', async () => {
  const first = await findFirst(5);
  const { run, resume } = await sweepOn((prompt) => (first.includes(rowOf(prompt)) ? 'bad' : '1'));
  const stopped = await run();
  expect([stopped.unfinished, (await resume(stopped)).unfinished]).toEqual([20, 5]);
});

test('a resume that meets the same fault stops too', async () => {
  const { server, run, resume } = await sweepOn(() => 'bad');
  await resume(await run());
  expect(server.requests.length).toBe(3 + 6);
});

test('one bad row does not stop a grid, and a fault of all its variants soon does', async () => {
  const grid = { rows: 4, grid: '(grid (v "a" "b" "c" "d"))' };
  const [first] = await findFirst(1, 4);
  const { server, run } = await sweepOn((prompt) => (rowOf(prompt) === first ? 'bad' : '1'), grid);
  expect((await run()).unfinished).toBe(4);
  server.decide = () => 'bad';
  expect((await run()).error).toContain('9 trials failed alike');
});

test('one broken variant among sound ones stops it, and is named', async () => {
  const { server, run } = await sweepOn((prompt) => (prompt.endsWith('b') ? 'bad' : '1'), {
    grid: '(grid (v "a" "b" "c"))',
  });
  expect((await run()).error).toMatch(/3 trials of one.*b.* failed alike/);
  expect(server.requests.length).toBe(8);
});

test('a fault that begins later stops it after ten rows', async () => {
  const first = await findFirst(2);
  const { server, run } = await sweepOn((prompt) => (first.includes(rowOf(prompt)) ? '1' : 'bad'));
  await run();
  expect(server.requests.length).toBe(12);
});

test('a judge that always fails stops it', async () => {
  const judged = (server) => ({
    more: `(model j ${server.model('j')}) (scorer clear (judge j "Is {{ output }} clear?"))`,
  });
  const { server, run } = await sweepOn((_, { model }) => (model === 'j' ? 'It depends.' : '1'), judged);
  expect((await run()).error).toMatch(/3 trials failed alike.*clear/);
  expect(server.requests.filter(({ body }) => body.model === 'm').length).toBe(3);
});

test('a second rescoring gets past the rows at which the first stopped', async () => {
  const { user, run } = await sweepOn(undefined, { rows: 8 });
  const { journal } = await run();
  user.write({
    'again.sexpr': '(experiment (scorer own (score-file "own.mjs")))',
    'own.mjs': hook(
      `({ input }) => { if ([${await findFirst(4, 8)}].includes(input.n)) throw new Error("No."); return 1; }`,
    ),
  });
  const rescore = async () => (await Experiment.report(journal, { rescore: user.path('again.sexpr') })).unfinished;
  expect([await rescore(), await rescore()]).toEqual([8, 4]);
});

test('trials that their plan failed are results, and all of them run', async () => {
  const { user, run } = await sweepOn(undefined, { rows: 5 });
  user.write({
    'plan.sexpr': '(system (entry A) (agent A (role worker) (compute-file "throws.mjs")))',
    'throws.mjs': hook('() => { throw new Error("No."); }'),
  });
  expect(await run()).toMatchObject({ status: 'completed', variants: [{ failed: 5 }] });
});

test('an optimisation stops too, and a resume completes it', async () => {
  const optimize =
    '(optimize correct (split (feedback 2) (selection 2) (test 2)) (vary v "b") (generations 1) (children 1))';
  const { server, given, resume } = await sweepOn(() => 'bad', { rows: 6, more: `(repeats 20) ${optimize}` });
  const stopped = await Experiment.optimize(given);
  expect([stopped.error, server.requests.length]).toEqual([expect.stringContaining('10 trials failed alike'), 10]);
  server.decide = () => '1';
  expect((await resume(stopped)).status).toBe('completed');
});
