import { Experiment, SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { sendJson, standIn } from '../support/servers.ts';
import { chatReply } from '../support/services.ts';
import { hook, runPlan, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking } from '../support/sweeps.ts';

const asChances = (chances) => Object.entries(chances).map(([token, chance]) => ({ token, logprob: Math.log(chance) }));
/** A reply of the first of these tokens. */
function oneToken(chances) {
  const top = asChances(chances);
  return { text: top[0].token, truncated: true, logprobs: [{ ...top[0], top }] };
}
const PICKER = '(entry A) (agent A (role worker) (prompt "Pick.") (pick-by likelihood (labels A B C)))';

test.each([
  ['the likeliest label', { B: 0.5, A: 0.2, C: 0.1 }, 'B', { A: 0.25, B: 0.625, C: 0.125 }, []],
  [
    'a label, though another token is likelier',
    { The: 0.9, C: 0.05, A: 0.03, B: 0.02 },
    'C',
    { A: 0.3, B: 0.2, C: 0.5 },
    [],
  ],
  [
    "the sum of a label's spellings",
    { B: 0.3, A: 0.25, ' A': 0.25, '▁C': 0.1, ĠC: 0.1 },
    'A',
    { A: 0.5, B: 0.3, C: 0.2 },
    [],
  ],
  [
    'no word for a label',
    { a: 0.5, An: 0.2, B: 0.15, C: 0.05 },
    'B',
    { A: null, B: 0.75, C: 0.25 },
    ['missing_labels'],
  ],
  ['nothing where no label is there', { The: 0.5, I: 0.2 }, null, { A: null, B: null, C: null }, ['no_label']],
])('a worker picks %s', async (_, chances, label, probabilities, taints) => {
  const result = await runPlan(PICKER, () => oneToken(chances));
  expect([result.output, result.details.A]).toEqual([
    label,
    { probabilities, confidence: probabilities[label] ?? null },
  ]);
  expect(result.taints.map(({ reason }) => reason)).toEqual(taints);
  expect(result.requests.map(({ options }) => options)).toMatchObject([{ temperature: 0, maxTokens: 1, logprobs: 20 }]);
  expect((await SimAgent.replay(result.journal)).details).toEqual(result.details);
});

test("a row's labels are those of its choices, and the report counts the rows that lack some", async () => {
  const user = experiment(
    `(dataset "rows.jsonl" (choices options) (gold answer)) ${ONE} (scorer right (match choice))`,
    {
      'rows.jsonl': jsonl([
        { question: 'Two', options: ['no', 'yes'], answer: 'B' },
        { question: 'Three', options: ['no', 'nor', 'yes'], answer: 'C' },
        { question: 'Four', options: ['no', 'nor', 'not', 'yes'], answer: 'D' },
        { question: 'None', options: ['yes', 'no'], answer: 'A' },
      ]),
      'plan.sexpr': planAsking('{{ input | question }}', '(pick-by likelihood)'),
    },
  );
  const { lines, journal, variants } = await user.sweep(({ input }) =>
    oneToken(input.question === 'None' ? { I: 1 } : { C: 0.5, B: 0.3, A: 0.2 }),
  );
  expect(lines.map((line) => [line.output, line['score.right']])).toEqual([
    ['B', 1],
    ['C', 1],
    ['C', 0],
    [null, 0],
  ]);
  const { stdout } = await user.cli(['report', journal]);
  expect(stdout).toMatch(/^A label was not among the likeliest tokens.* in 2 of 4 trials.*As many lack labels/s);
  expect(stdout).not.toContain('cut off');
  expect(variants[0].taints).toMatchObject({ missing_labels: 1, no_label: 1 });
});

test('templates, hooks and scorers see the reply behind a packet', async () => {
  const user = experiment(`(dataset "rows.jsonl") ${ONE} (scorer sure (score-file "sure.mjs"))`, {
    'rows.jsonl': '{"question": "Q"}',
    'plan.sexpr': `(system (model default "test" (logprobs 2)) (entry A)
      (agent A (role worker) (prompt "{{ input.question }}") (pick-by likelihood (labels Yes No)) (send-to B))
      (agent B (role worker) (prompt "{{ from.A }} {{ replies.A.confidence }} {{ replies.A.logprobs[0].top[1].token }}") (send-to C))
      (agent C (role worker) (prompt-file "c.mjs")))`,
    'c.mjs': hook('({ replies }) => String(Math.exp(replies.B.logprobs[0].logprob).toFixed(2))'),
    'sure.mjs': hook('({ reply }) => Math.exp(reply.logprobs[0].top[1].logprob)'),
  });
  const { prompts, lines, journal, digest } = await user.sweep(() => oneToken({ Yes: 0.75, No: 0.25 }));
  expect([prompts, lines[0]['score.sure']]).toEqual([['Q', 'Yes 0.75 No', '0.75'], expect.closeTo(0.25)]);
  await Experiment.replay(journal, { expect: digest });
});

const onServer = async (answer, options, fields = '') => {
  const { host, requests } = await standIn((_, response) => sendJson(response, answer));
  const user = study({
    'plan.sexpr': `(system (model default "openai:m" (host "${host}") ${options}) (entry A)
      (agent A (role worker) (system "Quiz.") (prompt "Answer:") ${fields}))`,
  });
  return { ...(await user.run()), requests };
};
const PICK = '(pick-by likelihood (labels A B))';

test("OpenAI's chat format is asked for them, and read", async () => {
  const top_logprobs = [...asChances({ A: 0.6, B: 0.2 }), { token: 'C', logprob: -9999, bytes: [67] }];
  const logprobs = { content: [{ ...top_logprobs[0], bytes: [65], top_logprobs }], refusal: null };
  const reply = chatReply('', { choices: [{ message: { content: 'A' }, logprobs, finish_reason: 'length' }] });
  const { requests, details, taints } = await onServer(reply, '(logprobs 5)', PICK);
  expect(requests[0].body).toMatchObject({ logprobs: true, top_logprobs: 5, max_tokens: 1, temperature: 0 });
  expect([details.A.probabilities, taints]).toEqual([{ A: 0.75, B: 0.25 }, []]);
});

test('(raw true) goes to Completions, whose lists are read as vLLM and OpenAI give them', async () => {
  const top = { ' B': Math.log(0.3), ' A': Math.log(0.1) };
  const logprobs = { tokens: [' B'], token_logprobs: [top[' B']], top_logprobs: [top], text_offset: [0] };
  const reply = chatReply('', { choices: [{ text: ' B', logprobs, finish_reason: 'length' }] });
  const { requests, output, details } = await onServer(reply, '', `${PICK} (raw true)`);
  expect(requests).toMatchObject([{ url: '/v1/completions', body: { prompt: 'Quiz.\n\nAnswer:', logprobs: 20 } }]);
  expect([output, details.A.confidence]).toEqual(['B', 0.75]);
});

test('a server that passes over the request stops the run, and nothing is guessed', async () => {
  const { reason, error, output, requests } = await onServer(chatReply('A'), '(retries 2)', PICK);
  expect([reason, output, requests.length]).toEqual(['model_error', null, 1]);
  expect(error).toContain('gave no log-probabilities');
});

test('a secret that is cut into tokens is not recorded', async () => {
  const user = study({
    'plan.sexpr': planAsking('Say it').replace('"test"', '"function:model.mjs" (logprobs 0)'),
    'model.mjs': hook(
      '() => ({ text: process.env.MY_API_KEY, logprobs: process.env.MY_API_KEY.match(/.{9}/g).map((token) => ({ token, logprob: 0 })) })',
    ),
  });
  const { journal } = (await user.cli('plan.sexpr --json', { env: { MY_API_KEY: 'firsthalfotherhalf' } })).json();
  expect(user.read(`${journal}/events.jsonl`)).not.toContain('otherhalf');
});

test("a scorer sees a pick's probabilities", async () => {
  const { lines } = await experiment(`(dataset "rows.jsonl") ${ONE} (scorer no (score-file "no.mjs"))`, {
    'rows.jsonl': '{"question": "Q"}',
    'plan.sexpr': planAsking('Q', '(pick-by likelihood (labels Yes No))'),
    'no.mjs': hook('({ reply }) => reply.probabilities.No / reply.confidence'),
  }).sweep(() => oneToken({ Yes: 0.4, No: 0.1 }));
  expect(lines[0]['score.no']).toBe(0.25);
});

test.each([
  ['(model default "test")', '(pick-by likelihood) (samples 3)', /Take one sample/],
  ['(model default "test")', '(raw true)', /option of the model/],
  ['(model default "anthropic:m" (price 0 0))', '(pick-by likelihood)', /gives no log-probabilities/],
  ['(model default "test" (logprobs -1))', '', /logprobs/],
  ['(model default "test")', '(pick-by likelihood (labels A))', /two labels/],
  ['(model default "test")', '(pick-by chance)', /likelihood/],
  ['(model default "test")', '(pick-by likelihood) (output (answer string))', /one token/],
])('%s with %s is refused', async (model, fields, message) => {
  const user = study({ 'plan.sexpr': `(system ${model} (entry A) (agent A (role worker) (prompt "Q") ${fields}))` });
  expect(await user.cli('check plan.sexpr')).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test('an input without choices says where labels come from', async () => {
  const { reason, error, requests } = await runPlan(PICKER.replace(' (labels A B C)', ''));
  expect([reason, error, requests]).toEqual(['labels_error', expect.stringContaining('(choices …)'), []]);
});
