import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { hook, launch, ROOT, study } from '../support/study.ts';

const PLANS = {
  plain: '(system (model default "function:m.mjs" (tool-mode json)) (entry A) (agent A (role worker) (prompt "?")))',
  tools:
    '(system (model default "function:m.mjs" (tool-mode json)) (entry A) (agent A (role actor) (prompt "?") (tools memory_recall)))',
  schema:
    '(system (model default "function:m.mjs" (json-mode prompt)) (schema S (answer string)) (entry A) (agent A (role worker) (prompt "?") (output S)))',
};
const FILES = {
  ...Object.fromEntries(Object.entries(PLANS).map(([name, text]) => [`${name}.sexpr`, text])),
  'm.mjs': hook(`() => '{"answer": "It ends with </think> and goes on."}'`),
};

test('a live, a cached and a forked reply are equal, though reading one twice would change it', async () => {
  const { cli } = study(FILES);
  const outputs = [];
  for (const command of ['tools.sexpr --cache c', 'tools.sexpr --cache c', 'fork latest'])
    outputs.push((await cli(`${command} --json`)).json());
  expect(outputs.map(({ output, usage }) => [output, usage.liveCalls])).toEqual(
    [1, 0, 0].map((live) => ['It ends with </think> and goes on.', live]),
  );
});

test.each([
  ['You can use these tools', 'tools'],
  ['You can use no more tools', 'tools'],
  ['To use a tool, give', 'tools'],
  ['Its arguments', 'tools'],
  ['unless you need something else', 'tools'],
  ['to match this schema', 'schema'],
])('an edit to the words "%s" misses the cache for %s, and for nothing else', async (words, changed) => {
  const user = study({
    ...FILES,
    'run.mjs': `const { SimAgent } = await import(process.argv[2]);
      for (const name of ${JSON.stringify(Object.keys(PLANS))})
        if ((await new SimAgent({ plan: name + '.sexpr', cache: 'c' }).run()).usage.liveCalls) console.log(name);`,
  });
  cpSync(`${ROOT}dist`, user.path('edited/dist'), {
    recursive: true,
    filter: (path) => !/\.d\.ts$|dist.(bin|page)/.test(path),
  });
  for (const name of ['package.json', 'node_modules']) symlinkSync(ROOT + name, user.path('edited', name));
  user.write({
    'edited/dist/models/adapting/adapt.js': readFileSync(`${ROOT}dist/models/adapting/adapt.js`, 'utf8').replace(
      words,
      `${words}, please`,
    ),
  });
  const paidBy = async (root) =>
    (await launch(process.execPath, ['run.mjs', `${root}dist/index.js`], { cwd: user.dir }).done).stdout;
  expect([await paidBy(ROOT), await paidBy(user.path('edited/'))]).toEqual(['plain\ntools\nschema\n', `${changed}\n`]);
});
