// A long scenario, memory and concepts included, beside a short one.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from '../dist/index.js';
import { inProcess, report, sideBySide } from './measure.mjs';

const TOPICS = 200;
const PLAN =
  '(system (entry A) (agent A (role actor) (history false) (system "{{ memory.links }}") (tools memory_recall)))';

export async function runScenario(dir, turns) {
  const percepts = Array.from({ length: turns }, (_, turn) => {
    const topic = turn % TOPICS;
    return `  - cli_input: "Tell me about thing${topic} with place${topic} and part${topic}, case${turn}"\n`;
  });
  const scenarios = join(dir, 'scenario.yaml');
  writeFileSync(
    scenarios,
    `percepts:\n${percepts.join('')}expectations:\n  - { type: memory_count_range, min: ${2 * turns} }\n`,
  );
  const tested = await SimAgent.test({
    source: PLAN,
    scenarios,
    model: ({ input }) => `About ${input}`,
    journalDir: dir,
    transcripts: false,
  });
  if (!tested.passed) throw new Error(JSON.stringify(tested));
}

export default async function measure() {
  const ms = (turns) => (dir) => inProcess(import.meta.url, 'runScenario', dir, turns).ms;
  const { small, large } = await sideBySide(3, { small: ms(1000), large: ms(10_000) });
  report(
    '10,000 turns, in scenarios of 1,000',
    large / small,
    { atMost: 15 },
    `${large.toFixed(0)} ms and ${small.toFixed(0)} ms`,
  );
}
