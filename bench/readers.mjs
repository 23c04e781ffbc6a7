// How each reader of users' files grows, from a usual size to ten times that.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, SimAgent } from '../dist/index.js';
import { inProcess, inScratch, report } from './measure.mjs';

const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');
const TEXT = 'some words of a question '.repeat(8);
const agent = (fields, top = '') => `(system (model default "test") ${top} (entry A) (agent A ${fields}))`;
const PLAIN = agent('(role worker) (prompt "?")');
const dataset = (name, text) => ({
  'plan.sexpr': PLAIN,
  [name]: text,
  'study.sexpr': `(experiment (dataset "${name}") (variant a (plan "plan.sexpr")))`,
});

/** Each reader's usual size, and its files at a size. */
const READERS = {
  'a plan, by agents': [
    100,
    (size) => ({
      'plan.sexpr': `(system (limits (max_agents 1000)) (entry A0) ${lines(size, (at) => `(agent A${at} (role worker) (model test) (prompt "${TEXT} {{ from | json }}") (send-to A${(at + 1) % size}))`)})`,
    }),
  ],
  'a template, by tags': [
    400,
    (size) => ({
      'plan.sexpr': agent('(role worker) (prompt-file "t.md")'),
      't.md': lines(size, () => `${TEXT} {{ input | upcase }}`),
    }),
  ],
  'a state, by entries': [
    5000,
    (size) => ({
      'plan.sexpr': agent('(role actor)', '(state-file "s.json")'),
      's.json': `[${lines(size, (at) => `{"id": ${at}, "text": "${TEXT}"},`)} 0]`,
    }),
  ],
  'JSON Lines, by rows': [
    10_000,
    (size) =>
      dataset(
        'rows.jsonl',
        lines(size, () => `{"q": "${TEXT}"}`),
      ),
  ],
  'a JSON array, by rows': [10_000, (size) => dataset('rows.json', `[${lines(size, () => `{"q": "${TEXT}"},`)} {}]`)],
  'CSV, by rows': [10_000, (size) => dataset('rows.csv', `n,q\n${lines(size, (at) => `${at},${TEXT}`)}`)],
  'a scenario, by percepts': [
    2000,
    (size) => ({
      'plan.sexpr': PLAIN,
      's.yaml': `percepts:\n${lines(size, (at) => `  - { at: ${at}, cli_input: ${TEXT} }`)}`,
    }),
  ],
  'a campaign, by encounters': [
    1000,
    (size) => ({
      'plan.sexpr': PLAIN,
      's.yaml': `campaign: { name: c }\nacts: [{ name: a, encounters: [${lines(size, (at) => `  e${at},`)} ] }]\nencounters:\n${lines(size, (at) => `  e${at}: { scene: ${TEXT} }`)}`,
    }),
  ],
  'an archive, by traces': [
    5000,
    (size) => ({
      'plan.sexpr': agent('(role search) (propose "?") (archive "a.jsonl")'),
      'a.jsonl': lines(size, (at) => `{"task": "${at} ${TEXT}", "steps": [1], "score": 1}`),
    }),
  ],
  'a ledger, by calls': [
    50_000,
    (size) => ({
      'plan.sexpr': agent(
        '(role worker) (model paid) (prompt "?")',
        '(model paid "test" (price 1 1) (fallback default))',
      ),
      'ledger.jsonl': lines(size, (at) => `{"time": ${at}, "costUsd": 1}`),
    }),
  ],
};

/** Datasets and scenarios are read whole before anything runs, so those runs are stopped at once. */
export async function read(dir, names) {
  const [plan, stopped] = [join(dir, 'plan.sexpr'), { journalDir: dir, signal: AbortSignal.abort() }];
  if (names.includes('study.sexpr')) await new Experiment({ file: join(dir, 'study.sexpr'), ...stopped }).run();
  else if (names.includes('s.yaml')) await SimAgent.test({ plan, scenarios: join(dir, 's.yaml'), ...stopped });
  else await new SimAgent({ plan, journalDir: dir, input: 'words' }).run();
}

export default async function measure() {
  for (const [what, [usual, filesAt]] of Object.entries(READERS)) {
    const at = (size) =>
      inScratch((dir) => {
        const files = filesAt(size);
        for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
        return inProcess(import.meta.url, 'read', dir, Object.keys(files));
      });
    const [small, large] = [await at(usual), await at(10 * usual)];
    const growth = Math.max(large.ms / small.ms, large.megabytes / small.megabytes);
    report(
      `${what}: ${10 * usual} against ${usual}, in time or memory`,
      growth,
      { atMost: 10 },
      `${large.ms.toFixed(0)} ms, ${large.megabytes.toFixed(0)} MB`,
    );
  }
}
