// Loopback stand-ins for hosted services. Each refuses what its service's docs and issue trackers say that it refuses.
import { sendJson, standIn } from './servers.ts';

const ORDERS = ['1001', '1002'];
const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

export const chatReply = (content, more = {}) => ({
  choices: [{ message: { content }, finish_reason: 'stop' }],
  usage: USAGE,
  ...more,
});

export function sendEvents(response, events, end = '') {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('') + end);
}

/** What every stand-in's model does: it looks two orders up at once, accepts every draft, and otherwise says one thing. */
function intent({ hasTools, hasResults, wantsJson }) {
  if (hasTools && !hasResults) return { text: '', calls: ORDERS.map((order) => ({ order })) };
  return { text: wantsJson ? '{"status": "ok", "critique": ""}' : 'All is well.', calls: [] };
}

const isStrict = (schema) =>
  schema.additionalProperties === false &&
  Object.keys(schema.properties).every((name) => schema.required.includes(name));
const refusal = (message, status = 400) => [status, { error: { message, type: 'invalid_request_error' } }];
const callers = ({ messages }) => messages.filter(({ tool_calls }) => tool_calls);
const MISTRAL_FIELDS =
  'model messages tools temperature top_p stop max_tokens stream response_format random_seed'.split(' ');

/** The services with a Chat Completions endpoint: how each refuses a request, and what it adds to a reply. */
const DIALECTS = {
  gemini: {
    hasOneIndex: true,
    call: (at) => (at === 0 ? { extra_content: { google: { thought_signature: 'c2ln' } } } : {}),
    refuses(body) {
      const listed = (message) => [400, [{ error: { code: 400, message, status: 'INVALID_ARGUMENT' } }]];
      if ('seed' in body) return listed('Invalid JSON payload received. Unknown name "seed": Cannot find field.');
      if (callers(body).some(({ tool_calls }) => tool_calls[0].extra_content?.google?.thought_signature !== 'c2ln'))
        return listed('Function call is missing a thought_signature in functionCall parts.');
    },
  },
  anthropic: {
    refuses: ({ response_format: format }) =>
      format &&
      !(format.json_schema?.strict && isStrict(format.json_schema.schema)) &&
      refusal('response_format.json_schema.strict: Field required'),
  },
  mistral: {
    message: (text) => ({
      content: [
        { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
        { type: 'text', text },
      ],
    }),
    refuses(body) {
      const extra = Object.keys(body).filter((name) => !MISTRAL_FIELDS.includes(name));
      const detail = extra.map((name) => ({
        type: 'extra_forbidden',
        loc: ['body', name],
        msg: 'Extra inputs are not permitted',
      }));
      if (extra.length > 0) return [422, { object: 'error', message: { detail }, type: 'invalid_request_error' }];
      if (callers(body).some(({ tool_calls }) => tool_calls.some(({ id }) => !/^[a-zA-Z0-9]{9}$/.test(id))))
        return refusal('Tool call id must be a-z, A-Z, 0-9, with a length of 9.');
    },
  },
  deepseek: {
    message: () => ({ reasoning_content: 'Let me see.' }),
    refuses(body) {
      const type = body.response_format?.type;
      if (type === 'json_schema') return refusal('This response_format type is unavailable now');
      if (type && !/json/i.test(JSON.stringify(body.messages)))
        return refusal("Prompt must contain the word 'json' in some form");
      if (callers(body).some((message) => message.reasoning_content !== 'Let me see.'))
        return refusal('The `reasoning_content` in the thinking mode must be passed back to the API.');
    },
  },
  reasoning: {
    refuses(body) {
      if ('max_tokens' in body)
        return refusal(
          "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        );
      const field = ['temperature', 'stop'].find((name) => name in body);
      if (field) return refusal(`Unsupported parameter: '${field}' is not supported with this model.`);
      if (body.tools && body.reasoning_effort !== 'none')
        return refusal(
          'Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.',
        );
    },
  },
  // The first request fails upstream, after the status has been sent.
  openrouter: {
    refuses: (_, count) => count === 1 && [200, { error: { code: 429, message: 'Provider returned error' } }],
  },
  groq: {
    refuses: (body) =>
      body.tools &&
      body.messages.length <= 2 && [400, { error: { message: 'Failed to call a function.', code: 'tool_use_failed' } }],
  },
};

function chatCompletions(dialect) {
  return ({ body }, response, count) => {
    const [status, error] = dialect.refuses(body, count) || [];
    if (error) return status === 200 && body.stream ? sendEvents(response, [error]) : sendJson(response, error, status);
    const { text, calls } = intent({
      hasTools: body.tools,
      hasResults: callers(body).length > 0,
      wantsJson: body.response_format,
    });
    const tool_calls = calls.map((given, at) => ({
      index: dialect.hasOneIndex ? 0 : at,
      id: `call_${count}_${at}`,
      type: 'function',
      function: { name: 'lookup', arguments: JSON.stringify(given) },
      ...dialect.call?.(at),
    }));
    const message = { role: 'assistant', content: text, ...dialect.message?.(text) };
    const finish_reason = calls.length > 0 ? 'tool_calls' : 'stop';
    if (!body.stream)
      return sendJson(response, { choices: [{ message: { ...message, tool_calls }, finish_reason }], usage: USAGE });
    const piecesOf = (call) =>
      dialect.hasOneIndex
        ? [call]
        : [
            { ...call, function: { name: 'lookup' } },
            ...[...call.function.arguments].map((piece) => ({ index: call.index, function: { arguments: piece } })),
          ];
    const deltas = [message, ...tool_calls.flatMap(piecesOf).map((call) => ({ tool_calls: [call] }))];
    sendEvents(
      response,
      [...deltas.map((delta) => ({ choices: [{ delta }] })), { choices: [{ delta: {}, finish_reason }], usage: USAGE }],
      'data: [DONE]\n\n',
    );
  };
}

function messagesApi({ body }, response) {
  const turns = body.messages.filter(({ role }) => role === 'assistant');
  if (turns.some(({ content }) => content[0].signature !== 'c2ln'))
    return sendJson(
      response,
      {
        type: 'error',
        error: { type: 'invalid_request_error', message: 'Expected `thinking`, but found `tool_use`.' },
      },
      400,
    );
  const { text, calls } = intent({
    hasTools: body.tools,
    hasResults: turns.length > 0,
    wantsJson: body.output_config?.format,
  });
  const uses = calls.map((input, at) => ({ type: 'tool_use', id: `toolu_${at}`, name: 'lookup', input }));
  const content = [
    { type: 'thinking', thinking: 'Hm.', signature: 'c2ln' },
    ...(text ? [{ type: 'text', text }] : uses),
  ];
  const stop_reason = text ? 'end_turn' : 'tool_use';
  const message = {
    type: 'message',
    id: 'msg',
    role: 'assistant',
    model: `${body.model}-1`,
    usage: { input_tokens: 600_000, cache_read_input_tokens: 400_000, output_tokens: 5 },
  };
  if (!body.stream) return sendJson(response, { ...message, content, stop_reason });
  const deltasOf = ({ type, thinking, signature, input }) =>
    type === 'thinking'
      ? [
          { type: 'thinking_delta', thinking },
          { type: 'signature_delta', signature },
        ]
      : [
          type === 'text'
            ? { type: 'text_delta', text }
            : { type: 'input_json_delta', partial_json: JSON.stringify(input) },
        ];
  sendEvents(response, [
    { type: 'message_start', message },
    ...content.flatMap((block, index) => [
      { type: 'content_block_start', index, content_block: { ...block, text: '', thinking: '', input: {} } },
      ...deltasOf(block).map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ]);
}

function geminiApi({ url, body }, response) {
  const turns = body.contents.filter(({ role }) => role === 'model');
  if (turns.some(({ parts }) => parts[0].thoughtSignature !== 'c2ln'))
    return sendJson(
      response,
      { error: { code: 400, message: 'Function call is missing a thought_signature.', status: 'INVALID_ARGUMENT' } },
      400,
    );
  const { text, calls } = intent({
    hasTools: body.tools,
    hasResults: turns.length > 0,
    wantsJson: body.generationConfig.responseMimeType,
  });
  const parts = text
    ? [{ text }]
    : calls.map((args, at) => ({
        functionCall: { name: 'lookup', args },
        ...(at === 0 && { thoughtSignature: 'c2ln' }),
      }));
  const reply = {
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5 },
  };
  return url.includes('stream') ? sendEvents(response, [reply]) : sendJson(response, reply);
}

function responsesApi({ body }, response) {
  const has = (wanted) => body.input.find(({ type }) => type === wanted);
  const { format } = body.text ?? {};
  const problem =
    ('temperature' in body && "Unsupported parameter: 'temperature'.") ||
    (format?.strict &&
      !isStrict(format.schema) &&
      "Invalid schema: 'additionalProperties' is required to be supplied and to be false.") ||
    (has('function_call') &&
      has('reasoning')?.encrypted_content !== 'c2ln' &&
      "A function_call was provided without its required 'reasoning' item.");
  if (problem) return sendJson(response, refusal(problem)[1], 400);
  const { text, calls } = intent({ hasTools: body.tools, hasResults: has('function_call'), wantsJson: format?.strict });
  const output = [
    { type: 'reasoning', id: 'rs', summary: [], encrypted_content: 'c2ln' },
    ...(text
      ? [{ type: 'message', id: 'msg', role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] }]
      : []),
    ...calls.map((given, at) => ({
      type: 'function_call',
      id: `fc_${at}`,
      call_id: `call_${at}`,
      name: 'lookup',
      arguments: JSON.stringify(given),
      status: 'completed',
    })),
  ];
  const whole = { id: 'resp', created_at: 1, model: body.model, usage: { input_tokens: 10, output_tokens: 5 } };
  if (!body.stream) return sendJson(response, { ...whole, output });
  sendEvents(response, [
    { type: 'response.created', response: whole },
    ...output.flatMap((item, output_index) => [
      { type: 'response.output_item.added', output_index, item },
      ...(item.type === 'message' ? [{ type: 'response.output_text.delta', item_id: item.id, delta: text }] : []),
      { type: 'response.output_item.done', output_index, item },
    ]),
    { type: 'response.completed', response: whole },
  ]);
}

function ollamaApi({ url, body, headers }, response) {
  if (url !== '/api/chat') return sendJson(response, { error: 'model not found' }, 404);
  if (headers.authorization !== 'Bearer cloud-key') return sendJson(response, { error: 'unauthorized' }, 401);
  if (callers(body).some(({ thinking }) => thinking !== 'Hm.'))
    return sendJson(response, { error: 'the thinking is missing' }, 400);
  const { text, calls } = intent({
    hasTools: body.tools,
    hasResults: callers(body).length > 0,
    wantsJson: body.format,
  });
  const tool_calls = calls.map((given) => ({ function: { name: 'lookup', arguments: given } }));
  sendJson(response, {
    message: { content: text, thinking: 'Hm.', tool_calls },
    done: true,
    prompt_eval_count: 10,
    eval_count: 5,
  });
}

const OWN_APIS = { messages: messagesApi, generateContent: geminiApi, responses: responsesApi, ollama: ollamaApi };

export const service = (name) => standIn(OWN_APIS[name] ?? chatCompletions(DIALECTS[name]));

/** A study of one call for each row, on the given model. */
export const oneCallStudy = (model, rows, more = '') => ({
  'rows.jsonl': Array.from({ length: rows }, (_, n) => `{"n": ${n}, "answer": "1"}\n`).join(''),
  'plan.sexpr': `(system (model default ${model}) (entry A) (agent A (role worker) (prompt "{{ input.n }}")))`,
  'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr")) (scorer right (match exact)) ${more})`,
});

export const countScored = ({ variants: [{ trials, unfinished }] }) => trials - unfinished;
