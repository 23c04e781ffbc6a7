import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { dataFile } from '../support/papers.ts';
import { hook, study } from '../support/study.ts';

test("given GPT-4's recorded proposals and values, the beam search makes its 400 selections, and solves 69 puzzles", async () => {
  const folder = study({
    'plan.sexpr':
      '(system (entry S) (agent S (role search) (beam 5) (width 50) (limits (max_depth 4)) (propose-file "propose.mjs") (score-file "score.mjs")))',
    // Equal steps are separate nodes, and the log gives a repeat the value 0. So a step is a candidate's place in the log.
    'propose.mjs': hook('({ input, steps }) => input[steps.length].children[steps.at(-1) ?? 0] ?? []'),
    'score.mjs': hook('({ input, steps }) => input[steps.length - 1].values[steps.at(-1)]'),
  });
  const totals = { selections: 0, solved: 0 };
  for (const { steps, infos } of JSON.parse(readFileSync(dataFile('game24/gpt4-beam-search-log.json'), 'utf8'))) {
    const input = steps.map(({ new_ys, values }, depth) => {
      const children = {};
      for (const [place, state] of new_ys.entries()) {
        // Where one parent stands twice in a beam, its first stand gets both expansions.
        const parent = depth === 0 ? 0 : steps[depth - 1].new_ys.indexOf(state.replace(/[^\n]*\n$/, ''));
        children[parent] = [...(children[parent] ?? []), place];
      }
      return { children, values };
    });
    const { beams } = (await folder.run({ input })).details.S;
    const states = beams.map((beam, depth) => beam.map((path) => steps[depth].new_ys[path.at(-1)]));
    totals.selections += states.filter(
      (beam, depth) => JSON.stringify(beam) === JSON.stringify(steps[depth].select_new_ys),
    ).length;
    totals.solved += Number(states[3].some((state) => infos[steps[3].select_new_ys.indexOf(state)]?.r === 1));
  }
  expect(totals).toEqual({ selections: 400, solved: 69 });
});
