import { expect, test } from 'vitest';
import { withinTime } from '../../dist/base/time-limit.js';

test('work that ran out of time without the processor starts again, and work that had it does not', () => {
  let tries = 0;
  const starved = () => (++tries === 1 ? Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) : 'done');
  expect([withinTime(0.3, starved), tries]).toEqual(['done', 2]);
  expect(() =>
    withinTime(0.05, () => {
      for (;;);
    }),
  ).toThrow('timed out');
});
