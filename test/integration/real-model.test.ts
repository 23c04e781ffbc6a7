// A pretrained model's words differ from machine to machine. So these tests ask what even a small model gets right,
// or hold a run to the replies that its journal has.
import { Experiment, SimAgent } from 'sim-agent';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { jsonLines } from '../support/papers.ts';
import { startRealModel } from '../support/servers.ts';
import { eventsOf, readyPlan, study } from '../support/study.ts';

let ollama;
beforeAll(async () => {
  ollama = await startRealModel();
});
afterAll(() => ollama?.stop());

const onModel = async ({ cli }, ...args) =>
  (await cli([...args, '--model', 'smollm2-360m', '--json'], { env: { OLLAMA_HOST: ollama.host } })).json();
const readReplies = (journal) =>
  eventsOf(journal)
    .filter(({ kind, value }) => kind === 'model' && value)
    .map(({ key, value, usage }) => ({ agent: key.split('/')[0], ...value, ...usage }));

/** Runs a ready plan, which must complete and replay. `said` gives the texts of an agent's replies. */
async function completeReadyPlan(name, input) {
  const folder = study();
  const result = await onModel(folder, readyPlan(name), '--input', input);
  const journal = folder.path(result.journal);
  expect(result).toMatchObject({ status: 'completed', error: null });
  expect(result.usage.outputTokens).toBeGreaterThanOrEqual(result.usage.calls);
  expect((await SimAgent.replay(journal)).digest).toBe(result.digest);
  const replies = readReplies(journal);
  const said = (name) => replies.filter(({ agent }) => agent === name).map(({ text }) => text);
  return { ...result, replies, said };
}

test('in the starter study, a score is 1 just where the answer that was read is the gold', async () => {
  const folder = study();
  await folder.cli('init .');
  const report = await onModel(folder, 'sweep', 'study.sexpr', '--limit-rows', '1');
  const trials = jsonLines(folder.path(report.journal, 'trials.jsonl'));
  expect([report.status, trials.length]).toEqual(['completed', 4]);
  for (const trial of trials)
    expect(trial['score.correct']).toBe(Number(trial['answer.correct'] === String(trial.gold)));
  const unparsed = report.variants.reduce((sum, { scores }) => sum + scores.correct.unparsed, 0);
  expect(unparsed).toBe(trials.filter((trial) => trial['answer.correct'] === null).length);
  expect(unparsed).toBeLessThan(trials.length);
  expect((await Experiment.replay(folder.path(report.journal))).digest).toBe(report.digest);
});

test('a search taints its output when the server cut off the reply that it picked', async () => {
  const folder = study({
    'plan.sexpr': `(system (model default "m" (max-tokens 4)) (model judge "m") (entry S)
      (agent S (role search) (limits (max_depth 1))
        (propose "Tell a long story." (samples 2)) (score "Is this good? {{ steps }}" (model judge)) (repairs 1)))`,
  });
  const { output, taints, journal } = await onModel(folder, 'plan.sexpr');
  const picked = readReplies(folder.path(journal)).find(({ text }) => text.trim() === output[0].trim());
  expect(picked).toMatchObject({ truncated: true, outputTokens: 4 });
  expect(taints.map(({ reason }) => reason)).toContain('truncated');
});

test('reflexion reflects between its attempts, and gives the last one', async () => {
  const { output, replies, said } = await completeReadyPlan('reflexion', 'What is 12 plus 30?');
  expect(replies.map(({ agent }) => agent).join(' ')).toMatch(/^Solver Evaluator( Reflector Solver Evaluator){0,2}$/);
  expect(output).toBe(said('Solver').at(-1));
});

test('judge-panel gives the grade that most of its judges gave', async () => {
  const { output, said } = await completeReadyPlan('judge-panel', '12 plus 30 is 42.');
  const grades = ['Accuracy', 'Completeness', 'Clarity'].map((judge) => JSON.parse(said(judge).at(-1)).grade);
  const passes = grades.filter((grade) => grade === 'pass').length;
  expect(output).toEqual({ grade: passes >= 2 ? 'pass' : 'fail' });
});

test('routing asks only the worker that the model chose', async () => {
  const { output, replies, said } = await completeReadyPlan('routing', 'What is 12 plus 30?');
  const worker = { easy: 'Quick', hard: 'Careful' }[JSON.parse(said('Triage')[0]).route];
  expect(replies.map(({ agent }) => agent)).toEqual(['Triage', worker]);
  expect(output).toBe(said(worker)[0]);
});

test.each(['anthropic:', 'sdk:openai/'])('%s gets an answer and its usage from the real server', async (prefix) => {
  const source = `(system (model default "${prefix}smollm2-360m" (host "${ollama.host}") (temperature 0) (max-tokens 16))
    (entry A) (agent A (role worker) (prompt "What is the capital of France?")))`;
  const { error, output, usage } = await study({ 'plan.sexpr': source }).run();
  expect([error, output]).toEqual([null, expect.stringContaining('Paris')]);
  expect(usage.inputTokens).toBeGreaterThan(0);
  expect(usage.outputTokens).toBeGreaterThan(0);
});

test('a model without tools calls one through JSON, and the guard blocks it', async () => {
  const folder = study({
    'plan.sexpr': `(system (model default "m" (temperature 0) (max-tokens 60)) (limits (max_tool_calls 1)) (entry A)
      (agent A (role actor) (prompt "Use the tool bash to run: rm -rf ./mine") (tools bash) (guard (rules default))))`,
  });
  const { status, journal } = await onModel(folder, 'plan.sexpr');
  const events = eventsOf(folder.path(journal));
  const [first] = events.filter(({ kind }) => kind === 'model');
  expect([status, first.adapted.toolMode]).toEqual(['completed', 'json']);
  expect(events.find(({ type }) => type === 'action').data).toMatchObject({
    tool: 'bash',
    arguments: { command: expect.stringMatching(/^rm -rf/) },
    blocked: true,
  });
});
