// Plans of 20 calls whose V is known. Each call adds a mark to those that it was shown, and the last one answers by them.

import seedrandom from 'seedrandom';
import { Experiment } from 'sim-agent';
import { promptOf } from './study.ts';
import { experiment, jsonl, ONE, range } from './sweeps.ts';

const CALLS = 20;

const worker = (name, next, more = '') =>
  `(agent ${name} (role worker) (prompt "{{ from | json }}") ${next ? `(send-to ${next})` : ''} ${more})`;
const chain = (stem, count, next, first = '') =>
  range(count, (at) => worker(`${stem}${at}`, at + 1 < count ? `${stem}${at + 1}` : next, at === 0 ? first : '')).join(
    ' ',
  );
const names = (stem, count) => range(count, (at) => `${stem}${at}/1/sample.0/model`);

/** Each has its agents, and the keys of its calls before the last. */
export const SHAPES = {
  chain: { agents: chain('A', 19, 'Last'), keys: names('A', 19) },
  loop: {
    agents: `${worker('A0', 'Rounds')} (agent Rounds (role loop) (times 9) (on-repeat Ask) (on-done Last))
      ${worker('Ask', 'Tell')} ${worker('Tell', 'Rounds')}`,
    keys: [
      'A0/1/sample.0/model',
      ...range(9, (at) => [`Ask/${at + 1}/sample.0/model`, `Tell/${at + 1}/sample.0/model`]).flat(),
    ],
  },
  vote: {
    agents: `${chain('A', 7, 'Voter')} ${worker('Voter', 'Vote B0', '(samples 5)')} (agent Vote (role vote) (send-to B0))
      ${chain('B', 7, 'Last', '(wait-for Voter Vote)')}`,
    keys: [...names('A', 7), ...range(5, (at) => `Voter/1/sample.${at}/model`), ...names('B', 7)],
  },
  parallel: {
    agents: `${worker('A0', 'B0 C0 D0')} ${['B', 'C', 'D'].map((stem) => chain(stem, 6, 'Last')).join(' ')}`,
    keys: [...names('A', 1), ...names('B', 6), ...names('C', 6), ...names('D', 6)],
    last: '(wait-for B5 C5 D5)',
  },
};

/** The chance of a right answer, given the keys of the calls that went badly. Each does so one time in five. */
const CHANCES = {
  // Before the fault V is 0.8, and after it 0.1.
  step: (bad, fault) => (bad.has(fault) ? 0.1 : 0.975),
  // Each bad call takes 0.04 from V.
  even: (bad) => (CALLS - 1 - bad.size + 0.8) / CALLS,
  zero: () => 0,
};

function findTrueFall(world, key, fault) {
  if (world === 'even') return 0.04;
  return key === fault ? 0.7 : key === 'Last/1/sample.0/model' ? 0.1 : 0;
}

/** Plants so many failures, explains them, and counts what was said of them. */
export async function explainPlanted(shape, world, count) {
  const { agents, keys, last } = SHAPES[shape];
  const random = seedrandom(`${shape} ${world}`);
  const rows = range(count, () => ({ fault: keys[Math.floor(random() * keys.length)], answer: 'right' }));
  const user = experiment(`(dataset "rows.jsonl" (gold answer)) ${ONE} (scorer right (match exact))`, {
    'rows.jsonl': jsonl(rows),
    'plan.sexpr': `(system (model default "test") (limits (max_agents 30) (max_iterations 100)) (entry A0) ${agents} ${worker('Last', '', last)})`,
  });
  let isPlanting = true;
  const model = (request) => {
    const { agent, activation, sample, seed, input } = request;
    const draw = seedrandom.alea(seed)();
    const bad = new Set(promptOf(request).match(/\w+\/\d+\/sample\.\d\/model/g));
    if (agent === 'Last') return !isPlanting && draw < CHANCES[world](bad, input.fault) ? 'right' : 'wrong';
    const key = `${agent}/${activation}/sample.${sample}/model`;
    if (isPlanting ? world === 'even' || key === input.fault : draw < 0.2) bad.add(key);
    return `Bad: ${[...bad].join(' ')}`;
  };
  const { journal } = await user.sweep(model);
  isPlanting = false;
  const report = await Experiment.why(journal, { explain: count, model });
  const tally = { named: 0, blamed: 0, always: 0, tested: 0, covered: 0, reruns: report.reruns };
  for (const [at, { verdict, step, suspect, calls }] of report.explanations.entries()) {
    if (calls !== CALLS) throw new Error(`${shape} makes ${calls} calls`);
    tally.named += Number(step?.key === rows[at].fault);
    tally.blamed += Number(verdict === 'step');
    tally.always += Number(verdict === 'always_fails');
    const { key, interval } = step ?? suspect ?? {};
    const truth = findTrueFall(world, key, rows[at].fault);
    tally.tested += Number(key !== undefined);
    tally.covered += Number(interval?.[0] <= truth && truth <= interval?.[1]);
  }
  return tally;
}
