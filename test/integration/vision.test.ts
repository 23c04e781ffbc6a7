// A pretrained model that sees, on shapes that are drawn here.
import { Experiment } from 'sim-agent';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { COLOURS, drawShape, SHAPES } from '../support/images.ts';
import { startVisionModel } from '../support/servers.ts';
import { experiment, jsonl, ONE } from '../support/sweeps.ts';

let server;
beforeAll(async () => {
  server = await startVisionModel();
});
afterAll(() => server?.stop());

const PAIRS = Object.keys(COLOURS).flatMap((colour) => Object.keys(SHAPES).map((shape) => [colour, shape]));
const ROWS = PAIRS.flatMap(([colour, shape], at) => [
  { image: `${at}.png`, question: 'What color is the shape?', answer: colour },
  { image: `${at}.png`, question: 'Is the shape a circle, a square or a triangle?', answer: shape },
]);

test('it scores far higher with the images than with them hidden', async () => {
  const sweep = (options) =>
    experiment(`(dataset "rows.jsonl" (gold answer) ${options}) ${ONE} (scorer right (match text))`, {
      ...Object.fromEntries(PAIRS.map((pair, at) => [`${at}.png`, drawShape(...pair, 256)])),
      'rows.jsonl': jsonl(ROWS),
      'plan.sexpr': `(system (model default ${server.model} (temperature 0) (max-tokens 12)) (entry A)
        (agent A (role worker) (prompt "{{ input | question }} Answer with one word.")))`,
    }).sweep(null);
  const [seeing, blind] = [await sweep(''), await sweep('(hide image)')];
  expect([seeing.status, blind.status]).toEqual(['completed', 'completed']);
  expect(seeing.variants[0].scores.right.mean).toBeGreaterThan(0.8);
  expect(blind.variants[0].scores.right.mean).toBeLessThan(0.35);
  await Experiment.replay(seeing.journal, { expect: seeing.digest });
});
