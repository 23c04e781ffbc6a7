import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hook, study } from '../support/study.ts';
import { calls, subject } from '../support/subjects.ts';

async function toolRun() {
  const folder = subject();
  const { journal } = await folder.test({ percepts: [calls(['count', {}])] }, { transcripts: false });
  return { ...folder, journal };
}

test('a trace has the result and each step, and chat lines have whole conversations', async () => {
  const { cli } = await toolRun();
  const { result, steps } = (await cli('export latest')).json();
  expect({ reproduced: true, ...result }).toEqual((await cli('replay latest --json')).json());
  expect(steps.at(-1).actions.map(({ tool }) => tool)).toEqual(['count', 'respond']);
  const [first, second] = (await cli('export latest --format chat')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).messages);
  expect(second.slice(0, first.length)).toEqual(first);
  expect(second.slice(first.length)).toEqual([
    { role: 'tool', content: '1', tool_call_id: first.at(-1).tool_calls[0].id },
    { role: 'assistant', content: 'done: 1' },
  ]);
});

test("a call that could not be parsed gets no tool's span, and takes no other's time", async () => {
  const replies = ['{"tool": "slow", "arguments": {', '{"tool": "slow", "arguments": {}}', 'Done.'];
  const { cli } = study({
    'plan.sexpr': `(system (model default "function:model.mjs" (tool-mode json)) (tool slow (file "slow.mjs"))
      (entry A) (agent A (role actor) (prompt "?") (tools slow)))`,
    'model.mjs': hook(
      `({ messages }) => ${JSON.stringify(replies)}[messages.filter(({ role }) => role === 'assistant').length]`,
    ),
    'slow.mjs': hook('() => new Promise((resolve) => setTimeout(resolve, 30, { output: 1 }))'),
  });
  await cli('run plan.sexpr');
  const { steps } = (await cli('export latest')).json();
  expect(steps[0].actions.map(({ tool }) => tool)).toEqual(['', 'slow', 'respond']);
  const { time, durationMs } = steps[0].effects.find(({ key }) => key.includes('/tool.1/'));
  const { spans } = (await cli('export latest --format otel')).json().resourceSpans[0].scopeSpans[0];
  expect(spans.filter(({ name }) => name.startsWith('execute_tool'))).toMatchObject([
    { startTimeUnixNano: `${time}000000`, endTimeUnixNano: `${time + durationMs}000000` },
  ]);
});

test('spans form one tree, with the attributes of the GenAI conventions', async () => {
  const { spans } = (await (await toolRun()).cli('export latest --format otel')).json().resourceSpans[0].scopeSpans[0];
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  expect(byId.size).toBe(spans.length);
  const parentOf = (name) => byId.get(spans.find((span) => span.name === name).parentSpanId)?.name;
  expect(['chat function', 'execute_tool count', 'invoke_agent A', 'invoke_workflow plan.sexpr'].map(parentOf)).toEqual(
    ['invoke_agent A', 'invoke_agent A', 'invoke_workflow plan.sexpr', undefined],
  );
  const chat = Object.fromEntries(
    spans.find(({ name }) => name === 'chat function').attributes.map(({ key, value }) => [key, value]),
  );
  expect(chat).toMatchObject({
    'gen_ai.operation.name': { stringValue: 'chat' },
    'gen_ai.request.max_tokens': { intValue: '2048' },
  });
  expect(JSON.parse(chat['gen_ai.output.messages'].stringValue)).toMatchObject([
    { finish_reason: 'tool_call', parts: [{ type: 'tool_call', name: 'count' }] },
  ]);
});

test('transcripts can be written later, and a record or a plan is never written over', async () => {
  const { cli, journal } = await toolRun();
  await cli('export latest --transcripts');
  expect(readdirSync(join(journal, 'agents/A'))).toHaveLength(4);
  for (const command of ['export', 'view'])
    expect((await cli([command, 'latest', '--out', join(journal, 'events.jsonl')])).code).toBe(2);
  expect((await cli('view latest --out plan.sexpr')).code).toBe(2);
  expect((await cli('replay latest')).code).toBe(0);
});

test("a sweep's table keeps names as text in Markdown and LaTeX", async () => {
  const { cli } = study({
    'rows.jsonl': '{"answer": "test"}',
    'plan.sexpr': '(system (entry S) (agent S (role worker) (model test) (prompt "?")))',
    'study.sexpr':
      '(experiment (dataset "rows.jsonl" (gold answer)) (variant "a_b|50%\\\\input" (plan "plan.sexpr")) (scorer ok (match contains)))',
  });
  await cli('sweep study.sexpr');
  expect((await cli('export latest')).stdout).toContain('| a\\_b\\|50%\\\\input | 1.000 |');
  expect((await cli('export latest --format latex')).stdout).toContain(
    'a\\_b\\textbar{}50\\%\\textbackslash{}input & 1.000 &',
  );
  expect((await cli('export latest --format otel')).stderr).toContain(
    'Choose from: markdown, latex, svg, json, chat, calls, inspect',
  );
});
