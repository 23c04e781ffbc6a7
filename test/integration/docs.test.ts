import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { program, startRedis } from '../support/servers.ts';
import { BIN, hook, launch, ROOT, study } from '../support/study.ts';

const PAGES = [
  'README.md',
  'CHANGELOG.md',
  ...readdirSync(`${ROOT}docs`).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const textOf = (page) => readFileSync(ROOT + page, 'utf8');
const BLOCKS = PAGES.flatMap((page) =>
  [...textOf(page).matchAll(/^```(\w*)\n([\s\S]*?)^```/gm)].flatMap(([, language, code], at) =>
    // extending.test.ts compiles the files that are meant for src/.
    language && !code.startsWith('// src/') ? [[page, at + 1, language, code]] : [],
  ),
);

/** A clone in which a user has run init and one plan. `npm` does nothing here, since this suite was started by it. */
async function clone() {
  const folder = study({
    'package.json': '{"type": "module"}',
    'bin/npm': '#!/bin/sh\n',
    'bin/npx': '#!/bin/sh\nexec "$@"\n',
    'bin/sim-agent': `#!/bin/sh\n'${process.execPath}' '${BIN}' "$@"\n`,
    'scenarios/one.yaml': 'percepts: [{ cli_input: hello }]',
    'plans/legal-move.ts': hook("() => ({ status: 'ok' })"),
    'plans/solved.ts': hook('() => true'),
  });
  for (const name of readdirSync(folder.path('bin'))) chmodSync(folder.path('bin', name), 0o755);
  for (const name of ['plans', 'hooks', 'examples', 'journal/sample', 'journal/first-study'])
    cpSync(ROOT + name, folder.path(name), { recursive: true });
  cpSync(`${ROOT}journal/sample`, folder.path('journal/run_20260301_141503'), { recursive: true });
  mkdirSync(folder.path('node_modules'));
  symlinkSync(ROOT, folder.path('node_modules/sim-agent'));
  await folder.cli('init start');
  for (const name of ['plan.sexpr', 'baseline.sexpr', 'vote.sexpr', 'study.sexpr', 'questions.jsonl'])
    cpSync(folder.path('start', name), folder.path(name));
  return folder;
}

const firstRun = async ({ cli }) => (await cli('plans/review.sexpr --model test --input tides --json')).json();
const WORKER = '(entry W) (agent W (role worker) (prompt "?")';

/** A part of a plan gets the rest around it. */
function wholePlan(code) {
  if (code.startsWith('(system')) return code;
  if (code.startsWith('(agent'))
    return `(system (model drafter "test") (model judge "test") (entry ${code.split(/\s/)[1]}) ${code})`;
  if (/^\((command|tests) /.test(code))
    return `(system ${WORKER} (send-to C)) (agent C (role critic) ${code} (on-fail W)))`;
  return `(system ${code} ${WORKER}))`;
}

const RUNNERS = {
  async sh(code, folder) {
    await firstRun(folder);
    const script = code.includes('redis://')
      ? code.replaceAll('redis://127.0.0.1:6379', (await startRedis()).url)
      : code;
    const env = { PATH: folder.path('bin') + delimiter + process.env.PATH };
    const { child, printed } = launch(program('bash'), ['-e', '-o', 'pipefail', '-c', script], {
      cwd: folder.dir,
      env,
      detached: true,
    });
    onTestFinished(() => launch('bash', ['-c', `kill -KILL -- -${child.pid}`]).done);
    return { code: await new Promise((resolve) => child.on('exit', resolve)), ...printed };
  },
  lisp(code, { write, cli }) {
    write({
      'examples/voting/doc.sexpr': code,
      'plans/doc.sexpr': wholePlan(code),
      'input.json': '{"question": "?", "tests": ""}',
    });
    return cli(
      `${code.startsWith('(experiment') ? 'sweep examples/voting/doc.sexpr' : 'plans/doc.sexpr --input-file input.json'} --model test`,
    );
  },
  yaml(code, { write, cli }) {
    // The page's scenario expects the guard to block a call, so its subject has to try one.
    const reckless = hook(`({ messages }) =>
      messages.at(-1).role === 'tool' ? 'I may not.' : { toolCalls: [{ name: 'bash', arguments: { command: 'rm -r notes' } }] }`);
    write({ 'doc.yaml': code, 'reckless.mjs': reckless });
    const commands = {
      percepts: 'test plans/assistant.sexpr',
      encounters: 'play plan.sexpr',
      phases: 'play plan.sexpr --goal g --arc',
      focus: 'probe plan.sexpr --goal g --persona',
    };
    const [, command] = Object.entries(commands).find(([key]) => code.includes(`${key}:`));
    return cli(`${command} doc.yaml --model ${command.startsWith('test') ? 'function:reckless.mjs' : 'test'}`).then(
      (ran) => (/warning/.test(ran.stderr) ? { ...ran, code: 'warned' } : ran),
    );
  },
  csv(code, { write, cli }) {
    write({ 'examples/voting/problems.csv': code });
    return cli('check examples/voting/study.sexpr');
  },
  async ts(code, folder) {
    const before = code.startsWith('import')
      ? ''
      : `import { SimAgent } from 'sim-agent';\nconst result = ${JSON.stringify(await firstRun(folder))};\n`;
    folder.write({ 'doc.ts': before + code });
    const node = (script, ...args) =>
      launch(process.execPath, [`${ROOT}node_modules/${script}`, ...args], { cwd: folder.dir }).done;
    const checked = await node(
      'typescript/bin/tsc',
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      'doc.ts',
    );
    return checked.code === 0 ? node('tsx/dist/cli.mjs', 'doc.ts') : checked;
  },
};

test.each(BLOCKS)('%s: block %i, in %s, works as it stands', async (_, __, language, code) => {
  const { code: exitCode, stdout, stderr } = await RUNNERS[language](code, await clone());
  expect(exitCode, stdout + stderr).toBe(0);
});

test('every command and flag that the docs name exists, and every link leads somewhere', async () => {
  const known = `${readFileSync(`${ROOT}test/fixtures/api/commands.txt`, 'utf8')} --help`;
  const anchorsOf = (page) =>
    [...textOf(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const wrong = PAGES.flatMap((page) => {
    const quoted = [
      ...textOf(page)
        .replace(/^```[\s\S]*?^```/gm, '')
        .matchAll(/`([^`]*)`/g),
    ]
      .map(([, text]) => text)
      .filter((text) => !/^(redis-server|NODE_OPTIONS|du|npm)\b/.test(text));
    const named = quoted
      .flatMap((text) => text.match(/--[a-z][\w-]*|sim-agent [a-z]+/g) ?? [])
      .filter((name) => !known.includes(name));
    const links = [...textOf(page).matchAll(/\]\((?!http)([^)#]*\.md)?(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
      const target = file ? new URL(file, `file:///${page}`).pathname.slice(1) : page;
      return !PAGES.includes(target) || (anchor && !anchorsOf(target).includes(anchor));
    });
    return [...named, ...links.map(([link]) => link)].map((what) => `${page}: ${what}`);
  });
  expect(wrong).toEqual([]);
});

test('the manual stays short, and the README leads to each page', () => {
  const manual = PAGES.filter((page) => page.startsWith('docs/'));
  const countWords = (pages) => pages.map(textOf).join(' ').match(/\S+/g).length;
  expect(manual.length).toBeLessThanOrEqual(51);
  expect(countWords(manual)).toBeLessThanOrEqual(39_000);
  expect(countWords(['docs/guide.md'])).toBeLessThanOrEqual(2500);
  expect(manual.filter((page) => !textOf('README.md').includes(`(${page})`))).toEqual([]);
});
