// Images through the queue, programs, MCP servers and the page.
import { readdirSync } from 'node:fs';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { useViewer } from '../support/browser.ts';
import { cluster } from '../support/cluster.ts';
import { CIRCLES, seeingModel, toDataAddress } from '../support/images.ts';
import { CLIENT } from '../support/programs.ts';
import { hook, ROOT, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const view = useViewer();
const COLOURS = ['red', 'blue'];
const ROWS = jsonl(
  range(6, (n) => ({ question: `Which? ${n}`, image: `${COLOURS[n % 2]}.png`, answer: COLOURS[n % 2] })),
);
const shapeStudy = (files, more = '') =>
  experiment(`(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact)) ${more}`, {
    ...CIRCLES,
    'rows.jsonl': ROWS,
    'plan.sexpr': planAsking('{{ input | question }}'),
    ...files,
  });

test("a worker that lacks the images gets them, and the coordinator gets those of the worker's hook", async () => {
  const lab = await cluster();
  const files = {
    'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact)))`,
    'plan.sexpr':
      '(system (model default "function:model.mjs") (entry A) (agent A (role worker) (prompt-file "prompt.mjs")))',
    'prompt.mjs': hook(
      `({ input }) => [{ role: 'user', content: input.question, parts: [input.image, '${toDataAddress(CIRCLES['green.png'])}'] }]`,
    ),
    'model.mjs': hook(
      `({ messages }) => messages[0].parts[0].data === '${CIRCLES['red.png'].toString('base64')}' ? 'red' : 'blue'`,
    ),
  };
  lab.home.write({ ...files, ...CIRCLES, 'rows.jsonl': ROWS });
  lab.worker({ changes: files });
  const { variants, journal } = (await lab.sweep().done).json();
  expect([variants[0].scores.right.mean, readdirSync(lab.home.path(journal, 'files')).length]).toEqual([1, 3]);
  await Experiment.verify(lab.home.path(journal));
  expect(await lab.redis.command('keys', 'sim-agent:sweep:*')).toBe('');
});

const PROGRAM = '(system (entry P) (agent P (role program) (command "node" "agent.mjs")))';
const READ_INPUT = "import { readFileSync } from 'node:fs'; const { image } = JSON.parse(readFileSync(0));";

test.each([
  [
    "OpenAI's",
    "console.log(await ask([{ type: 'image_url', image_url: { url: image } }, { type: 'text', text: 'Which?' }]));",
  ],
  [
    "Anthropic's",
    `const source = { type: 'base64', media_type: 'image/png', data: image.split(',')[1] };
    const { body } = await post({ model: 'm', max_tokens: 9, messages: said([{ type: 'image', source }]) }, '/messages');
    console.log(body.content[0].text);`,
  ],
])("a program gets a row's image, and sends it in %s form", async (_, script) => {
  const user = shapeStudy({ 'plan.sexpr': PROGRAM, 'agent.mjs': CLIENT + READ_INPUT + script });
  const { variants, journal, digest } = await user.sweep(seeingModel);
  expect([variants[0].scores.right.mean, readdirSync(`${journal}/files`).length]).toEqual([1, 2]);
  await Experiment.replay(journal, { expect: digest });
});

test('the endpoint fetches no address for a program', async () => {
  const user = study({
    'plan.sexpr': PROGRAM,
    'agent.mjs': `${CLIENT} const part = { type: 'image_url', image_url: { url: url + '/red.png' } };
      console.log(JSON.stringify(await post({ model: 'm', messages: said([part]) })));`,
  });
  const { output, error, usage } = await user.run({ model: seeingModel });
  expect([JSON.stringify(output) + error, usage.calls]).toEqual([expect.stringMatching(/fetch/), 0]);
});

test.each([
  ['', ['image/png']],
  ['(files false)', []],
])('with "%s", a model is sent %j of what a real MCP server gives', async (option, types) => {
  const script = `${ROOT}test/integration/agents/node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
  const { output, journal, digest } = await study({
    'plan.sexpr': `(system (mcp all (command "node" "${script}") (tools get-tiny-image) ${option})
      (entry A) (agent A (role actor) (prompt "Look.") (tools all)))`,
  }).run({
    model: ({ messages }) =>
      messages.at(-1).role === 'tool'
        ? JSON.stringify(messages.at(-1).parts?.map(({ mediaType }) => mediaType) ?? [])
        : { toolCalls: [{ name: 'get-tiny-image', arguments: {} }] },
  });
  expect([JSON.parse(output), (await SimAgent.replay(journal)).digest]).toEqual([types, digest]);
});

const widthsOf = (page) =>
  expect.poll(() => page.$$eval('img', (images) => [...new Set(images.map((each) => each.naturalWidth))]));

test("a run's page shows the image of a prompt", async () => {
  const user = shapeStudy();
  await user.run({ input: { question: 'Which?', image: 'red.png' }, model: seeingModel });
  const { page, fitsPhone } = await view(user, 'latest');
  await page.click('.steps a');
  await widthsOf(page).toEqual([16]);
  expect(await page.getAttribute('.effect img', 'src')).toBe(toDataAddress(CIRCLES['red.png']));
  await fitsPhone();
});

test("a sweep's page has the reliability diagram, and each trial's image", async () => {
  const user = shapeStudy(
    { 'plan.sexpr': planAsking('{{ input | question }}', '(pick-by likelihood (labels red blue))') },
    '(metric calibration ece right)',
  );
  const top = COLOURS.map((token, at) => ({ token, logprob: -1 - at }));
  await user.sweep(() => ({ text: 'red', logprobs: [{ ...top[0], top }] }));
  const { page, shows } = await view(user, 'latest');
  await shows('body', 'expected calibration error of right');
  await shows('.plot', 'confidence');
  await page.click('#trials a >> nth=1');
  await widthsOf(page).toEqual([16]);
  expect(await page.getAttribute('dialog img', 'src')).toBe(toDataAddress(CIRCLES['blue.png']));
});
