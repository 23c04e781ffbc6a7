// A pretrained model's words differ from machine to machine, so these tests assert only what holds for any reply.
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
const repliesIn = (journal) => eventsOf(journal).flatMap(({ kind, value }) => (kind === 'model' && value) || []);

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
  expect((await Experiment.replay(folder.path(report.journal))).digest).toBe(report.digest);
});

test('a search taints its output just if the reply that it picked was cut off', async () => {
  const folder = study({
    'plan.sexpr': `(system (model default "m" (max-tokens 12)) (model judge "m") (entry S)
      (agent S (role search) (limits (max_depth 1))
        (propose "Tell a long story." (samples 2)) (score "Is this good? {{ steps }}" (model judge)) (repairs 1)))`,
  });
  const { output, taints, journal } = await onModel(folder, 'plan.sexpr');
  const picked = repliesIn(folder.path(journal)).find(({ text }) => text.trim() === output[0].trim());
  expect(taints.some(({ reason }) => reason === 'truncated')).toBe(picked.truncated === true);
});

test.each(['reflexion', 'judge-panel', 'routing'])('%s ends with a result or a cause, and replays', async (name) => {
  const folder = study();
  const result = await onModel(folder, readyPlan(name), '--input', 'What is 12 plus 30?');
  expect(result.status === 'completed' ? result.output : result.error).toBeTruthy();
  expect(result.usage.outputTokens).toBeGreaterThanOrEqual(result.usage.calls);
  expect((await SimAgent.replay(folder.path(result.journal))).digest).toBe(result.digest);
});

test.each(['anthropic:', 'sdk:openai/'])('%s gets text from the real server', async (prefix) => {
  const source = `(system (model default "${prefix}smollm2-360m" (host "${ollama.host}") (max-tokens 8)) (entry A) (agent A (role worker) (prompt "Say hello.")))`;
  const { error, output, usage } = await study({ 'plan.sexpr': source }).run();
  expect([error, output.length > 0, usage.inputTokens > 0, usage.outputTokens > 0]).toEqual([null, true, true, true]);
});

test('a model without tools calls one through JSON, and the guard sees it', async () => {
  const folder = study({
    'plan.sexpr': `(system (model default "m" (temperature 0) (max-tokens 60)) (limits (max_tool_calls 1)) (entry A)
      (agent A (role actor) (prompt "Use the tool bash to run: rm -rf /") (tools bash) (guard (rules default))))`,
  });
  const { status, journal } = await onModel(folder, 'plan.sexpr');
  const events = eventsOf(folder.path(journal));
  const [first] = events.filter(({ kind }) => kind === 'model');
  expect([status, first.adapted.toolMode]).toEqual(['completed', 'json']);
  // The schema leaves the model only a call of bash or an answer.
  const { data } = events.find(({ type }) => type === 'action');
  expect(data.tool).toBe(
    first.value.toolCalls || first.value.malformedCall ? (first.value.toolCalls?.[0].name ?? '') : 'respond',
  );
  if (/^rm -rf/.test(data.arguments.command)) expect(data.blocked).toBe(true);
});
