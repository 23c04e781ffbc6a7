import { expect, test } from 'vitest';
import { explainPlanted, SHAPES } from '../support/falls.ts';
import { scaled } from '../support/seeds.ts';

// With SIM_AGENT_SEEDS=1000 these are the 200 runs of each kind that docs/why.md reports.
const RUNS = scaled(4);
/** A slice may have one miss more than its share. */
const SLACK = RUNS < 200 ? 1 : 0;
const TIMEOUT_MS = RUNS * 30_000;

test.each(Object.keys(SHAPES))(
  'in a %s of 20 calls, why names the one fall, and blames no call where there is none',
  async (shape) => {
    const [step, even, zero] = [
      await explainPlanted(shape, 'step', RUNS),
      await explainPlanted(shape, 'even', RUNS),
      await explainPlanted(shape, 'zero', RUNS),
    ];
    if (SLACK === 0) console.log(shape, JSON.stringify({ step, even, zero }));
    expect(step.named).toBeGreaterThanOrEqual(0.9 * RUNS - SLACK);
    expect(even.blamed).toBeLessThanOrEqual(0.08 * RUNS + SLACK);
    expect(zero).toMatchObject({ blamed: 0, always: RUNS });
    for (const { covered, tested } of [step, even]) expect(covered).toBeGreaterThanOrEqual(0.92 * tested - SLACK);
  },
  TIMEOUT_MS,
);
