import { readFileSync } from 'node:fs';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { terminal } from '../support/servers.ts';
import { service } from '../support/services.ts';
import { eventsOf, ROOT, readyPlan, study } from '../support/study.ts';

/** The options in the docs' table, as flags. */
function documented(title) {
  const row = readFileSync(`${ROOT}docs/providers.md`, 'utf8')
    .split('\n')
    .find((line) => line.startsWith(`| ${title} `));
  return [...row.split('|')[2].matchAll(/\(([\w-]+) ([^)]+)\)/g)].flatMap(([, name, value]) => [
    '--model-option',
    `${name}=${value}`,
  ]);
}

const SERVICES = [
  ["Gemini's compatible endpoint", 'gemini', 'openai:m'],
  ["Anthropic's compatible endpoint", 'anthropic', 'openai:m'],
  ['Mistral', 'mistral', 'openai:m'],
  ['DeepSeek', 'deepseek', 'openai:m'],
  ["OpenAI's reasoning models", 'reasoning', 'openai:m'],
  ['OpenRouter', 'openrouter', 'openai:m'],
  ['Groq', 'groq', 'openai:m'],
  ["Ollama's cloud", 'ollama', 'big:120b-cloud'],
  ['`anthropic:`', 'messages', 'anthropic:claude-sonnet-4-5'],
  ['`google:`', 'generateContent', 'google:gemini-3-pro-preview'],
  ['`sdk:openai/`', 'responses', 'sdk:openai/gpt-5'],
];

async function runOn(name, model, plan, flags) {
  const [{ host }, folder] = [await service(name), study()];
  const args = [
    readyPlan(plan),
    '--input',
    'orders',
    '--json',
    '--model',
    model,
    '--model-option',
    `host=${host}`,
    ...flags,
  ];
  const { json, stderr } = await folder.cli(args, { env: { OLLAMA_API_KEY: 'cloud-key' } });
  expect(stderr).toContain('journal:');
  return { ...json(), journal: folder.path(json().journal) };
}

/** Replies are streamed only to a terminal. */
async function streamedOn(name, model, flags) {
  const [{ host, requests }, folder] = [await service(name), study()];
  const args = [
    readyPlan('assistant'),
    '--input',
    'orders',
    '--model',
    model,
    '--model-option',
    `host=${host}`,
    ...flags,
  ];
  const { shows } = await terminal(folder, args.map((word) => `'${word}'`).join(' '), { OLLAMA_API_KEY: 'cloud-key' });
  await shows(/digest: /);
  expect(requests.filter(({ url, body }) => !body.stream && !url.includes('stream'))).toEqual([]);
  return (await folder.cli('replay latest --json')).json();
}

test.each(SERVICES)('review and assistant run on %s, streamed or not', async (title, name, model) => {
  const review = await runOn(name, model, 'review', documented(title));
  expect([review.error, review.output, review.taints, review.usage.invalidReplies]).toEqual([
    null,
    'All is well.',
    [],
    0,
  ]);

  const whole = await runOn(name, model, 'assistant', documented(title));
  const streamed = await streamedOn(name, model, documented(title));
  expect([whole.error, streamed.error, whole.output]).toEqual([null, null, 'All is well.']);
  const lookups = eventsOf(whole.journal).filter(({ type, data }) => type === 'action' && data.tool === 'lookup');
  expect(lookups.map(({ data }) => data.arguments)).toEqual([{ order: '1001' }, { order: '1002' }]);
  expect([streamed.digest, (await SimAgent.replay(whole.journal)).digest]).toEqual([whole.digest, whole.digest]);
});

test.each([
  ['gemini', 'review', [], /Unknown name "seed".*\(omit seed\)/],
  ['anthropic', 'review', [], /strict: Field required.*\(json-mode strict\)/],
  ['mistral', 'review', [], /422.*extra_forbidden.*\(omit seed\)/],
  ['deepseek', 'review', [], /unavailable now.*\(json-mode object\)/],
  ['reasoning', 'review', [], /\(max-tokens-field max_completion_tokens\)/],
  ['reasoning', 'review', ['max-tokens-field=max_completion_tokens'], /\(omit temperature\)/],
  ['reasoning', 'assistant', ['max-tokens-field=max_completion_tokens', 'omit=temperature'], /"sdk:openai\/NAME"/],
])('what %s refuses of %s is quoted, with the option that mends it', async (name, plan, options, error) => {
  const result = await runOn(
    name,
    'openai:m',
    plan,
    options.flatMap((option) => ['--model-option', option]),
  );
  expect([result.reason, result.error]).toEqual(['model_error', expect.stringMatching(error)]);
});
