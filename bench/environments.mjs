// What an environment's start and a command in it cost. An image needs Podman.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Experiment, SimAgent } from '../dist/index.js';
import { inProcess, inScratch, median, note, report, sideBySide, timeMs } from './measure.mjs';
import { COMMANDS } from './searches.mjs';

const STARTS = 20;
const LARGE = { files: 20_000, kilobytes: 25 };

/** A run whose actor runs `true` so many times. */
async function act(dir, fields, commands) {
  const source = `(system (environment ${fields}) (entry A)
    (agent A (role actor) (prompt "go") (tools bash) (limits (max_tool_calls ${commands + 1}))))`;
  const toolCalls = Array(commands).fill({ name: 'bash', arguments: { command: 'true' } });
  const model = ({ messages }) => (messages.length === 1 && commands > 0 ? { toolCalls } : 'done');
  const { error } = await new SimAgent({ source, model, journalDir: dir, transcripts: false }).run();
  if (error) throw new Error(error);
}

/** The median of the trials of one sweep, since that looks its image up only once. */
export async function start(dir, fields) {
  const source = `(experiment (environment ${fields}) (variant a (plan "plan.sexpr")))`;
  const plans = { 'plan.sexpr': '(system (model default "test") (entry A) (agent A (role worker) (prompt "go")))' };
  const rows = Array.from({ length: STARTS }, (_, id) => ({ id }));
  const { journal, error } = await new Experiment({ source, plans, rows, journalDir: dir }).run();
  if (error) throw new Error(error);
  const traces = await Promise.all(
    [...Experiment.trials(journal)].map((line) => SimAgent.trace(join(journal, line.journal))),
  );
  return median(traces.map(({ steps }) => steps[0].effects[0].durationMs));
}

export async function command(dir) {
  await act(dir, '', 0);
  const [idle, busy] = [await timeMs(() => act(dir, '', 0)), await timeMs(() => act(dir, '', COMMANDS))];
  return (busy - idle) / COMMANDS;
}

/** Its programs play no part in a start, so it has only files. */
function importImage(dir, name, { files, kilobytes }) {
  const root = join(dir, name);
  for (let at = 0; at < files; at++) {
    mkdirSync(join(root, 'usr', String(at % 200)), { recursive: true });
    writeFileSync(join(root, 'usr', String(at % 200), String(at)), Buffer.alloc(kilobytes * 1024));
  }
  execFileSync('sh', ['-c', 'tar -C "$0" -c . | podman import --quiet - "localhost/$1"', root, name], {
    stdio: 'pipe',
  });
  return `(image "localhost/${name}")`;
}

export default function measure() {
  return inScratch(async (home) => {
    writeFileSync(
      join(home, 'storage.conf'),
      `[storage]\ndriver = "vfs"\ngraphroot = "${home}/graph"\nrunroot = "${home}/run"\n`,
    );
    const before = { ...process.env };
    Object.assign(process.env, { CONTAINERS_STORAGE_CONF: join(home, 'storage.conf'), XDG_CACHE_HOME: home });
    const [small, large] = [importImage(home, 'small', { files: 1, kilobytes: 1 }), importImage(home, 'large', LARGE)];
    const startMs = (fields) => (dir) => inProcess(import.meta.url, 'start', dir, fields).value;
    const { bare, inside, ...starts } = await sideBySide(3, {
      bare: () => inProcess(new URL('searches.mjs', import.meta.url).href, 'bareCommands').ms / COMMANDS,
      inside: (dir) => inProcess(import.meta.url, 'command', dir).value,
      "on this machine's programs": startMs(''),
      'from an image of one file': startMs(small),
      'from an image of 20,000 files and 500 MB': startMs(large),
    });
    for (const name of ['CONTAINERS_STORAGE_CONF', 'XDG_CACHE_HOME']) delete process.env[name];
    Object.assign(process.env, before);
    note('a bare bwrap … true, in ms', bare);
    for (const [what, ms] of Object.entries(starts))
      report(`an environment's start ${what}, in bare commands`, ms / bare, { atMost: 20 }, `${ms} ms`);
    report('a command in it, in bare ones', inside / bare, { atMost: 2 }, `${inside.toFixed(1)} ms`);
  });
}
