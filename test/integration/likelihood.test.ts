// Log-probabilities from real servers, against transformers, and metrics against scikit-learn.
import seedrandom from 'seedrandom';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CIRCLES } from '../support/images.ts';
import { pick } from '../support/mutations.ts';
import { findWeights, runPython, startLlamaServer, startOllama } from '../support/servers.ts';
import { eventsOf, study } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking, range } from '../support/sweeps.ts';

let ollama;
beforeAll(async () => {
  ollama = await startOllama();
  // In 16 bits, since the 8 of the other tests turn close calls.
  await ollama.createFrom('smollm2-360m', findWeights('SmolLM2-360M-Instruct'));
});
afterAll(() => ollama?.stop());

const KINDS = {
  'a fruit': 'plum mango cherry lemon fig',
  'a metal': 'zinc copper nickel tin iron',
  'a bird': 'heron sparrow owl crow swan',
  'a river': 'Danube Nile Ganges Volga Thames',
  'a tool': 'chisel hammer wrench saw drill',
  'an even number': '14 38 52 76 90',
};

function drawQuestion(random) {
  const kinds = Object.keys(KINDS)
    .map((kind) => [random(), kind])
    .sort(([left], [right]) => left - right)
    .slice(0, 4);
  const right = Math.floor(random() * 4);
  const options = kinds.map(([, kind]) => pick(KINDS[kind].split(' '), random));
  return { question: `Which of these is ${kinds[right][1]}?`, options, answer: 'ABCD'[right] };
}

/** As lm-evaluation-harness does it: each label is scored as the continuation of the prompt. */
const DIRECT = String.raw`
import json, sys, torch
from transformers import AutoModelForCausalLM, AutoTokenizer
given = json.load(sys.stdin)
tokenizer = AutoTokenizer.from_pretrained(given["weights"])
model = AutoModelForCausalLM.from_pretrained(given["weights"], dtype=torch.float32)
labels = [tokenizer.encode(given["space"] + label)[0] for label in "ABCD"]
def weigh(row):
    choices = "\n".join(f"{label}. {text}" for label, text in zip("ABCD", row["options"]))
    text = row["question"] + "\n\n" + choices + given["ending"]
    if given["isChat"]:
        text = tokenizer.apply_chat_template([{"role": "system", "content": "This is a quiz."}, {"role": "user", "content": text}], tokenize=False, add_generation_prompt=True)
    with torch.no_grad():
        return model(**tokenizer(text, return_tensors="pt")).logits[0, -1, labels].softmax(0).tolist()
print(json.dumps([weigh(row) for row in given["rows"]]))`;

test.each([
  ['raw', '(raw true)', { ending: '\nAnswer:', space: ' ', isChat: false }],
  ['in a chat', '(system "This is a quiz.")', { ending: '\nAnswer with one letter.', space: '', isChat: true }],
])('a pretrained model picks the labels that transformers does, %s', async (_, fields, prompt) => {
  const random = seedrandom('questions');
  const rows = range(100, () => drawQuestion(random));
  const { lines, status } = await experiment(
    `(dataset "rows.jsonl" (choices options) (gold answer)) ${ONE} (scorer right (match choice)) (metric b brier right)`,
    {
      'rows.jsonl': jsonl(rows),
      'plan.sexpr': `(system (model default "smollm2-360m" (host "${ollama.host}")) (entry A)
        (agent A (role worker) (pick-by likelihood) ${fields} (prompt ${JSON.stringify(`{{ input | question }}${prompt.ending}`)})))`,
    },
  ).sweep(null);
  const direct = await runPython(DIRECT, { ...prompt, rows, weights: findWeights('SmolLM2-360M-Instruct') });
  const picks = direct.map((chances) => 'ABCD'[chances.indexOf(Math.max(...chances))]);
  const gaps = lines.map((line, at) => Math.abs(line['confidence.b'] - Math.max(...direct[at])));
  expect([status, new Set(picks).size > 1]).toEqual(['completed', true]);
  expect(lines.filter(({ output }, at) => output === picks[at]).length).toBeGreaterThanOrEqual(95);
  expect(gaps.reduce((sum, gap) => sum + gap) / 100).toBeLessThan(0.01);
});

test.each(['', '(raw true)'])('llama.cpp gives the rivals of each token, with the options "%s"', async (raw) => {
  const { host, stop } = await startLlamaServer('key');
  onTestFinished(stop);
  const user = study({
    'plan.sexpr': planAsking('Hello').replace(
      '"test"',
      `"openai:tiny" (host "${host}/v1") (api-key-env KEY) (logprobs 3) (max-tokens 4) (temperature 0) ${raw}`,
    ),
  });
  const { journal, status } = (await user.cli('plan.sexpr --json', { env: { KEY: 'key' } })).json();
  const { text, logprobs } = eventsOf(user.path(journal)).find(({ kind, value }) => kind === 'model' && value).value;
  expect([
    status,
    logprobs
      .map(({ token }) => token)
      .join('')
      .trim(),
  ]).toEqual(['completed', text.trim()]);
  for (const { token, logprob, top } of logprobs) expect([top.length, top[0]]).toEqual([3, { token, logprob }]);
});

test('Ollama and llama.cpp tell that a model takes no images, before any call', async () => {
  const llama = await startLlamaServer('key');
  onTestFinished(llama.stop);
  for (const model of [
    `"smollm2-360m" (host "${ollama.host}")`,
    `"openai:tiny" (host "${llama.host}/v1") (api-key-env KEY)`,
  ]) {
    const user = experiment(`(dataset "rows.jsonl") ${ONE}`, {
      ...CIRCLES,
      'rows.jsonl': jsonl([{ question: 'Which colour?', image: 'red.png' }]),
      'plan.sexpr': planAsking('{{ input | question }}').replace('"test"', model),
    });
    expect(await user.cli('sweep study.sexpr', { env: { KEY: 'key' } })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('takes no images'),
    });
  }
});

const SCIKIT = `
import json, sys, numpy
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score
rows = json.load(sys.stdin)
gold, said, sure = ([row[name] for row in rows] for name in ("gold", "said", "sure"))
right = [int(one == other) for one, other in zip(gold, said)]
scores, confidences = calibration_curve(right, sure, n_bins=8)
counts = numpy.bincount(numpy.searchsorted(numpy.linspace(0, 1, 9)[1:-1], sure))
print(json.dumps({
  "values": {
    "ece": numpy.average(abs(scores - confidences), weights=counts[counts > 0]),
    "brier": brier_score_loss(right, sure),
    "auroc": roc_auc_score(right, sure),
    "f1": f1_score(gold, said, labels=sorted(set(gold)), average="macro"),
  },
  "bins": list(zip(confidences, scores)),
}))`;

test.each([30, 500])(
  "the metrics of %i rows are scikit-learn's, with ties and confidences on a bin's edge",
  async (count) => {
    const random = seedrandom(`metrics ${count}`);
    const CLASSES = ['cat', 'cat', 'cat', 'dog', 'dog', 'owl', 'eel'];
    const rows = range(count, (n) => {
      const [gold, sure] = [pick(CLASSES, random), n % 2 ? Math.round(random() * 16) / 16 : random()];
      return { gold, sure, said: random() < sure * 0.8 ? gold : pick([...CLASSES, 'yak'], random) };
    });
    const { metrics } = await experiment(
      `(dataset "rows.jsonl" (gold gold)) ${ONE} (scorer right (match text))
     (metric ece ece right (bins 8)) (metric brier brier right) (metric auroc auroc right) (metric f1 macro-f1 right)`,
      { 'rows.jsonl': jsonl(rows) },
    ).sweep(({ input }) => JSON.stringify({ answer: input.said, confidence: input.sure }));
    const { values, bins } = await runPython(SCIKIT, rows);
    for (const [name, value] of Object.entries(values))
      expect(metrics[name].variants.one.value, name).toBeCloseTo(value, 9);
    expect(metrics.ece.variants.one.bins.map(({ confidence, score }) => [confidence, score])).toEqual(
      bins.map((bin) => bin.map((each) => expect.closeTo(each, 9))),
    );
  },
);
