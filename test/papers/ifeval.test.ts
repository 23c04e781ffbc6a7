import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { dataFile, jsonLines } from '../support/papers.ts';
import { eventsOf, ROOT } from '../support/study.ts';
import { experiment, jsonl, ONE, planAsking } from '../support/sweeps.ts';

type Recorded = { key: number; reply: string; strict: boolean[]; loose: boolean[] };

const CRITERIA = ['strict', 'loose'] as const;

/** The prompts on which a verdict fails a reply that follows the instruction, as a model that read each found. */
const WRONG_VERDICTS = [
  // English in the right letter case, but of three words or fewer, or only names.
  ...[202, 1843, 2341, 2571, 3456],
  // The sections have Roman numerals.
  1127,
  // A colon follows the paragraph's first word.
  1954,
];
/** The reply has its four hash signs, and the verdicts pass it strictly but not loosely. */
const WRONG_LOOSE_VERDICT = 1122;

const SCORER = join(ROOT, 'benchmarks/ifeval/scorer');

function loadReplies(): Map<number, Recorded> {
  const lines = gunzipSync(readFileSync(dataFile('ifeval/gpt4-replies.jsonl.gz')))
    .toString()
    .trim()
    .split('\n');
  return new Map(lines.map((line) => JSON.parse(line)).map((recorded) => [recorded.key, recorded]));
}

function sweepReplies(dataset: string, replies: Map<number, Recorded>, files = {}) {
  const scorers = CRITERIA.map(
    (name) => `(scorer ${name} (score-file "${SCORER}/${name}.ts"))
      (metric ${name}-instructions ${name} (metric-file "${SCORER}/instruction-share.ts"))`,
  );
  return experiment(`(dataset ${dataset} (gold instruction_id_list kwargs)) ${ONE} ${scorers.join(' ')}`, {
    'plan.sexpr': planAsking('{{ input.prompt }}'),
    ...files,
  }).sweep(({ input }) => replies.get(input.key).reply);
}

test("IFEval's scorers agree with at least 99% of the verdicts on GPT-4's replies", async () => {
  const replies = loadReplies();
  const rows = jsonLines(dataFile('ifeval/input_data.jsonl')).flatMap(({ key, prompt, instruction_id_list, kwargs }) =>
    instruction_id_list.map((kind, at) => ({
      id: `${key}-${at}`,
      key,
      prompt,
      instruction_id_list: [kind],
      kwargs: [kwargs[at]],
    })),
  );
  const { report } = await sweepReplies('"d.jsonl" (id id)', replies, { 'd.jsonl': jsonl(rows) });
  const trials = eventsOf(report.journal).filter(({ type }) => type === 'trial');
  expect(trials).toHaveLength(832);

  const [strict, loose] = CRITERIA.map((name, scorer) =>
    trials.flatMap(({ trial, scores }) => {
      const [key, at] = rows[trial].id.split('-').map(Number);
      return scores[scorer].score === Number(replies.get(key)[name][at]) ? [] : [key];
    }),
  );
  expect(Math.max(strict.length, loose.length)).toBeLessThanOrEqual(0.01 * trials.length);
  expect(strict.toSorted()).toEqual(WRONG_VERDICTS.toSorted());
  expect(loose.toSorted()).toEqual([...WRONG_VERDICTS, WRONG_LOOSE_VERDICT].toSorted());
});

test("IFEval's file, as it is shipped, gives the verdicts' 417 and 430 prompts, plus those failed wrongly", async () => {
  const { variants, metrics } = await sweepReplies(`"${dataFile('ifeval/input_data.jsonl')}" (id key)`, loadReplies());
  const { strict, loose } = variants[0].scores;
  expect([strict.rows, Math.round(540 * strict.mean), Math.round(540 * loose.mean)]).toEqual([540, 424, 438]);
  expect(Object.values(metrics).map(({ variants }) => Math.round(832 * variants.one.value))).toEqual([704, 720]);
});
