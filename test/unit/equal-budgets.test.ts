import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { hook, promptOf, readyPlan, runPlan } from '../support/study.ts';
import { experiment, jsonl } from '../support/sweeps.ts';

const costing = (text) => ({ text, inputTokens: 60, outputTokens: 40 });

/** Each call takes 100 tokens. The debaters agree on 1 in the first round, and on 2 in the second. */
function model(request) {
  const { agent, activation, sample, schema } = request;
  if (schema) return costing('{"status": "revise", "critique": "Try again."}');
  if (agent !== 'Solver') return costing(`Answer: ${activation}`);
  const draft = /Attempt: Answer: (\d+)/.exec(promptOf(request))?.[1];
  return costing(`Answer: ${draft ? Number(draft) + 1 : ([7, 8, 8, 7, 9, 9, 9, 9, 9][sample] ?? 9)}`);
}

function budgeted(limits) {
  const variant = (name, set) => `(variant ${name} (plan "${readyPlan(name)}") (set ${set}) (limits ${limits}))`;
  return experiment(
    `(dataset "d.jsonl") ${variant('self-consistency', '(samples 20)')} ${variant('debate', '(rounds 5)')} ${variant('self-refine', '(critiques 9)')}`,
    { 'd.jsonl': jsonl([{ question: 'How many?' }]) },
  );
}

test.each([
  ['(max_total_tokens 500)', ['7', '1', 'Answer: 9']],
  ['(max_total_tokens 300)', ['8', '1', 'Answer: 8']],
  ['(max_total_tokens 800)', ['9', '2', 'Answer: 10']],
  ['(max_calls 1)', ['7', '1', 'Answer: 7']],
])('under %s, a vote, a debate and a refinement finish with what they have', async (limit, outputs) => {
  const user = budgeted(`${limit} (on-limit finish)`);
  const { lines, digest, journal } = await user.sweep(model);
  expect(lines.map(({ output }) => output)).toEqual(outputs);
  for (const { status, taints, calls } of lines) {
    expect([status, calls]).toEqual(['completed', lines[0].calls]);
    expect(taints.map(({ reason }) => reason)).toContain('budget');
  }
  expect((await user.sweep(model, { jobs: 8 })).digest).toBe(digest);
  expect((await Experiment.replay(journal)).digest).toBe(digest);
});

test('without (on-limit finish), the report says at its top that limits cut a variant short', async () => {
  const user = budgeted('(max_calls 2)');
  const { journal } = await user.sweep(model);
  expect((await user.cli(['report', journal])).stdout).toMatch(
    /^Limits cut short self-consistency in 1 of 1 trial \(max_calls\).*\(on-limit finish\)/,
  );
});

test('the top of a report names the variants that a budget cut short, and spending that is not equal', async () => {
  const user = experiment(
    `(dataset "d.jsonl") ${['single', 'debate'].map((name) => `(variant ${name} (plan "${readyPlan(name)}") (limits (max_total_tokens 450) (on-limit finish)))`).join(' ')}`,
    { 'd.jsonl': jsonl([{ question: 'How many?' }, { question: 'How much?' }]) },
  );
  const { stdout } = await user.cli(['report', (await user.sweep(model)).journal]);
  expect(stdout.split('\n\n').slice(0, 2)).toEqual([
    'A budget cut short debate in 2 of 2 trials, so those scores are not of the whole design.',
    'Spending is not equal. Of a budget of 450 tokens a trial, single spent 100 and debate spent 500. To compare designs at equal cost, add a vote with (curve VARIANT).',
  ]);
  const equal = budgeted('(max_total_tokens 500) (on-limit finish)');
  expect((await equal.cli(['report', (await equal.sweep(model)).journal])).stdout).not.toContain(
    'Spending is not equal',
  );
});

const LIMITS = '(limits (max_calls 2) (on-limit finish) (max_hook_calls 3))';

test('jobs pay for no sample that a serial run would not, and a resume cannot raise the budget', async () => {
  const body = `${LIMITS} (entry A) (agent A (role worker) (samples 6) (prompt "x"))`;
  const reply = ({ sample }) => String(sample);
  const run = await runPlan(body, reply, { jobs: 6 });
  expect([run.output, run.requests.length]).toEqual([['0', '1'], 2]);
  await expect(SimAgent.resume(run.journal, { model: reply, limits: { max_calls: 9 } })).rejects.toThrow(
    'fork the run',
  );
});

test('an agent that can make no call leaves the output before it, and a hook that runs out replays', async () => {
  const files = { 'ask.mjs': hook("async ({ ask }) => [await ask('1'), await ask('2').catch(() => 'swallowed')]") };
  const run = await runPlan(
    `${LIMITS} (entry A) (agent A (role worker) (prompt "x") (send-to B)) (agent B (role worker) (compute-file "ask.mjs") (send-to C))
     (agent C (role worker) (prompt "y"))`,
    undefined,
    { files },
  );
  expect(run).toMatchObject({ status: 'completed', output: 'A', taints: [{ agent: 'B', reason: 'budget' }] });
  expect((await SimAgent.replay(run.journal)).digest).toBe(run.digest);
});
