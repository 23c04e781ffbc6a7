// What a trial costs, beside appending its lines, what opening one costs, and how well calls overlap.
import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { openSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';
import { Experiment, SimAgent } from '../dist/index.js';
import { here, inProcess, inScratch, median, report, sideBySide, timeMs } from './measure.mjs';

export function writeStudy(dir, rows, model = `"function:model.mjs"`) {
  const files = {
    'rows.jsonl': Array.from({ length: rows }, (_, n) => `{"question": "What is ${n}?", "answer": "${n}"}\n`).join(''),
    'model.mjs': readFileSync(here('loop/model.mjs')),
    'plan.sexpr': `(system (model default ${model}) (entry S) (agent S (role worker) (prompt "{{ input.question }}")))`,
    'study.sexpr':
      '(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr")) (scorer correct (match contains)))',
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  return { file: join(dir, 'study.sexpr'), journalDir: join(dir, 'journal') };
}

/** The rate leaves out start-up: it counts from the end of the first wave of trials. */
export async function sweep(options) {
  const ends = [];
  const { status, journal } = await new Experiment({
    ...options,
    onProgress: options.jobs && (() => ends.push(performance.now())),
  }).run();
  if (status !== 'completed') throw new Error(`The sweep is ${status}.`);
  return { journal, perSecond: ((ends.length - options.jobs) * 1000) / (ends.at(-1) - ends[options.jobs - 1]) };
}

/** Hashes and appends the lines of one trial, so many times. */
export function writeBare(journal, dir, trials) {
  const lines = gunzipSync(readFileSync(join(journal, 'trials/closed.jsonl.gz')).subarray(0, 100_000), {
    finishFlush: constants.Z_SYNC_FLUSH,
  })
    .toString()
    .split('\n');
  const [first] = lines[0].split(',');
  const events = lines.filter((line) => line.startsWith(`${first},`)).map((line) => JSON.parse(line));
  const file = openSync(join(dir, 'bare.jsonl'), 'a');
  for (let trial = 0; trial < trials; trial++) {
    for (const line of events.map((event) => JSON.stringify(event)))
      writeSync(file, `${hash('sha256', line)} ${line}\n`);
  }
}

/** The time leaves out loading the code, which would hide any growth. */
export async function openTrial(trial, warmUp) {
  await SimAgent.trace(warmUp);
  return timeMs(() => SimAgent.trace(trial));
}

/** An OpenAI-compatible server in a process of its own, which takes its time over each reply. */
export async function withSlowServer(delayMs, work) {
  const script = `require('node:http').createServer((request, response) => request.resume().on('end', () => setTimeout(() =>
      response.setHeader('content-type', 'application/json').end('{"choices":[{"message":{"content":"1"}}],"usage":{"prompt_tokens":1,"completion_tokens":1}}'), ${delayMs})))
    .listen(0, '127.0.0.1', function () { console.log(String(this.address().port)); })`;
  const server = spawn(process.execPath, ['-e', script]);
  try {
    const [port] = await once(server.stdout, 'data');
    return await work(`"openai:slow" (host "http://127.0.0.1:${Number(port)}")`);
  } finally {
    server.kill();
  }
}

export default async function measure() {
  const sized = (trials) =>
    inScratch((dir) => {
      const { ms, megabytes, value } = inProcess(import.meta.url, 'sweep', writeStudy(dir, trials));
      const bareMs = inProcess(import.meta.url, 'writeBare', value.journal, dir, trials).ms;
      const trial = join(value.journal, `trials/1-one/${0.7 * trials}-1`);
      const openMs = median(
        Array.from(
          { length: 9 },
          () => inProcess(import.meta.url, 'openTrial', trial, here('../journal/sample')).value,
        ),
      );
      return { ms, megabytes, bareMs, openMs };
    });
  const [few, small, large] = [await sized(1000), await sized(10_000), await sized(100_000)];
  report(
    'opening one trial of 100,000, against one of 1,000',
    large.openMs / few.openMs,
    { atMost: 2 },
    `${large.openMs.toFixed(1)} ms and ${few.openMs.toFixed(1)} ms`,
  );
  for (const [trials, { ms, bareMs }] of [
    [10_000, small],
    [100_000, large],
  ]) {
    report(
      `a trial of ${trials}, in bare appends of its lines`,
      ms / bareMs,
      { atMost: 12 },
      `${(ms / trials).toFixed(2)} ms and ${(bareMs / trials).toFixed(2)} ms`,
    );
  }
  report('100,000 trials, against 10,000', large.ms / small.ms, { atMost: 12 });
  report('megabytes at 100,000 trials', large.megabytes, { atMost: 400 });

  await withSlowServer(100, async (model) => {
    const rate = (jobs, rows) => (dir) =>
      inProcess(import.meta.url, 'sweep', { ...writeStudy(dir, rows, model), jobs }).value.perSecond;
    const { one, many } = await sideBySide(3, { one: rate(1, 20), many: rate(32, 1280) });
    report(
      'trials a second with --jobs 32, against --jobs 1',
      many / one,
      { atLeast: 24 },
      `${many.toFixed(0)} and ${one.toFixed(1)}`,
    );
  });
}
