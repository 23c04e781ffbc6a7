import { readFileSync } from 'node:fs';
import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { readAnswer } from '../../src/replies/answers/answer.ts';
import { jsonValuesIn } from '../../src/replies/json-values.ts';
import { fuzz, ROUNDS, TIMEOUT_MS } from '../support/fuzzing.ts';
import { garbled, mutatedText, mutateValue, pick } from '../support/mutations.ts';
import { CLIENT, programPlan } from '../support/programs.ts';
import { hook, ROOT, study } from '../support/study.ts';
import { planAsking, range } from '../support/sweeps.ts';
import { WORLDS, worldFiles } from '../support/worlds.mjs';

const options = { timeout: TIMEOUT_MS };

test(
  'a garbled reply gives an answer that reads back as itself or none, and JSON that a journal can hold',
  options,
  () => {
    const replies = [
      'So 3 + 4 = 7.\n**Answer:** $1,200.50',
      'The answer is (B), not (A).',
      'Yes, it is.',
      '【答案】A、C，共7万。Antwort: 1.234,5',
      '{"why": "So 3√2 (or 4.24) \\(x\\).", "answer": "\\frac{1}{2}"}',
      'Thus $\\boxed{\\frac{1}{2}}$.',
      'Sure! ```json\n{"a": [1, {"b": "c}"}],}\n``` or [1]',
    ];
    for (let round = 0; round < 10 * ROUNDS; round++) {
      const random = seedrandom.alea(`reply ${round}`);
      const output = garbled(pick(replies, random), random);
      for (const kind of ['number', 'choice', 'choices', 'yes-no', 'math', 'text']) {
        const { answer, listAlternatives } = readAnswer(kind, {
          output,
          input: 'What is 3 + 4?',
          isCutOff: random() < 0.2,
        });
        expect(listAlternatives().unmarked).not.toContain('');
        if (answer && kind !== 'math' && kind !== 'text')
          expect(
            readAnswer(kind, { output: answer.text, input: '', isCutOff: false }).answer?.text,
            JSON.stringify(output),
          ).toBe(answer.text);
      }
      const values = jsonValuesIn(output);
      expect(JSON.parse(JSON.stringify(values)), JSON.stringify(output)).toEqual(values);
    }
  },
);

test('a garbled dataset is refused with a sentence, or gives rows', options, async () => {
  const rows = [
    { question: 'Why?', c: { text: ['x', 'y'], label: ['A', 'B'] }, answer: 'A' },
    { question: 'How?', c: { text: ['p', 'q'], label: ['A', 'B'] }, answer: 'B' },
  ];
  const datasets = [
    ['d.csv', 'question,A,B,answer\n"Why, so?",x,y,A\nHow?,p,q,B\n', '(choices A B (shuffle true))'],
    ['d.tsv', 'Why?\tx\ty\t0\nHow?\tp\tq\t1\n', '(columns question A B answer) (choices A B) (sample 1)'],
    ['d.json', JSON.stringify({ canary: 1, examples: rows }), '(choices c)'],
    [
      'd.jsonl',
      rows.map((row) => JSON.stringify(row)).join('\n'),
      '(choices c.text) (hide c.label) (where answer A B)',
    ],
    ['d.parquet', readFileSync(`${ROOT}test/fixtures/nested.parquet`, 'latin1'), ''],
  ];
  const user = study({ 'plan.sexpr': planAsking('{{ input }}') });
  await fuzz('dataset', ROUNDS, 0.1, async (random) => {
    const [name, text, more] = pick(datasets, random);
    // Parquet is damaged only in its footer, since the library may never return from a damaged page.
    const at = text.length - 1 - Math.floor(random() * Buffer.from(text, 'latin1').readUInt16LE(text.length - 8));
    const content =
      name === 'd.parquet'
        ? Buffer.from(text, 'latin1').fill(Math.floor(random() * 256), at, at + 1)
        : garbled(text, random);
    user.write({
      [name]: content,
      'study.sexpr': `(experiment (dataset "${name}" (gold answer) ${more}) (variant one (plan "plan.sexpr")))`,
    });
    expect((await Experiment.check({ file: user.path('study.sexpr') })).rows).toBeGreaterThan(0);
  });
});

test("a mutated request to a program's endpoint gets a reply or a 400, and the run replays", options, async () => {
  const schema = { type: 'object', properties: { a: { type: 'string' } } };
  const calls = [{ id: 'c', type: 'function', function: { name: 't', arguments: '{"a": "b"}' } }];
  const bodies = [
    [
      '/chat/completions',
      {
        model: 'm',
        temperature: 1,
        stop: ['x'],
        tool_choice: 'required',
        tools: [{ type: 'function', function: { name: 't', parameters: schema } }],
        messages: [
          { role: 'user', content: [{ type: 'text', text: 'hi' }] },
          { role: 'assistant', content: null, tool_calls: calls },
          { role: 'tool', tool_call_id: 'c', content: 'ok' },
        ],
      },
    ],
    [
      '/chat/completions',
      {
        response_format: { type: 'json_schema', json_schema: { schema } },
        messages: [{ role: 'user', content: 'hi' }],
      },
    ],
    [
      '/responses',
      {
        instructions: 's',
        tool_choice: 'required',
        reasoning: { effort: 'low' },
        tools: [
          { type: 'function', name: 't', parameters: schema },
          { type: 'namespace', name: 'n', tools: [{ type: 'custom', name: 'u' }] },
        ],
        input: [
          { role: 'user', content: [{ type: 'input_text', text: 'hi' }] },
          { type: 'function_call', call_id: 'c', name: 't', arguments: '{}' },
          { type: 'function_call_output', call_id: 'c', output: 'ok' },
        ],
      },
    ],
    [
      '/messages',
      {
        system: 's',
        max_tokens: 9,
        tools: [{ name: 't', input_schema: schema }],
        messages: [
          { role: 'assistant', content: [{ type: 'tool_use', id: 'c', name: 't', input: {} }] },
          { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c', content: 'ok' }] },
        ],
      },
    ],
  ];
  const requests = range(ROUNDS, (round) => {
    const random = seedrandom.alea(`request ${round}`);
    const [path, body] = structuredClone(pick(bodies, random));
    if (random() < 0.3) return [garbled(JSON.stringify(body), random), path];
    mutateValue(body, random);
    return [JSON.stringify(body), path];
  });
  const user = study({
    'plan.sexpr': programPlan(`(limits (max_program_calls ${ROUNDS}))`, '"test"'),
    'agent.mjs': `${CLIENT} const statuses = new Set();
      for (const request of JSON.parse(Buffer.concat(await process.stdin.toArray()))) statuses.add((await post(...request)).status);
      console.log([...statuses].sort().join());`,
  });
  const { error, output, journal, digest } = await user.run({ input: requests });
  expect(error ?? output).toBe('200,400');
  expect((await user.cli(['replay', journal, '--expect', digest])).code).toBe(0);
});

test(
  'a mutated plan from the proposer is rejected, or runs within its bound and reaches no further',
  options,
  async () => {
    const files = worldFiles(
      WORLDS.flat,
      '(split (feedback 1) (selection 1) (test 1)) (generations 1) (children 100) (tune-plan) (max-calls-per-trial 4)',
      3,
    );
    const plain = `(system (model default "function:solver.mjs") (entry Solver)
      (agent Solver (role worker) (samples 2) (system "Be good.") (prompt "Solve {{ input.question }}")))`;
    const reaching =
      '(system (model default "test") (entry P) (agent P (role program) (command "touch" "ran")) (agent Q (role worker) (compute-file "proposer.mjs")))';
    let ran = 0;
    for (let batch = 0; batch < ROUNDS / 100; batch++) {
      const texts = range(100, (at) => seedrandom.alea(`plan ${batch} ${at}`)).map((random) =>
        random() < 0.5 ? garbled(plain, random) : mutatedText([plain, reaching], random),
      );
      const user = study({
        ...files,
        'proposer.mjs': `const texts = ${JSON.stringify(texts)};${hook("() => JSON.stringify({ reason: 'So.', text: texts.pop() })")}`,
      });
      const { error, candidates, journal, digest } = await Experiment.optimize({
        file: user.path('study.sexpr'),
        journalDir: user.path('journal'),
      });
      expect([error, candidates.filter(({ callsPerTrial }) => callsPerTrial > 4)]).toEqual([null, []]);
      expect(() => user.read('ran')).toThrow();
      expect((await Experiment.replay(journal)).digest).toBe(digest);
      ran += candidates.filter(({ rows }) => rows > 0).length;
    }
    expect(ran).toBeGreaterThan(ROUNDS / 50);
  },
);
