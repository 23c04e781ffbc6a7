// The same 2,000 rows in sim-agent and in Inspect, against one server on this machine that answers at once.
import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { BIN, here, inScratch, median, report } from './measure.mjs';
import { installedFromPypi } from './python.mjs';

const ROWS = 2000;
const JOBS = 64;
const ROUNDS = 3;
/** Node cannot ask for a child's peak memory. */
const MEASURED = `import json, resource, subprocess, sys, time
start = time.perf_counter()
printed = subprocess.run(sys.argv[1:], check=True, stdout=subprocess.PIPE, text=True).stdout
print(json.dumps({"seconds": time.perf_counter() - start, "megabytes": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, "printed": printed}))`;

/** Every fourth reply is wrong. */
async function answer(request, response) {
  if (request.method === 'GET') return response.writeHead(404).end();
  const [left, right] = JSON.stringify(JSON.parse(Buffer.concat(await request.toArray())).messages)
    .match(/\d+/g)
    .map(Number);
  const content = `We add ${left} and ${right}, digit by digit, and carry where we have to.\nAnswer: ${left + right + Number(left % 4 === 0)}`;
  const choices = [{ index: 0, message: { role: 'assistant', content }, finish_reason: 'stop' }];
  const usage = { prompt_tokens: 12, completion_tokens: 24, total_tokens: 36 };
  response
    .setHeader('content-type', 'application/json')
    .end(JSON.stringify({ id: 'x', object: 'chat.completion', created: 0, model: 'm', choices, usage }));
}

async function measured(dir, argv, env) {
  const rows = Array.from({ length: ROWS }, (_, n) =>
    JSON.stringify({ question: `What is ${n} plus ${3 * n + 7}?`, answer: String(4 * n + 7) }),
  );
  writeFileSync(join(dir, 'rows.jsonl'), rows.join('\n'));
  execFileSync('sync');
  const options = { cwd: dir, env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...env } };
  const figures = JSON.parse((await promisify(execFile)('python3', ['-c', MEASURED, ...argv], options)).stdout);
  const files = readdirSync(join(dir, 'out'), { recursive: true }).map((name) => statSync(join(dir, 'out', name)));
  const megabytesOf = (size) => files.reduce((sum, stats) => sum + size(stats), 0) / 2 ** 20;
  return {
    ...figures,
    files: files.filter((stats) => stats.isFile()).length,
    written: megabytesOf((stats) => (stats.isFile() ? stats.size : 0)),
    allocated: megabytesOf(({ blocks }) => 512 * blocks),
  };
}

async function ours(dir, host) {
  writeFileSync(
    join(dir, 'plan.sexpr'),
    `(system (model default "openai:m" (host "${host}")) (entry S) (agent S (role worker) (prompt "{{ input.question }}")))`,
  );
  writeFileSync(
    join(dir, 'study.sexpr'),
    '(experiment (dataset "rows.jsonl" (gold answer)) (variant one (plan "plan.sexpr")) (scorer right (match number)))',
  );
  const figures = await measured(dir, [
    process.execPath,
    BIN,
    ...`sweep study.sexpr --jobs ${JOBS} --journal-dir out --json --quiet`.split(' '),
  ]);
  return { ...figures, score: JSON.parse(figures.printed).variants[0].scores.right.mean };
}

async function theirs(dir, host, inspect) {
  copyFileSync(here('peers/inspect_task.py'), join(dir, 'task.py'));
  const flags = `eval task.py -T rows=rows.jsonl --model openai-api/local/m --max-connections ${JOBS} --display none --log-dir out`;
  const figures = await measured(dir, [inspect, ...flags.split(' ')], { LOCAL_BASE_URL: host, LOCAL_API_KEY: 'none' });
  const [log] = readdirSync(join(dir, 'out'));
  const { results } = JSON.parse(execFileSync(inspect, ['log', 'dump', '--header-only', join(dir, 'out', log)]));
  return { ...figures, score: results.scores[0].metrics.accuracy.value };
}

export default async function measure() {
  const inspect = join(installedFromPypi('inspect-ai==0.3.298', 'openai'), 'inspect');
  const server = createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `http://127.0.0.1:${server.address().port}/v1`;
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++)
    rounds.push([await inScratch((dir) => ours(dir, host)), await inScratch((dir) => theirs(dir, host, inspect))]);
  server.close();
  const compare = (what, figure, target, ratioOf = (own, other) => own / other) => {
    const [own, other] = [0, 1].map((side) => median(rounds.map((round) => round[side][figure])));
    report(what, ratioOf(own, other), target, `ours ${own.toFixed(2)}, Inspect's ${other.toFixed(2)}`);
  };
  compare("Inspect's seconds against ours", 'seconds', { atLeast: 20 }, (own, other) => other / own);
  compare("our peak memory against Inspect's", 'megabytes', { atMost: 0.56 });
  compare("our megabytes written against Inspect's", 'written', { atMost: 1 });
  compare("our megabytes in whole blocks against Inspect's", 'allocated', { atMost: 1 });
  report('our files', median(rounds.map(([own]) => own.files)), { atMost: 20 });
  compare("our score against Inspect's", 'score', { atLeast: 1, atMost: 1 });
}
