import { test } from 'vitest';
import { checkInvariance } from '../support/invariance.ts';
import { SEEDS } from '../support/seeds.ts';
import { startRedis } from '../support/servers.ts';
import { range } from '../support/sweeps.ts';

/** Lets several processes share a long run. The slow test has the lowest seeds. */
const FIRST_SEED = Number(process.env.SIM_AGENT_FIRST_SEED ?? 100);

test.each(range(SEEDS, (at) => FIRST_SEED + at))(
  'study %i has one result, on the queue and in the sandbox too',
  (seed) => checkInvariance(seed, { startRedis }),
);
