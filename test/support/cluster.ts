import { existsSync, readFileSync } from 'node:fs';
import { Experiment } from 'sim-agent';
import { expect, onTestFinished } from 'vitest';
import { startRedis } from './servers.ts';
import { study, until } from './study.ts';

/** Logs each call as it starts, and holds it for as long as the file HOLD exists. */
const MODEL = `import { appendFileSync, existsSync } from 'node:fs';
export default async ({ seed, input, agent, messages }) => {
  appendFileSync(process.env.CALLS, [process.pid, input.n, agent, seed, messages[0].content.at(-1)].join(' ') + '\\n');
  do await new Promise((resolve) => setTimeout(resolve, Number(process.env.DELAY ?? 0)));
  while (agent === 'B' && existsSync(process.env.HOLD ?? ''));
  return { text: String(seed % 2), inputTokens: 1000000 };
};`;

export const studyFiles = ({
  rows = 10,
  price = 0,
  cap = 1000,
  model = `"function:model.mjs" (price ${price} 0)`,
  more = '',
} = {}) => ({
  'rows.jsonl': Array.from({ length: rows }, (_, n) => `{"n": ${n}, "answer": "1"}\n`).join(''),
  'model.mjs': MODEL,
  'hooks/prompt.mjs': "export default ({ from, params }) => from.A + ' ' + params.v;",
  'plan.sexpr': `(system (params (v 1)) (limits (max_cost_usd 99)) (model default ${model}) (entry A)
    (agent A (role worker) (prompt "{{ input.n }} {{ params.v }}") (send-to B))
    (agent B (role worker) (prompt-file "hooks/prompt.mjs") (send-to C))
    (agent C (role worker) (prompt "{{ from.B }} {{ params.v }}")))`,
  'study.sexpr': `(experiment (dataset "rows.jsonl" (gold answer)) (limits (max_cost_usd ${cap}))
    (variant v (plan "plan.sexpr") (grid (v 1 2))) (scorer correct (match exact) (each A)) ${more})`,
});

/** A coordinator's folder and a real Redis. Each worker gets a folder of its own. */
export async function cluster(options = {}, ...redisArgs) {
  const files = studyFiles(options);
  const [redis, home] = [await startRedis(...redisArgs), study(files)];
  const start = (folder, args, env) => {
    const started = folder.start(args, {
      env: { CALLS: home.path('calls'), HOLD: home.path('hold'), DELAY: '20', ...env },
    });
    onTestFinished(() => started.child.kill('SIGKILL') && started.done);
    return {
      ...started,
      folder,
      says: (text) => expect.poll(() => started.printed.stderr, { timeout: 60_000 }).toContain(text),
    };
  };
  const calls = () =>
    existsSync(home.path('calls')) ? readFileSync(home.path('calls'), 'utf8').trimEnd().split('\n') : [];
  const repeats = () => calls().length - new Set(calls().map((line) => line.replace(/^\d+/, ''))).size;
  return {
    redis,
    home,
    calls,
    repeats,
    run: (args, env) => start(home, args, env),
    sweep: (more = '') => start(home, `sweep study.sexpr --json --queue ${redis.url} ${more}`.trim()),
    worker: ({ changes = {}, env = {}, args = '' } = {}) =>
      start(study({ ...files, ...changes }), `worker --queue ${redis.url} --lock-s 2 ${args}`.trim(), env),
    /** Waits until a worker is in the middle of a trial. */
    held: (worker) =>
      until(() => calls().some((line) => line.startsWith(`${worker.child.pid} `) && line.includes(' B '))),
    /** The sweep is complete, is what a local one gives, replays, and has left nothing in Redis. */
    async expectAsLocal(sweep, mostRepeats = 0) {
      const ended = await sweep.done;
      expect(ended.code, ended.stderr).toBe(0);
      expect(repeats()).toBeLessThanOrEqual(mostRepeats);
      const local = (await study(files).cli('sweep study.sexpr --json', { env: { CALLS: home.path('local') } })).json();
      const replayed = await Experiment.replay(home.path(ended.json().journal), { expect: local.digest });
      const figures = ({ variants, comparisons }) => [
        comparisons,
        variants.map(({ scores, usage }) => [scores, usage.calls, usage.costUsd]),
      ];
      expect([figures(ended.json()), figures(replayed)]).toEqual([figures(local), figures(local)]);
      expect(await redis.command('keys', `sim-agent:sweep:*`)).toBe('');
      return ended;
    },
  };
}
