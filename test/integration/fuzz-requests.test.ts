// Harbor's tasks, and the requests to a program's Responses endpoint and to the workbench.
import { readFileSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import seedrandom from 'seedrandom';
import { Experiment, SimAgent, SimAgentError } from 'sim-agent';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { makeTask, tasksStudy } from '../support/environments.ts';
import { fuzz, RAW_ERROR, ROUNDS, readOrRefuse, TIMEOUT_MS } from '../support/fuzzing.ts';
import { drawShape, nameInRecord, toDataAddress } from '../support/images.ts';
import { askingPlan, favouredRows, judgedStudy } from '../support/labels.ts';
import { damagedBytes, displace, garbled, mutatedLines, mutateValue, pick } from '../support/mutations.ts';
import { CLIENT, programPlan } from '../support/programs.ts';
import { filesIn } from '../support/records.ts';
import { study } from '../support/study.ts';
import { range } from '../support/sweeps.ts';
import { startWorkbench } from '../support/workbench.ts';

const options = { timeout: TIMEOUT_MS };

const TOML = stringify({
  schema_version: '1.4',
  metadata: { category: 'text', tags: ['a'], author: { name: 'A' } },
  agent: { timeout_sec: 120, user: 'root' },
  verifier: { timeout_sec: 30, env: { A: 'b' }, network_mode: 'no-network' },
  solution: { env: { B: `\${B:-c}` } },
  environment: {
    docker_image: 'localhost/base',
    workdir: '/app',
    memory: '2G',
    storage_mb: 100,
    gpus: 0,
    os: 'linux',
    env: { C: 'd' },
    healthcheck: { command: 'true', retries: 2, interval_sec: 1 },
  },
});
const TOML_VALUES = [
  'true',
  '0',
  '-1',
  '0.5',
  '1e300',
  'inf',
  'nan',
  '9'.repeat(20),
  '""',
  '"x"',
  '"../.."',
  '"\\u0000"',
  `"\${X}"`,
  '1979-05-27',
  '07:32:00',
  '[]',
  '[[1]]',
  '[{}]',
  '{}',
  '{ toString = 1 }',
  '{ __proto__ = { a = 1 } }',
  `${'['.repeat(300)}${']'.repeat(300)}`,
];

test("a mutated task of Harbor's is refused by name, or is a row", options, async () => {
  const files = { ...makeTask('a', { toml: TOML }), 'tasks/a/environment/start.txt': 'x' };
  const user = tasksStudy(makeTask('b'), { body: '(by category)' });
  user.write({ 'tasks/b/task.toml': TOML });
  const paths = [
    ...Object.keys(files),
    ...['', '/tests', '/solution', '/environment', '/environment/Dockerfile'].map((name) => `tasks/a${name}`),
  ];
  const withOddValue = (text, random) => {
    const line = pick(text.match(/^\w+ = .*/gm), random);
    const key =
      random() < 0.85 ? line.split(' ')[0] : pick(['__proto__', '""', '"a=b"', 'id', `${'a.'.repeat(5000)}a`], random);
    return text.replace(line, () => `${key} = ${pick(TOML_VALUES, random)}`);
  };
  await fuzz('task', ROUNDS / 2, 0.1, async (random) => {
    rmSync(user.path('tasks/a'), { recursive: true, force: true });
    user.write(files);
    const [kind, name] = [random(), pick(Object.keys(files), random)];
    if (kind < 0.15) displace(user.path(pick(paths, random)), random);
    else if (kind < 0.25) user.write({ [name]: damagedBytes(Buffer.from(files[name]), random) });
    else user.write({ 'tasks/a/task.toml': (kind < 0.5 ? mutatedLines : withOddValue)(TOML, random) });
    const { value, refusal } = await readOrRefuse(/tasks\/a|\n {2}a needs/, async () => {
      const { rows, diagnostics } = await Experiment.check({ file: user.path('study.sexpr') });
      if (!rows) throw new SimAgentError(diagnostics.map(({ message }) => message).join('\n'));
      return rows;
    });
    if (refusal) throw refusal;
    expect(value).toBeOneOf(kind < 0.15 ? [1, 2] : [2]);
  });
});

// fuzz-readers.test.ts has the plainest request.
test('a mutated request to Responses gets a reply or a 400 that says why, and the run replays', options, async () => {
  const schema = {
    type: 'object',
    properties: {
      a: { type: 'array', items: { $ref: '#/$defs/b' }, minItems: 1 },
      c: { type: 'string', pattern: '.', minLength: 1 },
    },
    $defs: { b: { anyOf: [{ enum: ['b'] }, { type: 'integer', minimum: 1 }] } },
    required: ['a', 'c'],
  };
  const tool = { type: 'function', name: 't', description: 'd', parameters: schema, strict: true };
  const custom = { type: 'custom', name: 'u', format: { syntax: 'lark', definition: 'x' } };
  const bodies = [
    {
      input: 'hi',
      stream: true,
      text: { format: { type: 'json_schema', schema }, verbosity: 'low' },
      temperature: 1,
      top_p: 1,
      max_output_tokens: 99,
    },
    {
      previous_response_id: 'RESPONSE',
      input: [
        { type: 'item_reference', id: 'ITEM' },
        { role: 'developer', content: 'So.' },
      ],
      include: ['message.output_text.logprobs'],
      top_logprobs: 2,
      metadata: { a: 'b' },
    },
    {
      input: [
        {
          role: 'user',
          content: [
            { type: 'input_image', image_url: toDataAddress(drawShape()), detail: 'low' },
            { type: 'input_text', text: 'hi' },
          ],
        },
      ],
      reasoning: { effort: 'low', summary: 'auto' },
    },
    {
      input: 'hi',
      stream: true,
      tools: [tool, custom],
      tool_choice: { type: 'function', name: 't' },
      parallel_tool_calls: false,
    },
    {
      input: 'hi',
      tools: [{ type: 'namespace', name: 'n', tools: [tool, custom] }],
      tool_choice: {
        type: 'allowed_tools',
        mode: 'required',
        tools: [
          { name: 't', namespace: 'n' },
          { name: 'u', namespace: 'n' },
        ],
      },
    },
    {
      tools: [
        { type: 'tool_search', execution: 'client', parameters: schema },
        { type: 'web_search', external_web_access: false },
      ],
      input: [
        { type: 'reasoning', encrypted_content: 'x' },
        { type: 'tool_search_call', call_id: 's', arguments: { a: ['b'] } },
        { type: 'tool_search_output', call_id: 's', tools: [tool] },
        { type: 'additional_tools', tools: [custom] },
        { type: 'custom_tool_call', call_id: 'c', name: 'u', input: 'x' },
        { role: 'assistant', content: [{ type: 'refusal', refusal: 'No.' }] },
        { type: 'custom_tool_call_output', call_id: 'c', output: [{ type: 'input_text', text: 'ok' }] },
      ],
    },
  ];
  const user = study({
    'plan.sexpr': programPlan('(limits (max_program_calls 101))', '"test"'),
    'agent.mjs': `${CLIENT} const first = (await post({ input: 'hi' }, '/responses')).body;
      const replies = [];
      for (const [text, path] of JSON.parse(Buffer.concat(await process.stdin.toArray()))) {
        const body = text.replace('RESPONSE', first.id).replace('ITEM', first.output[0].id);
        const reply = await fetch(url + path, { method: 'POST', headers: { authorization: 'Bearer ' + key }, body });
        const said = await reply.text();
        replies.push(reply.status === 400 ? JSON.parse(said).error.message : reply.status);
      }
      console.log(JSON.stringify(replies));`,
  });
  const finds = [];
  for (let batch = 0; batch < ROUNDS / 100; batch++) {
    const requests = range(100, (at) => {
      const random = seedrandom.alea(`responses ${batch} ${at}`);
      const [body, path] = [
        JSON.parse(JSON.stringify(pick(bodies, random))),
        random() < 0.15 ? '/responses/input_tokens' : '/responses',
      ];
      if (random() < 0.2) return [garbled(JSON.stringify(body), random), path];
      mutateValue(body, random);
      return [JSON.stringify(body), path];
    });
    const { error, output, journal, digest } = await user.run({ input: requests, transcripts: false });
    if (error) finds.push(`batch ${batch}: ${error}`);
    else {
      const replies = JSON.parse(output);
      finds.push(
        ...replies.filter((reply) => reply !== 200 && (!/^sim-agent: .*\.$/s.test(reply) || RAW_ERROR.test(reply))),
      );
      expect(replies.filter((reply) => reply === 200).length).toBeGreaterThan(5);
    }
    await SimAgent.replay(journal, { expect: digest });
    rmSync(journal, { recursive: true });
  }
  expect(finds).toEqual([]);
});

const ODD_KEYS = [
  '',
  '0',
  '-1',
  '1.5',
  '1e99',
  'NaN',
  '.',
  '..',
  '/',
  '\0',
  '__proto__',
  'constructor',
  '(',
  '\\',
  'é'.repeat(300),
  'a '.repeat(3000),
];

test('a mutated request to the workbench gets an answer or a sentence, and changes only labels', options, async () => {
  const user = judgedStudy({
    rows: favouredRows(4).map((row) => ({ ...row, group: 'g', image: toDataAddress(drawShape()) })),
    more: '(by group)',
    files: { 'plan.sexpr': askingPlan('{{ input.image | image }} {{ input.a }}') },
  });
  const [record, other] = [await user.run(), await user.run({ limitRows: 2 })].map(({ journal }) =>
    relative(user.dir, journal),
  );
  const trials = ['1-a/1-1', '2-b/2-1'].map((name) => `${record}/trials/${name}`);
  const { send, locate, ask, origin } = await startWorkbench(user);
  const { sheet } = await ask('labels', { record });
  const requests = [
    ['studies', { seen: 'x' }],
    ['opening', { record }],
    ['opening', { record, other }],
    ['opening', { record: trials[0], other: trials[1] }],
    ['trace', { record: trials[0], other: trials[1], side: '1' }],
    ['table', { record, a: 'a', b: 'b', scorer: 'good', wins: 'a', page: '1', 'in:group': 'g' }],
    ['table', { record, q: 'right', of: 'b', wrong: 'a', disagree: '' }],
    ['choices', { record }],
    ['line', { record, line: '2', show: 'b' }],
    ['transcript', { record, line: '2', variant: 'b' }],
    ['frontier', { record, scorer: 'good' }],
    ['labels', { record, label: 'good', count: '3' }],
    ['image', { record, other, file: /\w{64}/.exec(nameInRecord(drawShape()))[0], type: 'image/png' }],
  ];
  const values = requests.flatMap(([, keys]) => Object.values(keys));
  const readAll = () =>
    filesIn(user.dir).flatMap((name) => (name === 'labels.csv' ? [] : [name, readFileSync(user.path(name), 'latin1')]));
  const [files, table] = [readAll(), await ask('table', { record })];
  const sendLabel = (random) => {
    const label = { sheet, place: 1, keys: ['y'] };
    if (random() < 0.7) mutateValue(label, random);
    const body = random() < 0.3 ? garbled(JSON.stringify(label), random) : JSON.stringify(label);
    // An object may hide what would make a text of it.
    return send(locate('label'), { method: 'POST', body: body.replace('"text"', '"toString"'), headers: { origin } });
  };
  const sendQuestion = (random) => {
    const [name, keys] = structuredClone(pick(requests, random));
    const key = pick(Object.keys(keys), random);
    keys[key] = pick([pick(ODD_KEYS, random), pick(values, random), garbled(keys[key], random)], random);
    if (random() < 0.1) delete keys[key];
    const path = locate(random() < 0.15 ? pick(requests, random)[0] : name, keys);
    // Node's client sends no other characters.
    return send(random() < 0.15 ? `/${garbled(path.slice(1), random).replace(/[^!-~]/g, '%')}` : path);
  };
  await fuzz('workbench', ROUNDS, 0.2, async (random) => {
    const { status, text } = await (random() < 0.15 ? sendLabel : sendQuestion)(random);
    if (status < 300) return;
    if (![403, 404, 422].includes(status) || !/[.?]$/.test(text) || RAW_ERROR.test(text))
      throw new Error(`${status}: ${text}`);
    throw new SimAgentError(text);
  });
  expect([readAll(), await ask('table', { record })]).toEqual([files, table]);
  await user.rescore(user.path(record));
});
