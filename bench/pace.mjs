// How close a sweep comes to what a server allows.
import { execFileSync, fork } from 'node:child_process';
import { once } from 'node:events';
import { BIN, here, inScratch, report } from './measure.mjs';
import { writeStudy } from './sweeps.mjs';

const [TRIALS, JOBS, PER_SECOND] = [2000, 64, 50];

/** Runs a sweep from the command line, and gives what the server counted from its first request to its last reply. */
async function against(settings) {
  const server = fork(here('limited-server.mjs'), [JSON.stringify(settings)]);
  try {
    const [port] = await once(server, 'message');
    await inScratch((cwd) => {
      const { file } = writeStudy(cwd, TRIALS, `"openai:m" (host "http://127.0.0.1:${port}")`);
      execFileSync(process.execPath, [BIN, 'sweep', file, '--jobs', String(JOBS), '--quiet'], { cwd });
    });
    server.send('counts');
    return (await once(server, 'message'))[0];
  } finally {
    server.kill();
  }
}

export default async function measure() {
  const free = await against({});
  report('with no limit, the share of 640 calls a second', free.replies / free.seconds / (JOBS * 10), { atLeast: 0.8 });
  for (const retryAfter of [true, false]) {
    const how = `${retryAfter ? 'with' : 'without'} Retry-After`;
    const { replies, requests, seconds } = await against({ perSecond: PER_SECOND, retryAfter });
    report(`the share of the allowed rate, ${how}`, replies / seconds / PER_SECOND, { atLeast: 0.9 });
    report(`requests for each reply, ${how}`, requests / replies, { atMost: 1.1 });
  }
  const { replies, requests, seconds } = await against({ perSecond: PER_SECOND, hasFaults: true });
  report(
    'replies for each trial, through an outage and bursts of 500s',
    replies / TRIALS,
    { atLeast: 1, atMost: 1 },
    `${requests} requests in ${seconds.toFixed(0)} s`,
  );
}
