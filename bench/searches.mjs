// What a command, a node and a workspace cost.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SimAgent } from '../dist/index.js';
import { inProcess, report, sideBySide, timeMs } from './measure.mjs';

const BARE =
  '--unshare-all --die-with-parent --new-session --cap-drop ALL --ro-bind /usr /usr --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 --proc /proc --dev /dev /usr/bin/true';
export const COMMANDS = 200;

export async function search(dir, width, fields, step = 'at') {
  writeFileSync(
    join(dir, 'propose.mjs'),
    `export default () => Array.from({ length: ${width} }, (_, at) => (${step}));`,
  );
  writeFileSync(join(dir, 'score.mjs'), 'export default ({ random }) => random();');
  writeFileSync(
    join(dir, 'plan.sexpr'),
    `(system (entry S) (agent S (role search) (width ${width}) (propose-file "propose.mjs") ${fields}))`,
  );
  const { error, details } = await new SimAgent({
    plan: join(dir, 'plan.sexpr'),
    journalDir: join(dir, 'journal'),
  }).run();
  if (error) throw new Error(error);
  return details.S.nodes.length;
}

export async function bareCommands() {
  for (let count = 0; count < COMMANDS; count++) await once(spawn('bwrap', BARE.split(' ')), 'close');
}

export default async function measure() {
  const searchMs =
    (...args) =>
    (dir) =>
      inProcess(import.meta.url, 'search', dir, ...args).ms;
  const { bare, sandboxed } = await sideBySide(3, {
    bare: () => inProcess(import.meta.url, 'bareCommands').ms,
    sandboxed: searchMs(COMMANDS, '(limits (max_depth 1)) (verify (command "true"))'),
  });
  report(
    'a sandboxed command, in bare ones',
    sandboxed / bare,
    { atMost: 2 },
    `${(sandboxed / COMMANDS).toFixed(1)} ms and ${(bare / COMMANDS).toFixed(1)} ms`,
  );

  const perNode = (nodes) => (dir) => {
    const { ms, value } = inProcess(
      import.meta.url,
      'search',
      dir,
      1000,
      `(beam ${nodes / 5000}) (limits (max_depth 6)) (score-file "score.mjs")`,
    );
    return (ms / value) * nodes;
  };
  const { small, large } = await sideBySide(3, { small: perNode(10_000), large: perNode(100_000) });
  report('a search of 100,000 nodes, against 10,000', large / small, { atMost: 12 }, `${(large / 1000).toFixed(1)} s`);

  const withRepository = (work) => (dir) => {
    for (let file = 0; file < 5000; file++) {
      mkdirSync(join(dir, 'repo', String(file % 50)), { recursive: true });
      writeFileSync(join(dir, 'repo', String(file % 50), `${file}.txt`), `${file} `.repeat(400));
    }
    execFileSync('git', ['init', '-q'], { cwd: join(dir, 'repo') });
    return work(dir);
  };
  const editing = '(limits (max_depth 1)) (workspace "repo") (collapse never) (score-file "score.mjs")';
  const { copy, nodes } = await sideBySide(3, {
    copy: withRepository((dir) => timeMs(() => cpSync(join(dir, 'repo'), join(dir, 'copy'), { recursive: true }))),
    nodes: withRepository(searchMs(200, editing, `{ summary: '', edits: [{ path: '0/0.txt', content: String(at) }] }`)),
  });
  report(
    'a node that only edits, in full copies of 5,000 files',
    nodes / 200 / copy,
    { atMost: 0.1 },
    `${(nodes / 200).toFixed(1)} ms and ${copy.toFixed(0)} ms`,
  );
}
