import { test } from 'vitest';
import { checkInvariance } from '../support/invariance.ts';
import { scaled } from '../support/seeds.ts';
import { range } from '../support/sweeps.ts';

// The integration test of this name adds the queue and the sandbox.
test.each(range(scaled(10)))('study %i has one result', (seed) => checkInvariance(seed, { sandbox: 'none' }));
