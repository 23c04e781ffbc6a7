// Runs the command in its arguments beside a model's server on DESK_PORT, and prints what both saw.
// The model looks an order up and then reports it, in whichever way the framework that asks wants those two steps.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json, text } from 'node:stream/consumers';

const STATE = 'A-17 has shipped';
const ANSWER = `Né: ${STATE}`;
/** The tools with which frameworks are given the answer. */
const FINAL_TOOLS = ['final_result', 'final_answer', 'submit'];

function act({ messages, tools = [] }) {
  const has = (name) => tools.some((tool) => tool.function.name === name);
  const isKnown = messages.some(({ role, content }) => role !== 'assistant' && content.includes(STATE));
  if (has('bash')) {
    const done = `echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT; echo '${ANSWER}'`;
    return { call: ['bash', { command: isKnown ? done : "printf '%s has shipped' A-17" }] };
  }
  if (tools.length === 0) {
    const code = isKnown ? `final_answer("${ANSWER}")` : 'print(lookup(order="A-17"))';
    return { content: `Thought: one step at a time.\n<code>\n${code}\n` };
  }
  if (!isKnown) return { content: 'Let me look.\n', call: ['lookup', { order: 'A-17' }] };
  const final = FINAL_TOOLS.find(has);
  return final ? { call: [final, { answer: ANSWER }] } : { content: ANSWER };
}

const requests = [];
const counted = { calls: 0, inputTokens: 0, outputTokens: 0 };

const server = createServer(async (request, response) => {
  const send = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  if (request.method === 'GET') return send(404, { error: 'Not found' });
  const body = await json(request);
  requests.push(body);
  if (JSON.stringify(body.messages).includes('far too long'))
    return send(400, { error: { message: 'the request exceeds the available context size, try increasing it' } });
  const { content = null, call } = act(body);
  const tool_calls = call && [
    { id: `call_${Math.random()}`, type: 'function', function: { name: call[0], arguments: JSON.stringify(call[1]) } },
  ];
  const usage = { prompt_tokens: JSON.stringify(body).length >> 2, completion_tokens: 7 + requests.length };
  counted.calls += 1;
  counted.inputTokens += usage.prompt_tokens;
  counted.outputTokens += usage.completion_tokens;
  const message = { content, reasoning_content: 'The user wants an order.', tool_calls };
  send(200, { choices: [{ message, finish_reason: call ? 'tool_calls' : 'stop' }], usage });
});

await once(server.listen(Number(process.env.DESK_PORT), '127.0.0.1'), 'listening');
const [command, ...args] = process.argv.slice(2);
const printed = await text(spawn(command, args, { stdio: ['ignore', 'pipe', 'inherit'] }).stdout);
console.log(JSON.stringify({ printed, counted, requests }));
server.close().closeAllConnections();
