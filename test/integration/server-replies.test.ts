// What hosted servers send besides a plain answer. No local server can be made to send these.
import { existsSync, readdirSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { sendJson, standIn, terminal } from '../support/servers.ts';
import { eventsOf, hook, promptOf, study } from '../support/study.ts';

const usage = { prompt_tokens: 3, completion_tokens: 1 };
const saying = (message, finish_reason = 'stop') => ({ choices: [{ message, finish_reason }], usage });
const WORKER = '(entry W) (agent W (role worker) (prompt "{{ input | question }}"))';
// A token out costs a dollar.
const planFor = (host, options = '', agents = WORKER, name = 'openai:m') =>
  `(system (model default "${name}" (host "${host}") (price 0 1000000) ${options}) ${agents})`;
const inTurn = (...bodies) => standIn((_, response, count) => sendJson(response, ...[bodies[count - 1]].flat()));

describe('a sweep', () => {
  async function sweepOf(answer, cap) {
    const { host, requests } = await standIn(({ body }, response) =>
      sendJson(response, ...[answer(Number(promptOf(body)))].flat()),
    );
    const folder = study({
      'rows.csv': `question,gold\n${Array.from({ length: 100 }, (_, at) => `${at + 1},0\n`).join('')}`,
      'plan.sexpr': planFor(host, '(max-tokens 1) (retries 2)'),
      'study.sexpr': `(experiment (limits (max_cost_usd ${cap})) (dataset "rows.csv" (gold gold)) (variant a (plan "plan.sexpr")) (scorer s (match number)))`,
    });
    return { ...folder, requests };
  }
  const [right, refusal] = [saying({ content: '0' }), saying({ content: null, refusal: 'I will not.' })];

  test('scores 0 for a row that is refused, filtered or too long, names it first, and never sends it again', async () => {
    const faults = {
      7: refusal,
      8: saying({ content: '' }, 'content_filter'),
      9: [{ error: { message: "This model's maximum context length is 8 tokens." } }, 400],
    };
    const { cli, path, requests } = await sweepOf((row) => faults[row] ?? right, 200);
    const { code, stdout } = await cli('sweep study.sexpr');
    expect(code).toBe(0);
    expect(stdout).toMatch(/\(refused\), in rows 7, 8\..*I will not.*\(context\), in row 9\..*0\.970/s);
    const report = (await cli('resume latest --json')).json();
    expect(report).toMatchObject({
      status: 'completed',
      variants: [{ trials: 100, failed: 3, unfinished: 0, scores: { s: { mean: 0.97 } }, usage: { costUsd: 99 } }],
    });
    expect(requests).toHaveLength(100);
    expect((await Experiment.replay(path(report.journal))).digest).toBe(report.digest);
  });

  test('keeps to its cost cap when nine rows in ten are refused', async () => {
    const { cli, requests } = await sweepOf((row) => (row % 10 ? refusal : right), 50);
    const report = (await cli('sweep study.sexpr --jobs 4 --json')).json();
    expect([report.status, report.variants[0].usage.costUsd]).toEqual(['limit', requests.length]);
    // The three other calls that were in flight are paid for too.
    expect(requests.length).toBeLessThanOrEqual(53);
  });
});

test.each([
  [
    'a list of parts',
    saying({
      content: [
        { type: 'thinking', thinking: [{ type: 'text', text: 'Hm, 3?' }] },
        { type: 'text', text: 'It is ' },
        { type: 'text', text: '4.' },
      ],
    }),
    { output: 'It is 4.', taints: [] },
  ],
  ['thinking with no opening tag', saying({ content: 'Hm, 3?\n</think>\n\n4' }), { output: '4', taints: [] }],
  ['the end of the context', saying({ content: 'It is' }, 'model_length'), { taints: [{ reason: 'truncated' }] }],
  [
    "a filter's error",
    [{ error: { code: 'content_filter', message: 'The prompt triggered our content management policy.' } }, 400],
    { status: 'failed', reason: 'refused', error: expect.stringContaining('content management policy') },
  ],
])('%s is read as what it is', async (_, body, result) => {
  const { host } = await inTurn(body);
  expect(await study({ 'plan.sexpr': planFor(host) }).run({ input: '?' })).toMatchObject(result);
});

test.each(['abort', 'error', 'insufficient_system_resource'])(
  'an answer that ends in %s is paid for, but asked for again',
  async (finish) => {
    const { host } = await inTurn(saying({ content: '4' }, finish), saying({ content: '42' }));
    const result = await study({ 'plan.sexpr': planFor(host, '(retries 1)') }).run({ input: '?' });
    expect(result).toMatchObject({ output: '42', usage: { costUsd: 2 } });
    expect(await SimAgent.replay(result.journal)).toMatchObject({ digest: result.digest, usage: { costUsd: 2 } });
  },
);

test('a tool call that the server could not parse goes back to the model', async () => {
  const { host, requests } = await inTurn(
    [{ error: { code: 'tool_use_failed', message: 'Failed to call a function.' } }, 400],
    saying({ content: 'Done.' }),
  );
  const agents = '(schema S (n number)) (tool t (input S) (file "t.mjs")) (entry A) (agent A (role actor) (tools t))';
  const folder = study({ 'plan.sexpr': planFor(host, '', agents), 't.mjs': hook('() => ({ output: 1 })') });
  expect(await folder.run({ input: '?' })).toMatchObject({ output: 'Done.', usage: { invalidReplies: 1 } });
  expect(promptOf(requests[1].body)).toContain('Failed to call a function');
});

describe('a stream that a proxy ends early', () => {
  const ABOUT = {
    '/api/version': { version: '1.0.0' },
    '/api/show': {},
    '/api/tags': { models: [{ name: 'm:latest', digest: 'd' }] },
  };
  const line = (content, done) =>
    `${JSON.stringify({ message: { content }, done, done_reason: done ? 'stop' : '' })}\n`;

  test.each([
    ['after a line', line('4', false)],
    ['inside a line', `${line('4', false)}{"message":{"con`],
    ['before any line', ''],
  ])('%s is never cached or used, and is asked for again if the plan allows it', async (_, cut) => {
    const streams = [cut, cut, line('4', false) + line('2', true)];
    const { host } = await standIn(({ url }, response) =>
      url === '/api/chat' ? response.end(streams.shift()) : sendJson(response, ABOUT[url]),
    );
    const { run, write, path } = study({ 'plan.sexpr': planFor(host, '(retries 0)', WORKER, 'm') });
    const options = { input: '?', cache: path('cache') };
    expect(await run(options)).toMatchObject({ status: 'failed', reason: 'model_error', output: null });
    expect(existsSync(path('cache')) ? readdirSync(path('cache'), { recursive: true }).join() : '').not.toContain(
      '.json',
    );
    write({ 'plan.sexpr': planFor(host, '(retries 1)', WORKER, 'm') });
    expect(await run(options)).toMatchObject({ output: '42', taints: [], usage: { liveCalls: 1 } });
  });

  test('is asked for again from an OpenAI-compatible server too', async () => {
    const event = (part) => `data: ${JSON.stringify(part)}\n\n`;
    const piece = (content, finish_reason) => event({ choices: [{ delta: { content }, finish_reason }] });
    const streams = [piece('4'), `${piece('4')}${piece('2', 'stop')}${event({ choices: [], usage })}data: [DONE]\n\n`];
    const { host } = await standIn((_, response) =>
      response.writeHead(200, { 'content-type': 'text/event-stream' }).end(streams.shift()),
    );
    const folder = study({ 'plan.sexpr': planFor(host, '(retries 1)') });
    await (await terminal(folder, 'plan.sexpr --input q')).shows(/^42$/m);
    const { journal } = (await folder.cli('replay latest --json')).json();
    expect(eventsOf(folder.path(journal)).filter(({ type }) => type === 'retry')).toHaveLength(1);
  });
});
