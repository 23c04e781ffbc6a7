import { existsSync, rmSync } from 'node:fs';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { CIRCLES, toDataAddress } from '../support/images.ts';
import { withClients } from '../support/programs.ts';
import { hook, until } from '../support/study.ts';

const withModel = (body) => ({ files: { 'model.mjs': hook(body) } });

test('a stream has the same reasoning, text and calls as a whole response, and a schema reaches the model', async () => {
  const { seen } = await withClients(
    `const request = { model, input: 'Where?', tools: [{ type: 'function', ...tool('lookup') }], include: ['reasoning.encrypted_content'] };
    const stream = openai.responses.stream(request);
    const types = [];
    for await (const { type } of stream) if (type.endsWith('.delta')) types.push(type);
    const format = { type: 'json_schema', name: 'n', schema: { type: 'object', required: ['n'] } };
    return {
      types,
      outputs: [await openai.responses.create(request), await stream.finalResponse()].map(({ output }) => output),
      parsed: (await openai.responses.parse({ model, input: 'json', text: { format } })).output_parsed,
      cut: await openai.responses.stream({ model, input: 'cut', max_output_tokens: 16 }).finalResponse(),
    };`,
    withModel(`({ schema, options }) => schema ? JSON.stringify(schema) : options.maxTokens === 16 ? { text: 'Half', truncated: true } : {
      text: '<think>Two orders.</think>\\nLet me look.', toolCalls: ['A', 'Bé'].map((order) => ({ name: 'lookup', arguments: { order } })) }`),
  ).see();
  for (const output of seen.outputs)
    expect(output).toMatchObject([
      { type: 'reasoning', summary: [{ text: 'Two orders.' }], encrypted_content: expect.any(String) },
      { type: 'message', content: [{ text: 'Let me look.' }] },
      { type: 'function_call', name: 'lookup', arguments: '{"order":"A"}' },
      { type: 'function_call', name: 'lookup', arguments: '{"order":"Bé"}' },
    ]);
  expect(seen.types.map((type) => type.split('.')[1])).toEqual([
    'reasoning_summary_text',
    'output_text',
    'function_call_arguments',
    'function_call_arguments',
  ]);
  expect(seen.parsed).toEqual({ type: 'object', required: ['n'] });
  expect(seen.cut).toMatchObject({ status: 'incomplete', incomplete_details: { reason: 'max_output_tokens' } });
});

test("Codex's kinds of tool reach the model as functions and come back as themselves, and its hints are recorded", async () => {
  const { seen, warnings } = await withClients(
    `const patch = { type: 'custom', name: 'patch', format: { type: 'grammar', syntax: 'lark', definition: 'start: /.+/' } };
    const clock = { type: 'namespace', name: 'clock', description: 'Time.', tools: [{ type: 'function', ...tool('sleep') }] };
    const input = [{ type: 'additional_tools', role: 'developer', tools: [clock] }, { role: 'developer', content: 'Be brief.' }, ...said('Go.')];
    const request = {
      model, input, store: false, prompt_cache_key: String(Math.random()), text: { verbosity: 'low' }, context_management: [{ type: 'compaction' }],
      tools: [patch, { type: 'tool_search', execution: 'client', parameters: { type: 'object' } }, { type: 'web_search', external_web_access: false }],
    };
    const { output } = await openai.responses.create(request);
    const results = output.map(({ type, call_id }) => type === 'tool_search_call'
      ? { type: 'tool_search_output', call_id, tools: [{ type: 'function', ...tool('found') }] }
      : { type: type + '_output', call_id, output: [{ type: 'input_image', image_url: '${toDataAddress(CIRCLES['red.png'])}' }] });
    const { output_text } = await openai.responses.create({ ...request, input: [...input, ...output, ...results] });
    return { output, told: JSON.parse(output_text) };`,
    withModel(`({ messages, tools }) => messages.length > 2
      ? JSON.stringify([tools.map(({ name }) => name), ...messages.map((m) => [m.role, m.name, m.toolCalls?.length, m.parts?.length].filter(Boolean).join(' '))])
      : { toolCalls: tools.map(({ name }) => ({ name, arguments: { input: '+ a line' } })) }`),
  ).see();
  expect(seen.output).toMatchObject([
    { type: 'custom_tool_call', name: 'patch', input: '+ a line' },
    { type: 'tool_search_call', arguments: { input: '+ a line' } },
    { type: 'function_call', namespace: 'clock', name: 'sleep' },
  ]);
  expect(seen.told).toEqual([
    ['patch', 'tool_search', 'clock__sleep', 'found'],
    'system',
    'user',
    'assistant 3',
    'tool patch 1',
    'tool tool_search',
    'tool clock__sleep 1',
  ]);
  expect(warnings).toEqual([
    expect.stringMatching(
      /dropped: context_management; prompt_cache_key; text\.verbosity; .*grammar; the tool web_search/,
    ),
  ]);
});

const HELD_MODEL = `
  import { appendFileSync, existsSync } from 'node:fs';
  const near = (name) => new URL(name, import.meta.url);
  export default async ({ messages, seed, agent }) => {
    const prompt = messages.at(-1).content;
    appendFileSync(near('calls'), prompt + '\\n');
    do await new Promise((resolve) => setTimeout(resolve, Math.random() * 20));
    while (prompt === 'last' && existsSync(near('hold')));
    const text = agent === 'embedder' ? [prompt.length, 0.5] : [...messages.map(({ content }) => content.length), seed];
    return { text: JSON.stringify(text), inputTokens: 10, outputTokens: 5 };
  };`;

test('a run that is killed goes on with previous_response_id, choices and embeddings, and pays for none twice', async () => {
  const user = withClients(
    `const [first, { choices }, { data }] = await Promise.all([
      openai.responses.create({ model, instructions: 'Only now.', input: 'first' }),
      openai.chat.completions.create({ model, messages: said('many'), n: 3 }),
      openai.embeddings.create({ model, input: ['a', 'bb'] }),
    ]);
    const last = await openai.responses.create({ model, input: 'last', previous_response_id: first.id });
    return { ids: [first.id, last.id], choices, data, lengths: [first.output_text.length, JSON.parse(last.output_text)] };`,
    { system: '(embedder "function:model.mjs")', files: { 'model.mjs': HELD_MODEL } },
  );
  const { seen, digest, output, usage } = await user.see();
  const [replyLength, told] = seen.lengths;
  expect([told.slice(0, -1), usage.calls]).toEqual([['first'.length, replyLength, 'last'.length], 7]);

  rmSync(user.path('calls'));
  user.write({ hold: '' });
  const { child, done } = user.start('run plan.sexpr --journal-dir killed');
  await until(() => existsSync(user.path('calls')) && user.read('calls').includes('last'));
  const folder = user.path((await user.cli('list --journal-dir killed --json')).json()[0].journal);
  child.kill('SIGKILL');
  await done;
  rmSync(user.path('hold'));
  rmSync(user.path('calls'));
  expect(await SimAgent.resume(folder)).toMatchObject({ digest, output });
  expect(user.read('calls')).toBe('last\n');
  expect((await SimAgent.fork(folder)).usage).toMatchObject({ calls: 7, liveCalls: 0 });
  rmSync(user.path('agent.mjs'));
  expect(await SimAgent.replay(folder)).toMatchObject({ digest, output });
});
