// What a trial costs, beside writing its files, and how well calls overlap.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment } from '../dist/index.js';
import { here, inProcess, inScratch, report, sideBySide } from './measure.mjs';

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

export function writeBare(sample, dir, trials) {
  const entries = readdirSync(sample, { recursive: true })
    .sort()
    .map((name) => [name, statSync(join(sample, name)).isFile() && readFileSync(join(sample, name))]);
  for (let trial = 0; trial < trials; trial++) {
    const folder = join(dir, String(trial));
    mkdirSync(folder, { recursive: true });
    for (const [name, bytes] of entries)
      bytes ? writeFileSync(join(folder, name), bytes) : mkdirSync(join(folder, name));
  }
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
      return {
        ms,
        megabytes,
        bareMs: inProcess(
          import.meta.url,
          'writeBare',
          join(value.journal, 'trials/1-one/1-1'),
          join(dir, 'bare'),
          trials,
        ).ms,
      };
    });
  const [small, large] = [await sized(10_000), await sized(100_000)];
  for (const [trials, { ms, bareMs }] of [
    [10_000, small],
    [100_000, large],
  ]) {
    report(
      `a trial of ${trials}, in bare writes of its files`,
      ms / bareMs,
      { atMost: 8 },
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
