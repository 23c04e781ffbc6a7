import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { SimAgent } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { sendJson, standIn, startRealModel } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { ROOT, study } from '../support/study.ts';

const AGENTS = `${ROOT}test/integration/agents`;
const PYTHON = `${ROOT}.servers/python/bin/python`;

function studyOf(script, model) {
  const command = `"${script.endsWith('.py') ? PYTHON : process.execPath}" "${script}"`;
  const user = study({
    'plan.sexpr': `(system (model default ${model}) (entry Mine) (agent Mine (role program) (command ${command}) (timeout-s 120)))`,
    [script]: readFileSync(`${AGENTS}/${script}`),
  });
  symlinkSync(`${AGENTS}/node_modules`, user.path('node_modules'));
  return user;
}

test.each(['openai_agent.py', 'openai-agent.mjs', 'anthropic-agent.mjs', 'langgraph-agent.mjs'])(
  '%s streams and calls tools unchanged, is counted as the server counts, and replays once it is deleted',
  async (script) => {
    const counted = { calls: 0, inputTokens: 0, outputTokens: 0 };
    const { host, requests } = await standIn(({ body }, response) => {
      const results = body.messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
      const tool_calls = ['A-17', 'B-52'].map((order) => ({
        id: `call_${Math.random()}`,
        type: 'function',
        function: { name: 'lookup', arguments: JSON.stringify({ order }) },
      }));
      const usage = { prompt_tokens: 11 * body.messages.length, completion_tokens: 7 };
      counted.calls += 1;
      counted.inputTokens += usage.prompt_tokens;
      counted.outputTokens += usage.completion_tokens;
      const asking = { choices: [{ message: { content: null, tool_calls }, finish_reason: 'tool_calls' }], usage };
      sendJson(response, results.length > 0 ? chatReply(`Né: ${results.join(', ')}`, { usage }) : asking);
    });
    const user = studyOf(script, `"openai:mine" (host "${host}/v1")`);
    const result = await user.run({ input: 'Where are my orders?' });
    expect([result.error, result.output]).toEqual([null, 'Né: A-17 has shipped, B-52 has shipped']);
    expect(result.usage).toMatchObject({ ...counted, calls: 2 });
    expect(requests.map(({ body }) => body.model)).toEqual(['mine', 'mine']);
    expect((await SimAgent.fork(result.journal)).usage).toMatchObject({ calls: 2, liveCalls: 0 });
    rmSync(user.path(script));
    expect((await SimAgent.replay(result.journal)).digest).toBe(result.digest);
  },
);

test('the Python agent runs on the real model', async () => {
  const { host, stop } = await startRealModel();
  onTestFinished(stop);
  const counted = { calls: 0, inputTokens: 0, outputTokens: 0 };
  const counter = await standIn(async ({ url, body }, response) => {
    const text = await (await fetch(host + url, body ? { method: 'POST', body: JSON.stringify(body) } : {})).text();
    if (url === '/api/chat') {
      const { prompt_eval_count, eval_count } = JSON.parse(text.trim().split('\n').at(-1));
      counted.calls += 1;
      counted.inputTokens += prompt_eval_count;
      counted.outputTokens += eval_count;
    }
    response.writeHead(200, { 'content-type': 'application/json' }).end(text);
  });
  const user = studyOf(
    'openai_agent.py',
    `"smollm2-360m" (host "${counter.host}") (temperature 0) (max-tokens 80) (tool-mode json)`,
  );
  const result = await user.run({ input: 'Look up the order A-17.' });
  expect([result.error, result.output.trim() !== '']).toEqual([null, true]);
  expect(result.usage).toMatchObject(counted);
  rmSync(user.path('openai_agent.py'));
  expect((await SimAgent.replay(result.journal)).output).toBe(result.output);
}, 300_000);

test('the example of a Python agent runs as it stands', async () => {
  const { code, json, stderr } = await study().cli(['sweep', `${ROOT}examples/python-agent/study.sexpr`, '--json']);
  expect([code, json().variants.map(({ usage }) => usage.calls)], stderr).toEqual([0, [12, 24]]);
});
