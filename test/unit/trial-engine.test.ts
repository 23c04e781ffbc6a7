// The engine of trials alone, with made-up runs.
import { expect, onTestFinished, test } from 'vitest';
import { JournalError } from '../../dist/base/errors.js';
import { JournalWriter } from '../../dist/journal/writer.js';
import { TrialNotes } from '../../dist/records/runs/trial-notes.js';
import { SweepBudget } from '../../dist/sweep/engine/sweep-budget.js';
import { TrialEngine } from '../../dist/sweep/engine/trial-engine.js';
import { eventsOf, study } from '../support/study.ts';

const RESULT = { status: 'completed', reason: null, error: null, output: 1, taints: [], usage: { calls: 0 }, paid: {} };
/** Its score is the output. */
const SCORER = { name: 's', method: {}, score: async ({ output }) => ({ score: output }) };

function engineWith({ jobs = 1, maxUsd = 99, signal } = {}) {
  const journal = JournalWriter.inFolder(study().dir);
  onTestFinished(() => journal.close());
  const settled = [];
  const budget = new SweepBudget(maxUsd);
  const onSettled = (event) => settled.push(event);
  const engine = new TrialEngine({
    journal,
    scorers: { list: [SCORER], metrics: [] },
    budget,
    services: {},
    jobs,
    signal,
    onSettled,
  });
  return { engine, settled, journalled: () => eventsOf(journal.folder) };
}

const task = (number, run = () => ({})) => ({
  trial: { number, row: { input: null, gold: null }, seed: 0 },
  run: async (services) => ({ result: { ...RESULT, ...(await run(services)) }, notes: new TrialNotes(), source: {} }),
});

function* endless(run) {
  for (let number = 0; ; number++) yield task(number, run);
}

test('it runs any stream, and a later one may depend on the scores of an earlier one', async () => {
  const { engine, settled, journalled } = engineWith();
  await engine.run([task(7, () => ({ output: 0.25 })), task(3, () => ({ output: 0.5 }))]);
  const best = settled.find(({ scores }) => scores[0].score === 0.5);
  await engine.run([task(best.trial + 100)]);
  expect(journalled().map(({ trial }) => trial)).toEqual([7, 3, 103]);
  expect(engine.stopReason()).toBeUndefined();
});

test('no more trials run at once than it has jobs', async () => {
  const { engine, settled } = engineWith({ jobs: 3 });
  let [running, most] = [0, 0];
  const slow = async () => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, 20));
    running -= 1;
  };
  await engine.run(Array.from({ length: 10 }, (_, number) => task(number, slow)));
  expect([most, settled.length]).toEqual([3, 10]);
});

test.each([
  ['failed', 'invalid_reply', 'failed', 0],
  ['limit', 'max_calls', 'limit', 1],
  ['failed', 'model_error', 'unfinished', undefined],
  ['failed', 'merge_error', 'unfinished', undefined],
  ['interrupted', 'interrupted', 'unfinished', undefined],
])('a run that is %s by %s is a trial that is %s, with the score %s', async (status, reason, counted, score) => {
  const { engine, settled } = engineWith();
  await engine.run([task(0, () => ({ status, reason }))]);
  expect([settled[0].status, settled[0].scores?.[0].score]).toEqual([counted, score]);
});

test('it takes no further task once the budget has refused a call', async () => {
  const { engine, settled } = engineWith({ maxUsd: 2 });
  const spend = async ({ budget }) => {
    try {
      (await budget.reserve({ findPricing: () => 'priced', computeMostUsd: () => 1, wait: (change) => change }))();
      return budget.count(1);
    } catch ({ status, reason }) {
      return { status, reason };
    }
  };
  await engine.run(endless(spend));
  expect(settled.map(({ status }) => status)).toEqual(['completed', 'completed', 'unfinished']);
  expect(engine.stopReason()).toMatchObject({ status: 'limit', reason: 'sweep_cost' });
});

test('a signal ends an endless stream, and a damaged journal is thrown', async () => {
  const controller = new AbortController();
  const interrupted = engineWith({ signal: controller.signal });
  await interrupted.engine.run(endless(() => controller.abort()));
  expect([interrupted.settled.length, interrupted.engine.stopReason().status]).toEqual([1, 'interrupted']);

  const { engine } = engineWith();
  await engine.run(endless(() => Promise.reject(new JournalError('It is damaged.'))));
  expect(() => engine.stopReason()).toThrow('It is damaged.');
});
