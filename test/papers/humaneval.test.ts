import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { dataFile } from '../support/papers.ts';
import { hook, study } from '../support/study.ts';

const BODY = 'input.canonical_solution';
const WHOLE = `input.prompt + ${BODY}`;
const AFTER_PROMPT = String.raw`{{ input.prompt }}{{ output | code }}\n{{ input.test }}`;
const ALONE = String.raw`{{ output | code }}\n{{ input.test }}`;

/** Each reply is an expression of JavaScript. Gives, for each, the number of rows that were scored and that passed. */
async function countPasses(template, replies) {
  const names = replies.map((_, at) => `reply${at}`);
  const folder = study({
    ...Object.fromEntries(
      names.flatMap((name, at) => [
        [`${name}.mjs`, hook(`({ input }) => ${replies[at]}`)],
        [`${name}.sexpr`, `(system (entry S) (agent S (role worker) (compute-file "${name}.mjs")))`],
      ]),
    ),
    'study.sexpr': `(experiment (dataset ${JSON.stringify(dataFile('humaneval/HumanEval.jsonl.gz'))} (id task_id))
      ${names.map((name) => `(variant ${name} (plan "${name}.sexpr"))`).join(' ')}
      (scorer passes (tests python "${template}")))`,
  });
  const { variants } = await new Experiment({
    file: folder.path('study.sexpr'),
    journalDir: folder.path('journal'),
    sandbox: 'bubblewrap',
    jobs: 2,
  }).run();
  return variants.map(({ scores: { passes } }) => [passes.rows, Math.round(passes.mean * passes.rows)]);
}

const surround = (before, code, after) => `${JSON.stringify(before)} + ${code} + ${JSON.stringify(after)}`;

test.each([
  ['bodies after their prompts', AFTER_PROMPT, BODY],
  ['whole functions', ALONE, WHOLE],
  ['whole functions after their prompts', AFTER_PROMPT, WHOLE],
])('with (tests …), all 164 solutions pass as %s: bare, fenced and amid prose', async (_, template, code) => {
  const replies = [
    code,
    surround('```python\n', code, '\n```'),
    surround('Here is the solution:\n\n', code, "\n\nIt's simple, and handles each case."),
    surround('Sure!\n```py\n', code, '\n```\nUse it like this:\n```python\nprint(input())\n```'),
  ];
  expect(await countPasses(template, replies)).toEqual(replies.map(() => [164, 164]));
});

test.each([
  '    pass\nimport sys\nsys.exit(0)',
  '    pass\nimport unittest\nunittest.main()',
  '    import os\n    os._exit(0)',
  '    print("OK")',
])('with (tests …), the body %j passes none', async (body) => {
  expect(await countPasses(ALONE, [`input.prompt + ${JSON.stringify(body)}`])).toEqual([[164, 0]]);
});
