// How a row's files get into a prompt.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from 'sim-agent';
import { describe, expect, test } from 'vitest';
import { writeParquet } from '../support/catalogue-rows.ts';
import { serveFiles } from '../support/file-server.ts';
import { CIRCLES, drawShape, nameInRecord, seeingModel, toDataAddress } from '../support/images.ts';
import { filesIn } from '../support/records.ts';
import { hook, READY_PLANS, readyPlan, runPlan, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

const [RED, BLUE] = [CIRCLES['red.png'], CIRCLES['blue.png']];
const rowsOf = (cell, column = 'image') =>
  ['red', 'blue'].map((answer) => ({ question: 'Which colour?', [column]: cell(answer), answer }));
const BY_PATH = jsonl(rowsOf((colour) => `${colour}.png`));

function shapeStudy(files = {}, { name = 'rows.jsonl', options = '', more = '', variants = ONE } = {}) {
  return experiment(`(dataset "${name}" (gold answer) ${options}) ${variants} (scorer right (match exact)) ${more}`, {
    ...CIRCLES,
    'rows.jsonl': BY_PATH,
    'plan.sexpr': planAsking('{{ input | question }}'),
    ...files,
  });
}
const outputsOf = ({ lines }) => lines.map(({ output }) => output);

describe('a row has its image', () => {
  const inFolder = Object.fromEntries(Object.entries(CIRCLES).map(([name, bytes]) => [`data/in/${name}`, bytes]));
  test.each([
    ['as a path', {}],
    ['as a path in a column of any name', { 'rows.jsonl': jsonl(rowsOf((colour) => `${colour}.png`, 'shown')) }],
    ['as a data address', { 'rows.jsonl': jsonl(rowsOf((colour) => toDataAddress(CIRCLES[`${colour}.png`]))) }],
    [
      'under the wrong type',
      { 'rows.jsonl': jsonl(rowsOf((colour) => toDataAddress(CIRCLES[`${colour}.png`], 'image/jpeg'))) },
    ],
    ['as bare base64', { 'rows.jsonl': jsonl(rowsOf((colour) => CIRCLES[`${colour}.png`].toString('base64'))) }],
    [
      'in a list in a table',
      { 'rows.csv': `question,images,answer\nWhich?,"[""red.png""]",red\nWhich?,['blue.png'],blue` },
      { name: 'rows.csv' },
    ],
    ['in a list', { 'rows.jsonl': jsonl(rowsOf((colour) => [null, `${colour}.png`], 'images')) }],
    ["as Hugging Face's path", { 'rows.jsonl': jsonl(rowsOf((colour) => ({ bytes: null, path: `${colour}.png` }))) }],
    [
      "as Hugging Face's bytes",
      {
        'rows.parquet': writeParquet(
          rowsOf((colour) => ({ bytes: CIRCLES[`${colour}.png`], path: 'x.png' }), 'image_1'),
        ),
      },
      { name: 'rows.parquet' },
    ],
    [
      'beside a table from Windows',
      {
        ...inFolder,
        'data/rows.csv': 'Question;Image;answer\r\nWhich?;in\\red.png ;red\r\n\r\nWhich?;in\\blue.png;blue\r\n',
      },
      { name: 'data/rows.csv' },
    ],
    [
      'in a folder that the study names',
      { 'data/in/r': RED, 'data/in/b': BLUE, 'rows.jsonl': jsonl(rowsOf((colour) => colour[0], 'shown')) },
      { options: '(files shown (from "data/in"))' },
    ],
    [
      'from the hook that maps it',
      {
        'rows.jsonl': jsonl(rowsOf(() => null)),
        'map.mjs': `import { readFileSync } from 'node:fs';
          export default (row) => ({ ...row, image: readFileSync(new URL(row.answer + '.png', import.meta.url)) });`,
      },
      { options: '(map-file "map.mjs")' },
    ],
  ])('%s', async (_, files, options) => {
    const result = await shapeStudy(files, options).sweep(seeingModel);
    expect(outputsOf(result)).toEqual(['red', 'blue']);
    // A file's name may give the answer away.
    expect(result.prompts.join()).not.toMatch(/png|red|blue/);
    expect(filesIn(result.journal).filter((name) => name.startsWith('files/'))).toEqual(
      [RED, BLUE].map((bytes) => nameInRecord(bytes)).sort(),
    );
  });
});

test('a file stands where its filter does, once, and the content stays text', async () => {
  const { requests } = await runPlan(
    '(entry A) (agent A (role worker) (prompt "Is {{ input.a | image }} like {{ input.b | image }}{{ input.none | image }}? {{ input | question }}"))',
    seeingModel,
    { files: CIRCLES, input: { a: 'red.png', b: toDataAddress(BLUE), none: null, question: 'Say.' } },
  );
  const [{ content, parts }] = requests[0].messages;
  expect([content, parts.map(({ at }) => at), seeingModel(requests[0])]).toEqual([
    'Is  like ? Say.',
    [3, 9],
    'red blue',
  ]);
  expect(parts[0]).toMatchObject({ mediaType: 'image/png', bytes: RED.length });
});

// That one summarises a text, so a sweep with images refuses it.
test.each(READY_PLANS.plain.filter((name) => name !== 'map-reduce'))(
  'the ready plan %s shows a row its image',
  async (name) => {
    const user = study({ ...CIRCLES, 'input.json': '{"question": "Which colour?", "image": "red.png"}' });
    const { journal } = (
      await user.cli([readyPlan(name), '--model', 'test', '--input-file', 'input.json', '--json'])
    ).json();
    const { stdout } = await user.cli(['export', journal, '--format', 'chat']);
    const asking = stdout.split('\n').filter((line) => line.includes('Which colour?'));
    expect(asking.filter((line) => !line.includes(toDataAddress(RED)))).toEqual([]);
    expect(asking).not.toEqual([]);
  },
);

test('shots bring their own images, before that of the row', async () => {
  const user = shapeStudy(
    {
      'train.jsonl': jsonl([{ question: 'Which?', image: 'green.png', answer: 'green' }]),
      'plan.sexpr': planAsking('{% for shot in input.shots %}{{ shot | question }}{% endfor %}{{ input | question }}'),
    },
    { options: '(shots 1 "train.jsonl")' },
  );
  expect(outputsOf(await user.sweep(seeingModel))).toEqual(['green red', 'green blue']);
});

test('a judge sees the files that its template attaches, also hidden ones', async () => {
  const user = shapeStudy(
    {
      'plan.sexpr': planAsking('{{ input | question }}'),
      'judge.mjs': hook(
        `({ messages }) => JSON.stringify({ reason: 'r', score: Number(messages.at(-1).parts[0].data === '${RED.toString('base64')}') })`,
      ),
    },
    {
      options: '(hide image)',
      more: '(model judge "function:judge.mjs") (scorer isRed (judge judge "{{ input.image | image }} {{ output }}" (scale 0 1)))',
    },
  );
  const { lines } = await user.sweep(seeingModel);
  expect(lines.map((line) => [line.output, line['score.isRed']])).toEqual([
    ['nothing', 1],
    ['nothing', 0],
  ]);
});

describe("a prompt's hook", () => {
  const withHook = (parts, options) =>
    shapeStudy(
      {
        'plan.sexpr': '(system (entry A) (agent A (role worker) (prompt-file "prompt.mjs")))',
        'prompt.mjs': hook(`({ input }) => [{ role: 'user', content: input.question, parts: ${parts} }]`),
      },
      options,
    );

  test('attaches files of the input, paths, data addresses and bytes', async () => {
    const green = `Buffer.from('${CIRCLES['green.png'].toString('base64')}', 'base64')`;
    const result = await withHook(`[input.image, 'yellow.png', null, '${toDataAddress(RED)}', ${green}]`).sweep(
      seeingModel,
    );
    expect(outputsOf(result)).toEqual(['red yellow red green', 'blue yellow red green']);
    await Experiment.replay(result.journal, { expect: result.digest });
  });

  test.each(['[]', "['green.png']"])("that attaches %s, and not its row's image, gets no score", async (parts) => {
    const user = withHook(parts);
    const { lines, status, journal } = await user.sweep(seeingModel);
    expect(status).not.toBe('completed');
    expect(lines[0]).toMatchObject({ reason: 'files_unseen', 'score.right': null });
    const rescored = (await user.cli(['report', journal, '--rescore', 'study.sexpr', '--json'])).json();
    expect(rescored.variants[0].scores.right.mean).toBeNull();
    await Experiment.replay(journal);
  });

  test.each([
    ["['../red.png']", /is outside .* Give its bytes/],
    ["['study.sexpr']", /is not a PNG/],
    ["['http://127.0.0.1:1/a.png']", /never fetched/],
    ['[{ path: 1 }]', /is no file/],
  ])('cannot attach %s', async (parts, message) => {
    const { problems, prompts } = await withHook(parts).sweep(seeingModel);
    expect([JSON.stringify(problems), prompts]).toEqual([expect.stringMatching(message), []]);
  });
});

describe('a sweep is refused before any call', () => {
  const withCell = (image, column = 'image') => ({
    'rows.jsonl': `${BY_PATH.replaceAll('"image"', `"${column}"`)}\n${JSON.stringify({ question: 'Q', [column]: image, answer: 'a' })}`,
  });
  test.each([
    [
      'no prompt attaches its images',
      { 'plan.sexpr': planAsking('{{ input.question }}') },
      /input\.image holds files.*\(hide image\)/,
    ],
    [
      'a prompt prints one',
      { 'plan.sexpr': planAsking('{{ input | question }} {{ input.image }}') },
      /input\.image, which is a file/,
    ],
    ['one is missing', withCell('pink.png'), /rows\.jsonl:3: "pink\.png" in the column "image" is no file in/],
    [
      'one is missing in a column of any name',
      withCell('pink.png', 'shown'),
      /rows\.jsonl:3: "pink\.png".* is no file/,
    ],
    ['one is outside its folder', withCell('../red.png'), /rows\.jsonl:3: .* is outside .*\(from "FOLDER"\)/],
    ['one is no image', { ...withCell('text.png'), 'text.png': 'KEY=1' }, /rows\.jsonl:3: .* is not a PNG/],
    [
      'one is too large',
      { ...withCell('big.png'), 'big.png': Buffer.concat([RED, Buffer.alloc(21 << 20)]) },
      /limit of 20 MB/,
    ],
    ['a row has too many', withCell(Array(101).fill('red.png')), /rows\.jsonl:3: .*limit of 100 files/],
  ])('if %s', async (_, files, message) => {
    await expect(shapeStudy(files).sweep(() => expect.unreachable())).rejects.toThrow(message);
  });
});

test('images that are hidden need not be there, and a blind variant beside a seeing one is named', async () => {
  const missing = shapeStudy({ 'rows.jsonl': BY_PATH.replace('red.png', 'gone.png') }, { options: '(hide image)' });
  expect(outputsOf(await missing.sweep(seeingModel))).toEqual(['nothing', 'nothing']);

  const both = shapeStudy(
    { 'blind.sexpr': planAsking('{{ input.question }}') },
    { variants: `${ONE} (variant blind (plan "blind.sexpr"))` },
  );
  expect((await both.cli('check study.sexpr')).stderr).toContain(
    'No prompt of blind attaches the files in input.image',
  );
  expect((await both.sweep(seeingModel)).variants.map(({ scores }) => scores.right.mean)).toEqual([1, 0]);
});

test("a report says that a condition left a row's image out, also after a rescoring", async () => {
  const user = shapeStudy({
    'plan.sexpr': planAsking('{% if input.question == 0 %}{{ input.image | image }}{% endif %}Which?'),
  });
  const { journal, warnings } = await user.sweep(seeingModel);
  const rescored = (await user.cli(['report', journal, '--rescore', 'study.sexpr', '--json'])).json();
  expect([warnings, rescored.warnings]).toEqual(
    Array(2).fill([expect.stringMatching(/^one answered some rows without their files/)]),
  );
  expect((await shapeStudy().sweep(seeingModel)).warnings).toBeUndefined();
});

test('choices that are images are refused, since their names would be shown', async () => {
  const rows = jsonl([{ question: 'Which is red?', options: ['red.png', 'blue.png'], answer: 'A' }]);
  await expect(shapeStudy({ 'rows.jsonl': rows }, { options: '(choices options)' }).sweep()).rejects.toThrow(
    'a choice has to be text',
  );
});

test('names of images stay text where they are the task', async () => {
  const plan = { 'plan.sexpr': planAsking('{{ input.image }}') };
  const { prompts } = await shapeStudy(plan, { options: '(files none)' }).sweep();
  expect(prompts.toSorted()).toEqual(['blue.png', 'red.png']);
  const rows = jsonl([{ question: 'Rename a.png', old: 'a.png', answer: 'red.png' }]);
  const { lines } = await shapeStudy({ 'rows.jsonl': rows, 'plan.sexpr': planAsking('{{ input.old }}') }).sweep();
  expect(lines).toMatchObject([{ output: 'a.png', gold: 'red.png' }]);
});

test("a row's address is fetched only from a host that the study names, and once", async () => {
  const server = await serveFiles(
    Object.fromEntries(Object.entries(CIRCLES).map(([name, bytes]) => [`/${name}`, bytes])),
  );
  const files = { 'rows.jsonl': jsonl(rowsOf((colour) => `${server.url}/${colour}.png`)) };
  const sweep = (user) => user.cli('sweep study.sexpr --json', { env: { XDG_CACHE_HOME: user.path('cache') } });
  const { host } = new URL(server.url);
  expect((await sweep(shapeStudy(files))).stderr).toContain(`add (files (fetch "${host}"))`);
  expect(server.requests).toEqual([]);

  const allowed = shapeStudy(files, { options: `(files (fetch "${host}"))` });
  await sweep(allowed);
  const { journal } = (await sweep(allowed)).json();
  expect([server.requests.length, readdirSync(allowed.path(journal, 'files')).length]).toEqual([2, 2]);
});

test("a model's reply cannot make a prompt read a file", async () => {
  const { reason, error, requests } = await runPlan(
    '(entry A) (agent A (role worker) (prompt "Name a file") (send-to B)) (agent B (role worker) (prompt "{{ from.A | image }}"))',
    () => 'red.png',
    { files: CIRCLES },
  );
  expect([reason, requests.length]).toEqual(['template_error', 1]);
  expect(error).toContain('No other path is read');
});

test('1,000 trials that share ten images store ten', async () => {
  const images = range(10, (n) => drawShape('red', 'circle', 60 + n));
  const user = shapeStudy(
    {
      ...Object.fromEntries(images.map((bytes, n) => [`${n}.png`, bytes])),
      'rows.jsonl': jsonl(
        range(500, (n) => ({
          question: `Q${n}`,
          image: n % 3 ? `${n % 10}.png` : toDataAddress(images[n % 10]),
          answer: 'a',
        })),
      ),
    },
    { more: '(repeats 2)' },
  );
  const { journal, lines } = await user.sweep(({ messages: [{ parts }] }) => String(parts.length));
  expect(lines.map(({ output }) => output)).toEqual(Array(1000).fill('1'));
  expect(readdirSync(join(journal, 'files')).map((name) => `files/${name}`)).toEqual(
    images.map((bytes) => nameInRecord(bytes)).sort(),
  );
  await user.cli(['export', journal, '--trials', 'trials']);
  const texts = [
    ...filesIn(journal)
      .filter((name) => /\.(jsonl?|csv|md)$/.test(name))
      .map((name) => join(journal, name)),
    user.path(
      'trials',
      filesIn(user.path('trials')).find((name) => name.endsWith('events.jsonl')),
    ),
  ];
  for (const path of texts) expect(user.read(path.slice(user.dir.length)), path).not.toContain('iVBORw0KGgo');
});
