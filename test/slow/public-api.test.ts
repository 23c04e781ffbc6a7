// What these files hold is released. A change to one may add to it, and never take away.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import seedrandom from 'seedrandom';
import * as library from 'sim-agent';
import { expect, test } from 'vitest';
import { EVERY_ROLE_FILES, everyRoleModel, everyRolePlan } from '../support/every-role.ts';
import { ROOT, study, until } from '../support/study.ts';

const matchesFile = (lines, name) => expect(`${lines.join('\n')}\n`).toMatchFileSnapshot(`../fixtures/api/${name}.txt`);
const withoutComments = (file) => readFileSync(file, 'utf8').replace(/^ *\/\*\*[\s\S]*?\*\/\n/gm, '');

/** The declaration of a name, and those of the project's own types that it uses. */
function declare(file, name, found) {
  const text = withoutComments(file);
  const from = new RegExp(
    `^(?:import|export) (?:type )?\\{[^}]*\\b${name}\\b[^}]*\\} from '(\\.[^']*)\\.js'`,
    'm',
  ).exec(text)?.[1];
  if (from) return declare(join(dirname(file), `${from}.d.ts`), name, found);
  const declaration = new RegExp(
    `^(?:export )?(?:declare )?(?:class|interface|type|const|function) ${name}\\b.*\\n(?:[ }].*\\n)*`,
    'm',
  ).exec(text)?.[0];
  if (!declaration || found.has(declaration)) return;
  found.add(declaration);
  // docs/journal.md and the stored journals hold the events.
  if (name !== 'JournalEvent') for (const used of new Set(declaration.match(/\b[A-Z]\w+/g))) declare(file, used, found);
}

test("the library's exports and their types", async () => {
  const index = `${ROOT}dist/index.d.ts`;
  const hookTypes = `${ROOT}dist/roles/hook-types.d.ts`;
  const names = [...withoutComments(index).matchAll(/\{(.*)\}/g)].flatMap(([, list]) =>
    list.match(/\b([A-Z]\w+|sexpr)/g),
  );
  const found = new Set();
  for (const name of names) declare(index, name, found);
  for (const [, name] of withoutComments(hookTypes).matchAll(/^export type (\w+)/gm)) declare(hookTypes, name, found);
  const declarations = [...found].map((text) =>
    text
      .replace(/^ *(private .*|#private;)\n/gm, '')
      .replace(/^(export )?(declare )?/, '')
      .trimEnd(),
  );
  await matchesFile(
    [`values: ${Object.keys(library).sort().join(' ')}`, `names: ${names.sort().join(' ')}`, ...declarations.sort()],
    'library',
  );
});

test('the commands and their flags', async () => {
  const { cli } = study();
  const commands = [...(await cli('--help')).stdout.split('Start:')[1].matchAll(/^ {2}(?!help)(\w+)/gm)].map(
    ([, name]) => name,
  );
  const lines = [];
  for (const name of commands.sort()) {
    const { stdout } = await cli([name, '--help']);
    const flags = stdout.split(/^(?= {2}-)/m).flatMap((entry) => {
      const [flag] = /^ {2}--[\w-]+( <\S+>)?/.exec(entry) ?? [];
      const choices = /\(choices:([^)]*)/.exec(entry)?.[1].match(/[\w-]+/g) ?? [];
      return flag ? [flag, ...choices.map((choice) => `${flag} ${choice}`)] : [];
    });
    lines.push(stdout.split('\n')[0], ...flags.sort());
  }
  await matchesFile(lines, 'commands');
});

function pathsIn(value, path) {
  if (typeof value !== 'object' || value === null) return [path];
  if (Array.isArray(value)) return [path, ...value.flatMap((item) => pathsIn(item, `${path}[]`))];
  return Object.entries(value).flatMap(([key, item]) =>
    pathsIn(item, `${path}.${/^([A-Z\d]|tool:)/.test(key) ? 'NAME' : key}`),
  );
}

const TWO_VARIANTS = '(dataset "groups.csv") (variant A (plan "plan.sexpr")) (variant B (plan "plan.sexpr"))';

test('the shapes of what --json prints, and of the tables', async () => {
  const folder = study({
    ...EVERY_ROLE_FILES,
    'all.sexpr': everyRolePlan(seedrandom('plan 0')).plan,
    'warned.sexpr': '(system (entry A) (agent A (role worker) (prompt "?")) (agent B (role worker) (prompt "?")))',
    's.yaml': 'percepts: [{ cli_input: hello }]\nexpectations: [{ type: tool_used, tool: respond }]',
    'other.sexpr': '(system (model default "test") (entry A) (agent A (role worker) (prompt "?")))',
    'groups.csv': 'question,Topic,label\na,T,1\nb,T,1\nc,T,1\nd,T,1\n',
    'judged.sexpr': `(experiment ${TWO_VARIANTS.replace('B (plan "plan.sexpr")', 'B (plan "other.sexpr")')} (scorer Score (pairwise test "{{ first }} {{ second }}") (against A) (labels label)) (by Topic) (require Score (at-least 0)))`,
    'many.csv': `question,label\n${Array.from({ length: 20 }, (_, n) => `${n},${n % 2}\n`).join('')}`,
    'labelled.sexpr': `(experiment ${TWO_VARIANTS.replace('groups', 'many')} (scorer Score (rubric test (criterion "?")) (labels label (variant A))))`,
    'ranked.sexpr': `(experiment ${TWO_VARIANTS} (scorer Score (pairwise test "{{ first }} {{ second }}")))`,
    'race.sexpr': `(experiment ${TWO_VARIANTS} (scorer Score (judge test "?")) (race Score))`,
    'optimize.sexpr': `(experiment ${TWO_VARIANTS} (scorer Score (judge test "?")) (optimize Score (proposer test) (tune Writer prompt) (generations 1) (children 1)))`,
    'curve.sexpr':
      '(experiment (dataset "questions.jsonl" (gold answer)) (variant A (plan "vote.sexpr")) (variant B (plan "baseline.sexpr")) (curve A) (scorer Score (match number)))',
    'classes.sexpr': `(experiment ${TWO_VARIANTS} (scorer Kind (classify test "?" (classes A B))))`,
    'each.sexpr':
      '(experiment (dataset "questions.jsonl" (gold answer)) (variant A (plan "plan.sexpr")) (variant B (plan "plan.sexpr")) (scorer Score (match exact) (each Writer)))',
  });
  await folder.run({ plan: folder.path('all.sexpr'), model: everyRoleModel, input: 'text' });
  const commands = [
    'replay latest',
    'export latest',
    'show latest',
    'init',
    'check warned.sexpr --model test',
    'graph plan.sexpr',
    'run plan.sexpr',
    'diff latest FIRST',
    'list',
    'test plan.sexpr s.yaml',
    'replay latest',
    'check each.sexpr',
    'sweep each.sexpr',
    'view latest --out page.html',
    'find latest the',
    'why latest',
    'why latest --variant A --explain 1 --reruns 12',
    'why latest --variant A --upgrade test',
    'sweep classes.sexpr',
    'sweep judged.sexpr --limit-rows 3',
    'diff latest latest',
    'sweep labelled.sexpr',
    'label latest',
    'sweep ranked.sexpr',
    'sweep race.sexpr --limit-rows 3',
    'sweep curve.sexpr --limit-rows 4',
    'frontier latest --at-least 0',
    'check optimize.sexpr',
    'optimize optimize.sexpr',
    'run missing.sexpr',
  ];
  const [{ journal: first }] = (await folder.cli('list --json')).json();
  const paths = [];
  for (const command of commands) {
    const printed = (await folder.cli(`${command.replace('FIRST', first)} --json`)).json();
    paths.push(...pathsIn(printed, command.split(' ')[0]));
    if (command.startsWith('sweep'))
      paths.push(`trials.csv ${folder.read(`${printed.journal}/trials.csv`).split('\n')[0]}`);
  }
  const isRepeated = (path) =>
    /^export\.(result|steps\[\]\.(details|output|effects\[\]\.value)|settings\[\]\.(schema|tools\[\]\.parameters))[.[]/.test(
      path,
    );
  await matchesFile([...new Set(paths)].filter((path) => !isRepeated(path)).sort(), 'json');
});

const AGENT = '(system (model default "test") (entry A) (agent A (role actor)))';

test('the shapes of the other commands, and of those whose flags change them', async () => {
  const folder = study({
    'actor.sexpr': AGENT,
    'rows.csv': 'question,answer\na,1\nb,2\n',
    'scored.sexpr':
      '(experiment (dataset "rows.csv" (gold answer)) (variant A (plan "plan.sexpr")) (scorer Score (match exact)) (scorer Judged (judge test "?")))',
  });
  const paths = [];
  const note = (name, printed) => paths.push(...pathsIn(printed, '').map((path) => `${name}: ${path}`));
  const ask = async (command) => (await folder.cli(`${command} --json`)).json();
  const noteAll = async (commands, record) => {
    for (const command of commands) {
      const printed = await ask(command.replace('RECORD', record));
      // A refusal has a shape too, which must not take the place of the command's own.
      expect(Object.keys(printed), printed.error).not.toEqual(['error']);
      note(command, printed);
    }
  };

  await ask('init');
  await noteAll(['benchmarks', 'doctor plan.sexpr --model test']);
  const { journal: run } = await ask('run plan.sexpr --model test --tag first');
  await noteAll(
    [
      'verify RECORD',
      'verify RECORD --expect 0x',
      'resume RECORD',
      'fork RECORD',
      'export RECORD --out run.json',
      'export RECORD --transcripts',
    ],
    run,
  );
  const { journal: sweep } = await ask('sweep scored.sexpr --model test');
  await noteAll(['fork RECORD --at Writer/1 --reply 1'], `${sweep}/trials/1-A/1-1`);
  await noteAll(
    [
      'report RECORD',
      'export RECORD --trials trials',
      'export RECORD --format inspect --out logs',
      'export RECORD --format calls --out calls.jsonl',
      'list',
    ],
    sweep,
  );
  note('calls.jsonl', JSON.parse(folder.read('calls.jsonl').split('\n')[0]));
  for (const command of ['export', 'show', 'resume'])
    expect(pathsIn(await ask(`${command} ${sweep}`), '')).toEqual(pathsIn(await ask(`report ${sweep}`), ''));

  await noteAll(['probe actor.sexpr --model test --goal greet --turns 1']);
  const queries = ['causal_links', 'energy_status', 'pain_history', 'system_stats', 'temporal_patterns'];
  await noteAll(queries.map((query) => `inspect latest ${query}`));

  const { child, printed, done } = folder.start('view --no-open --json');
  await until(() => printed.stdout.endsWith('}\n') || child.exitCode !== null);
  child.kill();
  note('view', (await done).json());
  await matchesFile([...new Set(paths)].sort(), 'json-other');
});
