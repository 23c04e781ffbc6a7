// What each provider's server is sent for a file.
import { expect, test } from 'vitest';
import { CIRCLES, PDF, toDataAddress, WAV } from '../support/images.ts';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply, service } from '../support/services.ts';
import { study } from '../support/study.ts';

const RED = CIRCLES['red.png'];
const BASE64 = RED.toString('base64');

async function ask(model, file = 'red.png', { fields = '(prompt "Is {{ input.file | image }} red?")', top = '' } = {}) {
  const user = study({
    ...CIRCLES,
    'a.pdf': PDF,
    'a.wav': WAV,
    'input.json': JSON.stringify({ file }),
    'plan.sexpr': `(system ${top} (model default ${model}) (entry A) (agent A (role worker) ${fields}))`,
  });
  return user.cli(['plan.sexpr', '--input-file', 'input.json', '--jobs', '8', '--json'], { env: { KEY: 'cloud-key' } });
}
const serveChat = (list) => standIn((_, response) => sendJson(response, chatReply('Yes')), list);

test.each([
  ['red.png', { type: 'image_url', image_url: { url: toDataAddress(RED) } }],
  [
    'a.pdf',
    {
      type: 'file',
      file: { filename: expect.stringMatching(/\.pdf$/), file_data: toDataAddress(PDF, 'application/pdf') },
    },
  ],
  ['a.wav', { type: 'input_audio', input_audio: { data: WAV.toString('base64'), format: 'wav' } }],
])('Chat Completions gets %s in its place', async (file, part) => {
  const { host, requests } = await serveChat();
  await ask(`"openai:m" (host "${host}")`, file);
  expect(requests[0].body.messages).toEqual([
    { role: 'user', content: [{ type: 'text', text: 'Is ' }, part, { type: 'text', text: ' red?' }] },
  ]);
});

test("a system prompt's image goes with the user's message", async () => {
  const { host, requests } = await serveChat();
  await ask(`"openai:m" (host "${host}")`, 'red.png', {
    fields: '(system "Look. {{ input.file | image }}") (prompt "Red?")',
  });
  expect(requests[0].body.messages.map(({ role, content }) => [role, content.map?.(({ type }) => type)])).toEqual([
    ['system', undefined],
    ['user', ['image_url', 'text']],
  ]);
});

test.each([
  ['messages', 'anthropic:m', { type: 'image', source: { type: 'base64', media_type: 'image/png', data: BASE64 } }],
  ['generateContent', 'google:m', { inlineData: { mimeType: 'image/png', data: BASE64 } }],
  ['responses', 'sdk:openai/m', { type: 'input_image', image_url: toDataAddress(RED) }],
])('the API %s gets an image in its own form', async (api, model, part) => {
  const { host, requests } = await service(api);
  const { json } = await ask(`"${model}" (host "${host}") (api-key-env KEY) (price 0 0)`);
  const { messages, contents, input } = requests[0].body;
  const [{ content, parts }] = messages ?? contents ?? input;
  expect([json().status, (content ?? parts)[1]]).toMatchObject(['completed', part]);
});

test('Ollama gets images, and is not sent a PDF', async () => {
  const { host, requests } = await service('ollama');
  const model = `"big:120b-cloud" (host "${host}") (api-key-env KEY) (price 0 0)`;
  await ask(model);
  expect((await ask(model, 'a.pdf')).json().error).toContain('Ollama takes only images');
  expect(requests.map(({ body }) => body.messages)).toEqual([
    [{ role: 'user', content: 'Is  red?', images: [BASE64] }],
  ]);
});

test('a model that its list calls blind is refused before any call', async () => {
  const listing = (modalities) => (response) =>
    sendJson(response, { data: [{ id: 'm', architecture: { input_modalities: modalities } }] });
  const [blind, seeing] = [await serveChat(listing(['text'])), await serveChat(listing(['text', 'image']))];
  const refused = await ask(`"openai:m" (host "${blind.host}")`);
  expect([refused.code, refused.stdout + refused.stderr, blind.requests]).toEqual([
    2,
    expect.stringContaining('takes no images'),
    [],
  ]);
  expect((await ask(`"openai:m" (host "${seeing.host}")`)).code).toBe(0);
});

test('a cap is passed by one call at most, though an image has far more tokens than bytes', async () => {
  const usage = { prompt_tokens: 30_000, completion_tokens: 1 };
  const { host, requests } = await standIn((_, response) => sendJson(response, chatReply('Yes', { usage })));
  const { json } = await ask(`"openai:m" (host "${host}") (price 10 10) (max-tokens 10)`, 'red.png', {
    fields: '(samples 8) (prompt "{{ input.file | image }}")',
    top: '(limits (max_cost_usd 0.5))',
  });
  expect([json().reason, requests.length]).toEqual(['max_cost_usd', 2]);
});
