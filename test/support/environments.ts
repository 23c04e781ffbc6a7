import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Experiment } from 'sim-agent';
import { program } from './servers.ts';
import { hook, study } from './study.ts';
import { jsonl } from './sweeps.ts';

/** Makes the tool calls in a row's `steps`, of which a text is a command for bash. It replies with all that they gave. */
const STEPS_MODEL = hook(`({ messages }) => {
  const steps = JSON.parse(messages.find(({ role }) => role === 'user').content) ?? [];
  const said = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
  const step = steps[said.length];
  if (step === undefined) return JSON.stringify(said);
  if (step === 'refuse') return { refusal: 'I cannot.' };
  const { tool = 'bash', ...given } = typeof step === 'string' ? { command: step } : step;
  return { toolCalls: [{ name: tool, arguments: given }] };
}`);

export const actorPlan = ({ top = '', more = '', steps = 'input.steps' } = {}) =>
  `(system (model default "function:steps.mjs") ${top} (entry A) (agent A (role actor) (prompt "{{ ${steps} | json }}")
    (tools bash read_file write_file edit_file) (limits (max_tool_calls 20)) ${more}))`;

/** A study whose one variant does each row's steps. `rows` has them by id. */
export function stepsStudy(body, rows, files = {}) {
  const user = study({
    'steps.mjs': STEPS_MODEL,
    'plan.sexpr': actorPlan(),
    'rows.jsonl': jsonl(Object.entries(rows).map(([id, steps]) => ({ id, steps }))),
    'study.sexpr': `(experiment (dataset "rows.jsonl" (id id)) (variant one (plan "plan.sexpr")) ${body})`,
    ...files,
  });
  return withSweep(user);
}

/** A study of tasks, whose one variant takes each instruction for its steps. */
export function tasksStudy(files, { options = '', body = '' } = {}) {
  return withSweep(
    study({
      'steps.mjs': STEPS_MODEL,
      'plan.sexpr': actorPlan().replace('input.steps | json', 'input.instruction'),
      'study.sexpr': `(experiment (tasks "tasks" ${options}) (variant one (plan "plan.sexpr")) ${body})`,
      ...files,
    }),
  );
}

/** The files of a task that is passed by making /app/done. */
export const makeTask = (
  name,
  { steps = [], toml = '', test = 'test -e /app/done', solve = 'touch /app/done' } = {},
) => ({
  [`tasks/${name}/instruction.md`]: JSON.stringify(steps),
  [`tasks/${name}/task.toml`]: toml,
  [`tasks/${name}/tests/test.sh`]: `#!/bin/bash\nif { ${test}; } >&2; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n`,
  [`tasks/${name}/solution/solve.sh`]: `#!/bin/bash\n${solve}\n`,
});

/** `sweep` gives what the command line gave, the report, and each trial by its row, with what its tools `said`. */
function withSweep(user) {
  const env = { XDG_CACHE_HOME: user.path('.cache') };
  const sweep = async (command = 'sweep study.sexpr', more = {}) => {
    const ended = await user.cli(`${command} --json`, { env: { ...env, ...more } });
    const report = ended.json();
    const lines = report.journal ? [...Experiment.trials(user.path(report.journal))] : [];
    const said = ({ output }) => (String(output).startsWith('[') ? JSON.parse(output) : undefined);
    const trials = Object.fromEntries(lines.map((line) => [line.row, { ...line, said: said(line) }]));
    const scores = (name) => Object.fromEntries(lines.map((line) => [line.row, line[`score.${name}`]]));
    return { ...ended, report, lines, trials, scores };
  };
  return { ...user, env, sweep };
}

export const findProcesses = (mark) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(mark);
    } catch {
      return false;
    }
  });

const IMAGE_PROGRAMS = 'bash cat chmod dash dirname grep ls mkdir mktemp rm sleep stat timeout touch'.split(' ');

/**
 * Gives the variables of a Podman and a Buildah whose storage is in `folder`, and has the image localhost/base.
 * No registry is at hand, so that is made of a few of this machine's programs.
 */
export function makeBaseImage(folder) {
  const root = join(folder, 'base');
  const copy = (file, to = file) => {
    mkdirSync(dirname(join(root, to)), { recursive: true });
    cpSync(realpathSync(file), join(root, to));
  };
  for (const name of IMAGE_PROGRAMS) {
    copy(`/bin/${name}`);
    for (const library of String(execFileSync('ldd', [`/bin/${name}`])).match(/\/\S+/g)) copy(library);
  }
  symlinkSync('dash', join(root, 'bin/sh'));
  for (const name of ['etc', 'tmp']) mkdirSync(join(root, name), { recursive: true });
  const settings = join(folder, 'storage.conf');
  const storage = `[storage]\ndriver = "vfs"\ngraphroot = "${folder}/graph"\nrunroot = "${folder}/run"\n`;
  writeFileSync(settings, storage);
  // No container starts on some machines of CI.
  const env = { CONTAINERS_STORAGE_CONF: settings, BUILDAH_ISOLATION: 'chroot' };
  const input = execFileSync('tar', ['-C', root, '-c', '.'], { maxBuffer: 2 ** 30 });
  execFileSync(program('podman'), ['import', '--quiet', '-', 'localhost/base'], {
    input,
    env: { ...process.env, ...env },
    stdio: 'pipe',
  });
  return env;
}
