import { expect, test } from 'vitest';
import { Pacer } from '../../dist/models/pacing/pacer.js';
import { bucket, fixedWindow, simulate, slidingWindow } from '../support/pace-simulation.ts';

const run = (settings, processes = 1) =>
  simulate(
    Array.from({ length: processes }, () => new Pacer()),
    settings,
  );
const FAR = { networkMs: 25, jitterMs: 3 };
const unevenMs = (random) => 200 - 2000 * Math.log(1 - random());

test.each([
  ['a burst of 1', 40, { limit: bucket(40, 1) }],
  ['a burst of 4', 40, { limit: bucket(40, 4) }],
  ["a second's burst", 40, { limit: bucket(40, 40) }],
  ["a minute's burst", 10, { limit: bucket(10, 600), seconds: 200, ...FAR }],
  ['1 a second', 1, { limit: bucket(1, 1), seconds: 300, jobs: 8, ...FAR }],
  ['500 a second', 500, { limit: bucket(500, 50), seconds: 20, jobs: 200, ...FAR }],
  ['fixed seconds', 40, { limit: fixedWindow(40, 1000), ...FAR }],
  ['a sliding second', 40, { limit: slidingWindow(40, 1000), ...FAR }],
  ['fixed minutes', 10, { limit: fixedWindow(600, 60_000), seconds: 300, ...FAR }],
  ['a sliding minute', 10, { limit: slidingWindow(600, 60_000), seconds: 330, ...FAR }],
  ['a burst of 4 and Retry-After', 40, { limit: bucket(40, 4), hasRetryAfter: true, seconds: 240 }],
  ["a second's burst and Retry-After", 40, { limit: bucket(40, 40), hasRetryAfter: true }],
  ['fixed minutes and Retry-After', 10, { limit: fixedWindow(600, 60_000), hasRetryAfter: true, seconds: 300 }],
  ['slow and uneven replies', 40, { limit: bucket(40, 4), replyMs: unevenMs, jobs: 200, seconds: 80, ...FAR }],
  ['few jobs', 40, { limit: bucket(40, 4), jobs: 8 }],
  ['one job', 5, { limit: bucket(5, 1), jobs: 1, replyMs: () => 50, seconds: 200 }],
])('with %s, the pacer gets nine tenths of the rate, and few refusals', async (_, perSecond, settings) => {
  const { measureRate, requestsPerReply } = await run(settings);
  expect(measureRate()).toBeGreaterThan(0.9 * perSecond);
  expect(requestsPerReply).toBeLessThan(1.15);
});

test.each([1, 4, 40])('with a burst of %i, the rate is found within three seconds', async (burst) => {
  const { measureRate } = await run({ limit: bucket(40, burst), seconds: 6 });
  expect(measureRate(3, 6)).toBeGreaterThan(36);
});

test.each([
  [40, 80],
  [10, 100],
  [40, 20],
  [100, 10],
])('a limit that goes from %i to %i a second is followed within seconds', async (first, later) => {
  const { measureRate, countRequests } = await run({ limit: bucket((now) => (now < 20_000 ? first : later), 4) });
  expect(measureRate(28, 40)).toBeGreaterThan(0.9 * later);
  expect(countRequests(28, 40) / 12).toBeLessThan(1.15 * later);
});

test('processes that share a limit use it up, and each gets a part', async () => {
  const { measureRate, requestsPerReply, shares } = await run(
    { limit: bucket(40, 4), jobs: 16, seconds: 80, ...FAR },
    4,
  );
  expect(measureRate()).toBeGreaterThan(36);
  expect(requestsPerReply).toBeLessThan(1.15);
  expect(Math.min(...shares) / 80).toBeGreaterThan(2);
});

test.each(['busy', 'rate limit'])('an outage (%s) gets few requests, and leaves the rate as it was', async (fault) => {
  const outage = (now) => now > 10_000 && now < 30_000 && fault;
  const { measureRate, countRequests } = await run({ limit: bucket(40, 4), outage, seconds: 50, ...FAR });
  expect(countRequests(11, 30)).toBeLessThan(15);
  expect(measureRate(40, 45)).toBeGreaterThan(36);
});

test.each(['busy', 'rate limit'])('a server with no limit is not held back after one refusal (%s)', async (fault) => {
  let count = 0;
  const { measureRate } = await run({ outage: () => ++count === 200 && fault, seconds: 5 });
  expect(measureRate(2, 5)).toBeGreaterThan(300);
});

test('a server that refuses a tenth of the requests at any rate is not slowed to a crawl', async () => {
  const { measureRate } = await run({ outage: (_, random) => random() < 0.1 && 'rate limit', ...FAR });
  expect(measureRate(20, 40)).toBeGreaterThan(60);
});

test('nothing is sent for as long as Retry-After says', async () => {
  const { countRequests } = await run({ limit: fixedWindow(100, 20_000), hasRetryAfter: true, seconds: 25 });
  expect(countRequests(1, 20)).toBe(0);
  expect(countRequests(20, 25)).toBeGreaterThan(99);
});

test.each([
  [{ requestsPerMinute: 600 }, 'no limit', undefined],
  [{ tokensPerMinute: 60_000 }, 'no limit', undefined],
  [{ requestsPerMinute: 600 }, 'a limit that goes', bucket((now) => (now < 10_000 ? 5 : 1000), 2)],
])('a stated rate of %o is used and never passed, with %s', async (rate, _, limit) => {
  const { measureRate, countRequests } = await run({ rate, limit });
  const eachSecond = Array.from({ length: 40 }, (_, second) => countRequests(second, second + 1));
  expect(Math.max(...eachSecond)).toBeLessThanOrEqual(11);
  expect(measureRate(30, 40)).toBeCloseTo(10, 0);
});

test('after ten minutes at three requests a minute, a limit that is lifted is followed within five', async () => {
  const { measureRate } = await run({ limit: bucket((now) => (now < 600_000 ? 0.05 : 10), 2), seconds: 930 });
  expect(measureRate(900, 930)).toBeGreaterThan(9);
});
