// What a call costs, beside the least that any journal could cost.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from '../dist/index.js';
import model from './loop/model.mjs';
import { BIN, here, inProcess, report, sideBySide, timeMs } from './measure.mjs';

const PLAN = here('loop/plan.sexpr');

export async function runLoop(journalDir, calls) {
  const { usage, journal } = await new SimAgent({
    plan: PLAN,
    params: { rounds: calls / 2 },
    journalDir,
    transcripts: false,
  }).run();
  if (usage.calls !== calls) throw new Error(`The loop made ${usage.calls} calls.`);
  return journal;
}

export function appendBare(dir, calls) {
  const file = openSync(join(dir, 'bare.jsonl'), 'a');
  for (let activation = 0; activation < calls; activation++) {
    const line = JSON.stringify({ prompt: model({ activation }), reply: model({ activation }) });
    writeSync(file, `${createHash('sha256').update(line).digest('hex')} ${line}\n`);
  }
}

export default async function measure() {
  let megabytes = 0;
  const microsecondsPerCall = (name, calls) => (dir) => {
    const measured = inProcess(import.meta.url, name, dir, calls);
    megabytes = Math.max(megabytes, measured.megabytes);
    return (measured.ms * 1000) / calls;
  };
  const { bare, small, large } = await sideBySide(3, {
    bare: microsecondsPerCall('appendBare', 100_000),
    small: microsecondsPerCall('runLoop', 10_000),
    large: microsecondsPerCall('runLoop', 100_000),
  });
  report('a call, in bare appends', large / bare, { atMost: 8 }, `${large.toFixed(0)} µs and ${bare.toFixed(0)} µs`);
  report('a call at 100,000, in calls at 10,000', large / small, { atMost: 1.2 }, `${small.toFixed(0)} µs at 10,000`);
  report('megabytes at 100,000 calls', megabytes, { atMost: 400 });

  const node =
    (...args) =>
    (cwd) =>
      timeMs(() => execFileSync(process.execPath, args, { cwd, stdio: 'ignore' }));
  const { empty, run } = await sideBySide(15, { empty: node('-e', '0'), run: node(BIN, PLAN) });
  report(
    'a run of two calls, in starts of Node',
    run / empty,
    { atMost: 5 },
    `${run.toFixed(0)} ms and ${empty.toFixed(0)} ms`,
  );
}
