// A trial is scored only when its end is the subject's doing. The errors here are those of the services' trackers.
import { describe, expect, test } from 'vitest';
import { failing, runOn, serving, sweepOn } from '../support/served-runs.ts';
import { sendJson } from '../support/servers.ts';
import { chatReply, countScored, oneCallStudy } from '../support/services.ts';
import { promptOf, study } from '../support/study.ts';

describe('a context that overlapping requests have filled', () => {
  const FULL = { error: { code: 500, message: 'Context size has been exceeded.', type: 'server_error' } };

  test('costs no score, even with no retries', async () => {
    const open = [];
    const server = await serving((_, response, count) => {
      if (count > 4) return sendJson(response, chatReply('1'));
      if (open.push(response) === 4) for (const each of open) sendJson(each, FULL, 500);
    });
    const { variants } = await sweepOn(server, 8, ' --jobs 4 --retries 0', '(price 0 0)');
    expect(variants).toMatchObject([{ unfinished: 0, scores: { right: { mean: 1 } } }]);
  });

  test('is the fault of the one request that fails alone too', async () => {
    let inFlight = 0;
    let isPoisoned = false;
    const server = await serving(({ body }, response) => {
      inFlight += 1;
      isPoisoned ||= promptOf(body) === '2';
      setTimeout(() => {
        sendJson(response, ...(isPoisoned ? [FULL, 500] : [chatReply('1')]));
        if (--inFlight === 0) isPoisoned = false;
      }, 20);
    });
    const { variants, problems } = await sweepOn(server, 8, ' --jobs 4 --retries 0');
    expect([variants[0].scores.right.mean, problems]).toMatchObject([7 / 8, [{ reason: 'context', trials: 1 }]]);
  });
});

describe('a max-tokens that the server has no room for', () => {
  const vllm = (rest) => `This model's maximum context length is 4096 tokens. However, ${rest}`;

  test.each([
    "'max_tokens' or 'max_completion_tokens' is too large: 2048. This model's maximum context length is 2048 tokens and your request has 9 input tokens (2048 > 2048 - 9).",
    'max_tokens=2048 cannot be greater than max_model_len=max_total_tokens=1024. Please request fewer output tokens.',
    vllm('you requested 4548 tokens (2500 in the messages, 2048 in the completion). Please reduce the length.'),
    vllm('you requested about 4548 tokens (2500 of text input, 2048 in the output).'),
    "Requested token count exceeds the model's maximum context length of 4096 tokens. You requested a total of 4548 tokens: 2500 tokens from the input messages and 2048 tokens for the completion.",
    'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 2500 `inputs` tokens and 2048 `max_new_tokens`',
    'input length and `max_tokens` exceed context limit: 199759 + 2048 > 200000, decrease input length or `max_tokens` and try again',
    'max_tokens is too large: 2048. This model supports at most 1024 completion tokens, whereas you provided 2048.',
    'Invalid max_tokens value, the valid range of max_tokens is [1, 1024]',
    '`max_tokens` must be less than or equal to `1024`, the maximum value for `max_tokens` is less than the `context_window` for this model',
  ])('is ours, and names its cure: %s', async (message) => {
    expect(await runOn(await failing(message))).toMatchObject({
      reason: 'model_error',
      error: expect.stringContaining("Lower the model's (max-tokens N)"),
    });
  });

  test('stops a sweep, which scores nothing', async () => {
    const server = await failing(vllm('you requested 4105 tokens (9 in the messages, 4096 in the completion).'));
    const report = await sweepOn(server, 8, '', '(max-tokens 4096)');
    expect([report.status, countScored(report), server.requests.length]).toEqual(['failed', 0, 1]);
  });

  test.each([
    vllm('you requested 7048 tokens (5000 in the messages, 2048 in the completion).'),
    vllm('your request has 5000 input tokens. Please reduce the length of the input messages.'),
    'prompt is too long: 210000 tokens > 200000 maximum',
    'Please reduce the length of the messages or completion.',
  ])('is not to blame for a prompt that is too long by itself: %s', async (message) => {
    expect((await runOn(await failing(message))).reason).toBe('context');
  });

  test.each([
    [3000, 'model_error', 15],
    [5000, 'context', 0],
  ])('is told from a prompt of %i tokens where vLLM says only "at least"', async (prompt, reason, paid) => {
    const server = await serving(({ body: { max_tokens: most } }, response) => {
      const message = vllm(
        `you requested ${most} output tokens and your prompt contains at least ${4097 - most} input tokens, for a total of at least 4097 tokens.`,
      );
      sendJson(response, ...(prompt + most > 4096 ? [{ error: { message } }, 400] : [chatReply('1')]));
    });
    const { usage, ...result } = await runOn(server);
    expect([result.reason, usage.inputTokens + usage.outputTokens]).toEqual([reason, paid]);
  });
});

describe('an error that quotes the prompt', () => {
  const PROMPTS = [
    'flagged',
    'Say why the post was flagged.\nYour input was flagged by the "content filter".',
    'What is the maximum context length? Mine is exceeded.',
    'Context size has been exceeded',
    'Explain: error parsing tool call',
    'I get insufficient_quota, and API key not valid',
    'What does token repeat limit mean?',
  ];
  const QUOTES = [
    (prompt) => `Bad value. Input: ${JSON.stringify(prompt)}`,
    (prompt) => `Bad value in the request ${prompt} at index 0`,
    (prompt) => `Bad value [input_value='${prompt.slice(0, 4)}...${prompt.slice(-24)}', input_type=str]`,
    (prompt) =>
      `[{'msg': 'Bad value', 'input': {'messages': [{'content': '${prompt}'}], 'max_tokens': 2048, 'seed': 1}}]`,
  ];

  test.each(['openai:m', 'ollama:m', 'anthropic:m', 'sdk:openai/m'])('is a plain fault of %s', async (model) => {
    for (const input of PROMPTS)
      for (const quote of QUOTES) {
        const { reason, error } = await runOn(await failing(quote(input)), { model, input });
        expect([reason, error]).toEqual(['model_error', expect.stringMatching(/answered 400.*(options|say more)\.$/)]);
      }
  });

  test('still names the field that the server refuses', async () => {
    const input = 'Was this message flagged by a content filter?';
    const server = await failing(`seed: Extra inputs are not permitted. Input: '${input}'`);
    expect(await runOn(server, { input })).toMatchObject({
      reason: 'model_error',
      error: expect.stringContaining('(omit seed)'),
    });
  });

  test('does not stop a sweep for a key that the prompt speaks of', async () => {
    const server = await serving(({ body }, response) =>
      sendJson(
        response,
        ...(promptOf(body).endsWith('0') ? [{ error: { message: `Bad: ${promptOf(body)}` } }, 400] : [chatReply('1')]),
      ),
    );
    const files = oneCallStudy(`"openai:m" (host "${server.host}")`, 4);
    const folder = study({ ...files, 'plan.sexpr': files['plan.sexpr'].replace('{{', 'API key not valid {{') });
    expect(countScored((await folder.cli('sweep study.sexpr --json')).json())).toBe(3);
  });

  test.each([
    ['Your input was flagged for "violence"', 403, 'refused'],
    ["This model's maximum context length is 8 tokens.", 400, 'context'],
  ])("hides none of the server's own words: %s", async (message, status, reason) => {
    const input = 'Is a flagged post of this length in context?';
    expect((await runOn(await failing(message, status), { input })).reason).toBe(reason);
  });
});

test.each([
  ['Your account has been flagged for review', 403],
  ['Failed to allocate memory: the context size is too large', 500],
  ['Failed to parse input at pos 0: 7', 500],
  ['Upstream failed to call a function', 502],
  ['context canceled', 400],
])('"%s" is no fault of the subject', async (message, status) => {
  for (const model of ['openai:m', 'ollama:m'])
    expect((await runOn(await failing(message, status), { model })).reason).toBe('model_error');
});

test("a proxy's page about its content filter is no refusal by the model", async () => {
  const server = await serving((_, response) => response.writeHead(403).end('<h1>Blocked by the content filter</h1>'));
  expect((await runOn(server)).reason).toBe('model_error');
});

test('an error beside a part of the text is a fault, whatever the finish reason', async () => {
  const choice = { message: { content: 'so' }, finish_reason: 'stop', error: { code: 502, message: 'upstream died' } };
  const server = await serving((_, response) => sendJson(response, chatReply('', { choices: [choice] })));
  expect(await runOn(server)).toMatchObject({ reason: 'model_error', error: expect.stringContaining('upstream died') });
});
