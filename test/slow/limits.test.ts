import { truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { hook, study } from '../support/study.ts';

const plan = (fields, top = '') => `(system (model default "test") ${top} (entry A) (agent A ${fields}))`;
const PLAIN = plan('(role worker) (prompt "?")');
const experiment = (dataset) => ({
  'study.sexpr': `(experiment (dataset "${dataset}") (variant a (plan "plan.sexpr")))`,
});
const FALLING = '(model paid "test" (price 1 1) (fallback default))';

test.each([
  ['plan.sexpr', 4, 'check plan.sexpr', {}],
  ['study.sexpr', 4, 'sweep study.sexpr', {}],
  ['prompt.md', 16, 'check plan.sexpr', { 'plan.sexpr': plan('(role worker) (prompt-file "prompt.md")') }],
  ['hook.ts', 16, 'check plan.sexpr', { 'plan.sexpr': plan('(role worker) (compute-file "hook.ts")') }],
  ['state.json', 16, 'check plan.sexpr', { 'plan.sexpr': plan('(role actor)', '(state-file "state.json")') }],
  ['input.json', 32, 'plan.sexpr --input-file input.json', {}],
  ['scenario.yaml', 8, 'test plan.sexpr scenario.yaml', {}],
  ['persona.yaml', 8, 'probe plan.sexpr --goal g --persona persona.yaml', {}],
  ['run/events.jsonl', 256, 'replay run', {}],
  [
    'journal/ledger.jsonl',
    256,
    'plan.sexpr',
    { 'plan.sexpr': plan('(role worker) (model paid) (prompt "?")', FALLING) },
  ],
  [
    'won.jsonl',
    256,
    'plan.sexpr',
    {
      'plan.sexpr': plan('(role search) (propose-file "steps.mjs") (archive "won.jsonl")'),
      'steps.mjs': hook('() => [1]'),
    },
  ],
])('a %s of a gigabyte is refused at %i MB, within a small heap', async (name, megabytes, command, files) => {
  const folder = study({ 'plan.sexpr': PLAIN, ...files, [name]: '' });
  truncateSync(folder.path(name), 2 ** 30);
  const { stderr } = await folder.cli(command, { env: { NODE_OPTIONS: '--max-old-space-size=128' } });
  expect(stderr).toContain(`the limit of ${megabytes} MB`);
});

test.each([
  ['jsonl', '{"q": "'],
  ['json', '[{"q": "'],
  ['csv', 'q\n"'],
])('a row of a zipped .%s dataset that never ends is refused', async (format, start) => {
  const endless = Buffer.concat([gzipSync(start), ...Array(1000).fill(gzipSync('a'.repeat(2 ** 20)))]);
  const folder = study({ 'plan.sexpr': PLAIN, ...experiment(`rows.${format}.gz`), [`rows.${format}.gz`]: endless });
  const { stderr } = await folder.cli('sweep study.sexpr', { env: { NODE_OPTIONS: '--max-old-space-size=128' } });
  expect(stderr).toContain('the limit of 16 MB');
});
