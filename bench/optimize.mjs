// The true accuracy of our winner against that of the gepa package, in the same scripted worlds and with as many trials.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from '../dist/index.js';
import { computeQuantile } from '../dist/stats/distributions.js';
import { computeVariance, mean, SIGNIFICANCE } from '../dist/stats/statistics.js';
import { trueAccuracy, WORLDS, worldFiles } from '../test/support/worlds.mjs';
import { here, inScratch, report } from './measure.mjs';
import { installedFromPypi } from './python.mjs';

const SEEDS = 20;
const [FEEDBACK, SELECTION] = [100, 300];
// The test rows play no part in the search, so one is enough here.
const SCHEDULE = `(split (feedback ${FEEDBACK}) (selection ${SELECTION}) (test 1)) (tune Solver prompt) (generations 4) (children 8)`;

/** The mean, with Student's interval. */
function shown(values) {
  const centre = mean(values);
  const half = computeQuantile(SIGNIFICANCE, values.length - 1) * Math.sqrt(computeVariance(values) / values.length);
  return `${centre.toFixed(1)} (${(centre - half).toFixed(1)} to ${(centre + half).toFixed(1)})`;
}

export default async function measure() {
  const python = join(installedFromPypi('gepa==0.1.4'), 'python');
  for (const name of ['small', 'large']) {
    const world = WORLDS[name];
    const runs = [];
    for (let seed = 1; seed <= SEEDS; seed++) {
      const ours = await inScratch(async (dir) => {
        for (const [file, text] of Object.entries(worldFiles(world, SCHEDULE))) writeFileSync(join(dir, file), text);
        const { winner, trials } = await Experiment.optimize({ file: join(dir, 'study.sexpr'), journalDir: dir, seed });
        return { prompt: readFileSync(winner.plan, 'utf8'), trials };
      });
      const input = JSON.stringify({ world, seed, trials: ours.trials, feedback: FEEDBACK, selection: SELECTION });
      runs.push({ ours, gepa: JSON.parse(execFileSync(python, [here('peers/gepa_world.py')], { input })) });
    }
    const [ours, gepa] = ['ours', 'gepa'].map((who) => runs.map((run) => 100 * trueAccuracy(world, run[who].prompt)));
    const leads = ours.map((points, at) => points - gepa[at]);
    const trials = ['ours', 'gepa'].map((who) => Math.round(mean(runs.map((run) => run[who].trials)))).join(' and ');
    report(
      `${name} gains: points above gepa`,
      mean(leads),
      { atLeast: 0.01 },
      `${shown(leads)}; ours ${shown(ours)}, gepa ${shown(gepa)}, from ${world.base}; ${trials} trials`,
    );
  }
}
