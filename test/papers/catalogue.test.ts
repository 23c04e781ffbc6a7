import { readFileSync, rmSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { Experiment } from 'sim-agent';
import { expect, test } from 'vitest';
import { serveFiles } from '../support/file-server.ts';
import { dataFile, jsonLines } from '../support/papers.ts';
import { study } from '../support/study.ts';

const readZippedLines = (name) =>
  gunzipSync(readFileSync(dataFile(name)))
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

const readTable = (name) =>
  readFileSync(dataFile(name), 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t'));

/** Serves each published file where a mirror of GitHub would have it. */
function serveMirror() {
  const files = readTable('sources.tsv')
    .slice(1)
    .map(([file, ...address]) => [
      `/raw.githubusercontent.com/${address.slice(0, 3).join('/')}`,
      readFileSync(dataFile(file)),
    ]);
  return serveFiles(Object.fromEntries(files));
}

/** A benchmark as `init` writes it. `sweep` takes recorded replies, each under its row's values of `columns`. */
async function initBenchmark(name, columns) {
  const mirror = await serveMirror();
  const folder = study({
    'recorded.mjs': `import { readFileSync } from 'node:fs';
      const replies = new Map();
      for (const [key, reply] of JSON.parse(readFileSync('replies.json', 'utf8'))) replies.set(key, [...(replies.get(key) ?? []), reply]);
      export default ({ input }) => replies.get(${JSON.stringify(columns)}.map((column) => input[column]).join()).shift();`,
  });
  const env = { SIM_AGENT_MIRROR: mirror.url, XDG_CACHE_HOME: folder.path('cache') };
  await folder.cli(`init --benchmark ${name}`);
  const sweep = async (replies, flags = '--jobs 2') => {
    folder.write({ 'replies.json': JSON.stringify(replies) });
    const ran = await folder.cli(`sweep study.sexpr --model function:recorded.mjs --json ${flags}`, { env });
    expect(ran.code, ran.stderr).toBe(0);
    const { journal, digest, variants } = ran.json();
    const { correct } = variants[0].scores;
    const trials = [...Experiment.trials(folder.path(journal))];
    return { ...correct, right: Math.round(correct.mean * correct.rows), journal, digest, trials };
  };
  return { folder, env, mirror, sweep };
}

test("GSM8K gets the authors' figures, is downloaded once, and replays with no download", async () => {
  const { folder, env, mirror, sweep } = await initBenchmark('gsm8k', ['question']);
  const solutions = jsonLines(dataFile('gsm8k/model-solutions.jsonl'));
  const sweepSolver = (solver) => sweep(solutions.map((row) => [row.question, row[solver].solution]));
  const listDisputed = ({ trials }, solver) =>
    trials.flatMap((trial) =>
      trial['score.correct'] === Number(solutions[trial.row - 1][solver].is_correct) ? [] : [trial.row],
    );

  const first = await sweepSolver('175b_verification');
  expect([first.rows, first.right, listDisputed(first, '175b_verification')]).toEqual([1319, 742, []]);
  expect(mirror.requests.splice(0)).not.toEqual([]);

  for (const [solver, right] of [
    ['175b_finetuning', 458],
    ['6b_verification', 515],
    ['6b_finetuning', 286],
  ]) {
    const later = await sweepSolver(solver);
    expect([later.right, listDisputed(later, solver)]).toEqual([right, []]);
  }

  rmSync(env.XDG_CACHE_HOME, { recursive: true });
  const replay = await folder.cli(`replay ${first.journal} --expect ${first.digest}`, { env });
  expect([replay.code, mirror.requests], replay.stderr).toEqual([0, []]);
});

test("BIG-Bench-Hard gets the paper's figures from Codex's replies", async () => {
  const { sweep } = await initBenchmark('bbh', ['file', 'input']);
  const tasks = {};
  const replies = readZippedLines('bbh/codex-replies.jsonl.gz').map(({ task, row, reply }) => {
    tasks[task] ??= JSON.parse(readFileSync(dataFile(`bbh/tasks/${task}.json`), 'utf8')).examples;
    return [`${task},${tasks[task][row - 1].input}`, reply];
  });
  const { rows, right, groups, macro } = await sweep(replies);
  expect([rows, right, Object.keys(groups.file).length, macro.file.toFixed(4)]).toEqual([6511, 4816, 27, '0.7371']);
  const named = ['hyperbaton', 'temporal_sequences', 'object_counting', 'navigate', 'web_of_lies'];
  expect(named.map((task) => Math.round(250 * groups.file[task].mean))).toEqual([166, 242, 233, 241, 238]);
});

test("HumanEval's 164 canonical solutions pass, and the body pass passes none", async () => {
  const { sweep } = await initBenchmark('humaneval', ['task_id']);
  const tasks = readZippedLines('humaneval/HumanEval.jsonl.gz');
  expect(await sweep(tasks.map((task) => [task.task_id, task.canonical_solution]))).toMatchObject({
    rows: 164,
    right: 164,
  });
  expect(await sweep(tasks.map((task) => [task.task_id, '    pass\n']))).toMatchObject({ rows: 164, right: 0 });
});

test("CRUXEval gives the authors' verdict on each of Code Llama's 8,000 samples, and so their pass@1", async () => {
  const { sweep } = await initBenchmark('cruxeval', ['id']);
  const samples = readZippedLines('cruxeval/codellama-7b-samples.jsonl.gz');
  const distinct = new Map(samples.map(({ id, replies }) => [id, [...new Set(replies)]]));
  const verdicts = new Map();
  // Each distinct sample is run once. A row that has no more gets a blank reply, for which nothing is run.
  for (let turn = 0; turn < 10; turn++) {
    const { trials } = await sweep([...distinct].map(([id, replies]) => [id, replies[turn] ?? '']));
    for (const trial of trials)
      verdicts.set(`${trial.row} ${distinct.get(trial.row)[turn]}`, trial['score.correct'] === 1);
  }
  const ours = samples.flatMap(({ id, replies }) => replies.map((reply) => verdicts.get(`${id} ${reply}`)));
  expect(ours).toEqual(samples.flatMap(({ right }) => right));
  expect(ours.filter(Boolean).length / ours.length).toBe(0.342125);
});

test("MGSM's 2,750 golds are read, and each is that of its problem in GSM8K", async () => {
  const { sweep } = await initBenchmark('mgsm', ['file', 'question']);
  const answers = jsonLines(dataFile('gsm8k/test.jsonl')).map(({ answer }) =>
    answer.split('#### ')[1].replaceAll(',', ''),
  );
  const replies = 'bn de en es fr ja ru sw te th zh'
    .split(' ')
    .flatMap((language) =>
      readTable(`mgsm/mgsm_${language}.tsv`).map(([question], at) => [
        `mgsm_${language},${question}`,
        `Answer: ${answers[at]}`,
      ]),
    );
  const { rows, right, groups } = await sweep(replies);
  expect([rows, right, Object.keys(groups.file).length]).toEqual([2750, 2750, 11]);
});
