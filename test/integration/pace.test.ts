import { createServer } from 'node:http';
import { Experiment, SimAgent } from 'sim-agent';
import { expect, onTestFinished, test } from 'vitest';
import { freePort, sendJson, standIn } from '../support/servers.ts';
import { chatReply, oneCallStudy } from '../support/services.ts';
import { eventsOf, study, until } from '../support/study.ts';

const fail = (response, status, headers, code) =>
  sendJson(response, { error: { message: 'No.', code } }, status, headers);
const on = (host, options = '') => `"openai:m" (host "${host}") ${options}`;
const sweep = (files, options) => {
  const folder = study(files);
  return new Experiment({ file: folder.path('study.sexpr'), journalDir: folder.path('journal'), ...options }).run();
};

test.each([429, 503, 529])(
  'a request that gets %i waits, with no retries declared, and the digest is the same',
  async (status) => {
    const { host, requests } = await standIn((_, response, count) =>
      count <= 4 ? fail(response, status) : sendJson(response, chatReply('1')),
    );
    const folder = study(oneCallStudy(on(host), 1));
    const [waited, plain] = [await folder.run({ input: { n: 1 } }), await folder.run({ input: { n: 1 } })];
    expect([waited.status, waited.digest, requests.length]).toEqual(['completed', plain.digest, 6]);
    expect(eventsOf(waited.journal).filter(({ type }) => type === 'retry')).toHaveLength(4);
  },
);

test.each([
  ['(patience-s 0)', 1],
  ['(retries 0)', 1],
  ['(patience-s 0) (retries 1)', 2],
])('with %s, a 429 is tried %i times', async (options, tries) => {
  const { host, requests } = await standIn((_, response) => fail(response, 429));
  const { reason } = await study(oneCallStudy(on(host, options), 1)).run({ input: { n: 1 } });
  expect([reason, requests.length]).toEqual(['model_error', tries]);
});

test('patience runs out for every call that waits, and resume --retries mends a failure', async () => {
  let statuses = [];
  const { host } = await standIn((_, response) =>
    statuses.length === 1 ? sendJson(response, chatReply('1')) : fail(response, statuses.shift() ?? 503),
  );
  const folder = study(oneCallStudy(on(host, '(patience-s 0.3)'), 8));
  const report = (await folder.cli('sweep study.sexpr --jobs 8 --json')).json();
  expect([report.unfinished, report.problems[0].error]).toEqual([
    8,
    expect.stringContaining('longer than (patience-s 0.3)'),
  ]);
  const run = await folder.run({ input: { n: 1 } });
  statuses = [408, 200];
  expect((await SimAgent.resume(run.journal, { retries: 1 })).status).toBe('completed');
});

test('a sweep finishes through a rate limit, an outage and 500s, and each row is served once', async () => {
  const [port, served] = [await freePort(), []];
  let [count, tokens, filledAt] = [0, 20, Date.now()];
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return fail(response, 404, { connection: 'close' });
    const row = JSON.parse(Buffer.concat(await request.toArray())).messages[0].content;
    response.setHeader('connection', 'close');
    [tokens, filledAt] = [Math.min(20, tokens + (Date.now() - filledAt) / 10), Date.now()];
    if (tokens < 1) return fail(response, 429);
    tokens -= 1;
    if (++count % 50 < 3) return fail(response, 500);
    if (served.push(row) === 60) server.close(() => setTimeout(() => server.listen(port, '127.0.0.1'), 1000));
    sendJson(response, chatReply('1'));
  }).listen(port, '127.0.0.1');
  onTestFinished(() => server.close());
  const { status } = await sweep(oneCallStudy(on(`http://127.0.0.1:${port}`), 150), { jobs: 64 });
  expect([status, served.length, new Set(served).size]).toEqual(['completed', 150, 150]);
});

test.each([
  ['(requests-per-minute 1)', 1],
  ['(tokens-per-minute 1)', 1],
])('a stated rate of %s holds the other calls back, and a signal ends their wait', async (rate, sent) => {
  const control = new AbortController();
  const { host, requests } = await standIn((_, response) => sendJson(response, chatReply('1')));
  const report = await sweep(oneCallStudy(on(host, `(rate ${rate})`), 4), {
    jobs: 4,
    signal: control.signal,
    onProgress: () => control.abort(),
  });
  expect([report.status, requests.length]).toEqual(['interrupted', sent]);
});

test.each([
  [401, {}, undefined, 'Check the API key'],
  [402, {}, undefined, 'no credit'],
  [429, {}, 'insufficient_quota', 'no credit'],
  [429, { 'retry-after': '86400' }, undefined, 'a wait of 86400 s'],
])('a %i (%o, %s) stops a sweep at once', async (status, headers, code, error) => {
  const { host, requests } = await standIn((_, response) => fail(response, status, headers, code));
  const report = await sweep(oneCallStudy(on(host), 50));
  expect([report.status, report.unfinished, requests.length]).toEqual(['failed', 50, 1]);
  expect(report.problems[0].error).toContain(error);
});

/** A sweep whose first 64 calls the server holds. */
async function heldSweep() {
  const held = [];
  const { host, requests } = await standIn((_, response, count) =>
    count <= 64 ? held.push(response) : sendJson(response, chatReply('1')),
  );
  const folder = study(oneCallStudy(on(host, '(price 0 0)'), 100));
  const started = folder.start('sweep study.sexpr --jobs 64');
  await until(() => held.length === 64);
  return { ...started, folder, held, requests };
}

test.each(['SIGINT', 'SIGTERM', 'SIGHUP'])(
  '%s waits for the calls in flight, so that a resume pays for nothing twice',
  async (signal) => {
    const { child, printed, done, folder, held, requests } = await heldSweep();
    child.kill(signal);
    await until(() => printed.stderr.includes('Waiting for the calls in flight'));
    for (const response of held) sendJson(response, chatReply('1'));
    expect([(await done).code, requests.length]).toEqual([130, 64]);
    expect([(await folder.cli('resume latest --jobs 64')).code, requests.length]).toEqual([0, 100]);
  },
);

test('a second Ctrl-C gives up the calls in flight', async () => {
  const { child, done } = await heldSweep();
  const again = setInterval(() => child.kill('SIGINT'), 300);
  const { code, stderr } = await done.finally(() => clearInterval(again));
  expect([code, stderr]).toEqual([130, expect.stringContaining('Press Ctrl-C again')]);
});
