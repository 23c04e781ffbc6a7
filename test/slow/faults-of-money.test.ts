// The seeded fault test for money, as counted at the server. Its part on a queue is among the integration tests.
import seedrandom from 'seedrandom';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { billingServer, drawSpendingStudy, expectFairBill, sweepToCaps } from '../support/drawn-spending.ts';
import { pick } from '../support/mutations.ts';
import { scaled } from '../support/seeds.ts';
import { oneCallStudy } from '../support/services.ts';
import { study } from '../support/study.ts';
import { range } from '../support/sweeps.ts';

test.each(range(scaled(1)))('sweep %i keeps to its cap and reports its bill, through cut replies', async (seed) => {
  const random = seedrandom(`money ${seed}`);
  const service = await billingServer(random);
  const capUsd = Number((0.05 + 0.03 * random()).toFixed(3));
  const folder = study(drawSpendingStudy(random, service.host, capUsd));
  await sweepToCaps(folder.start, service, capUsd, random);
  await Experiment.replay(folder.path((await folder.cli('list --json')).json()[0].journal));
});

test.each(range(scaled(1)))(
  'family %i of sweeps at an alias keeps to each cap, and pays for nothing twice',
  async (seed) => {
    const random = seedrandom(`money of a family ${seed}`);
    const service = await billingServer(random, { answersAs: 'claude-sonnet-4-5' });
    // A retry waits half a second.
    service.cutShare = 0;
    const folder = study(oneCallStudy(`"openai:smart" (host "${service.host}")`, 24, '(limits (max_cost_usd 0.006))'));
    const options = { journalDir: folder.path('journal'), jobs: 16 };
    const first = await new Experiment({ file: folder.path('study.sexpr'), ...options }).run();
    expectFairBill(service, 0.006, first.paid.costUsd);
    const family = [first];
    for (let step = 0; step < 3; step++) {
      const { journal } = pick(family, random);
      if (random() < 0.5) family.push(await Experiment.fork(journal, options));
      else await Experiment.resume(journal, { jobs: 16, limits: { max_cost_usd: 0.01 * (step + 1) } });
    }
    family.push(await Experiment.fork(first.journal, options));
    const ended = [];
    for (const { journal } of family) ended.push(await Experiment.resume(journal, { limits: { max_cost_usd: 5 } }));
    expect([service.repeats, new Set(ended.map(({ digest }) => digest)).size]).toEqual([0, 1]);
    expect(ended.reduce((sum, { paid }) => sum + paid.costUsd, 0)).toBeCloseTo(service.billUsd, 6);
  },
);

test.each(range(scaled(1)))('run %i of a program that fans out does the same', async (seed) => {
  const random = seedrandom(`money of a run ${seed}`);
  const service = await billingServer(random);
  const folder = study(drawSpendingStudy(random, service.host, 0.06));
  const result = await new SimAgent({
    plan: folder.path('run.sexpr'),
    journalDir: folder.path('journal'),
    input: 'How much is it? '.repeat(60),
  }).run();
  expect(result.reason, result.error).toBe('max_cost_usd');
  expectFairBill(service, 0.06, result.usage.costUsd);
  expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
});

test.each(range(scaled(1)))(
  'sweep %i sends nothing under a cap of 0, and cut replies change no variant',
  async (seed) => {
    const random = seedrandom(`cuts ${seed}`);
    const service = await billingServer(random, { repeatsReplies: true });
    const studyAt = (capUsd) => {
      const files = drawSpendingStudy(seedrandom(`study ${seed}`), service.host, capUsd);
      // A cut reply that counted against this budget would cost the variant a sample.
      const budgeted =
        '(variant budgeted (plan "vote.sexpr") (grid (n 8)) (limits (max_total_tokens 2000) (on-limit finish)))';
      return study({ ...files, 'study.sexpr': files['study.sexpr'].replace('(scorer', `${budgeted} (scorer`) });
    };
    const jobs = () => `--jobs ${pick([4, 16], random)} --json`;
    const listFigures = ({ variants }) =>
      variants.map(({ name, scores, usage }) => [name, scores, usage.calls, usage.costUsd.toFixed(9)]);

    service.cutShare = 0.2;
    const folder = studyAt(0);
    const stopped = (await folder.cli(`sweep study.sexpr ${jobs()}`)).json();
    expect([stopped.status, service.billUsd]).toEqual(['limit', 0]);
    const cut = (await folder.cli(`resume latest --limit max_cost_usd=5 --retries 8 ${jobs()}`)).json();
    expect([cut.status, service.cuts > 0]).toEqual(['completed', true]);
    expectFairBill(service, 5, cut.paid.costUsd);

    service.cutShare = 0;
    const whole = (await studyAt(5).cli(`sweep study.sexpr ${jobs()}`)).json();
    expect(listFigures(cut)).toEqual(listFigures(whole));
  },
  120_000,
);

test.each(range(scaled(1)))(
  'the scenarios of test %i keep to the cap that they share',
  async (seed) => {
    const random = seedrandom(`money of a test ${seed}`);
    // Over a hundred calls fit under the cap, so that the errors of single estimates even out.
    const service = await billingServer(random, { price: { input: 60, output: 300 } });
    const model = `"openai:m" (host "${service.host}") (price 60 300) (max-tokens 400) (retries 8)`;
    const scenario = (n) => `name: s${n}\npercepts:\n${range(4, (turn) => `  - cli_input: q${n}.${turn}\n`).join('')}`;
    const { json, stderr } = await study({
      'plan.sexpr': `(system (model default ${model}) (entry A) (agent A (role worker) (prompt "{{ input }}")))`,
      ...Object.fromEntries(range(48, (n) => [`all/${n}.yaml`, scenario(n)])),
    }).cli('test plan.sexpr all --json');
    expect(json().scenarios.at(-1).status, stderr).toBe('limit');
    expectFairBill(
      service,
      5,
      json().scenarios.reduce((sum, { paid }) => sum + paid.costUsd, 0),
    );
  },
  120_000,
);
