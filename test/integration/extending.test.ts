import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { launch, ROOT, study } from '../support/study.ts';

test('the role, the provider and the effect of docs/extending.md compile, run and replay', async () => {
  const { path, write, read, dir } = study();
  for (const name of ['src', 'package.json', 'tsconfig.json']) cpSync(ROOT + name, path(name), { recursive: true });
  symlinkSync(`${ROOT}node_modules`, path('node_modules'));
  const blocks = [...readFileSync(`${ROOT}docs/extending.md`, 'utf8').matchAll(/^```ts\n\/\/ (\S+)\n([\s\S]*?)^```/gm)];
  write(Object.fromEntries(blocks.map(([, file, code]) => [file, code])));
  const edit = (file, imported, before, after) => write({ [file]: imported + read(file).replace(before, after) });
  edit('src/roles/roles.ts', "import { shorter } from './shorter.js';\n", /ROLES = \{/, '$& shorter,');
  edit(
    'src/models/providers/providers.ts',
    "import { echoProvider } from './echo.js';\n",
    /PROVIDERS.* = \[/,
    '$&echoProvider,',
  );
  edit('src/journal/effect-kinds.ts', '', /EFFECT_KINDS = \{/, '$& clock: {},');
  edit(
    'src/roles/shorter.ts',
    "import { readClock } from '../effects/kinds/clock.js';\n",
    'output: kept.text',
    '$&, details: await readClock(effects)',
  );
  write({
    'try.mjs': `import { SimAgent } from './dist/index.js';
      const source = '(system (model default "echo:any") (entry A) (agent A (role shorter) (prompt "Hello")))';
      const first = await new SimAgent({ source }).run();
      console.log(JSON.stringify([first, await SimAgent.replay(first.journal)]));`,
  });

  const node = (script) => launch(process.execPath, [script], { cwd: dir }).done;
  expect(await node(`${ROOT}node_modules/typescript/bin/tsc`)).toMatchObject({ code: 0, stdout: '' });
  const [first, replayed] = (await node('try.mjs')).json();
  expect(first).toMatchObject({ output: 'Hello', usage: { calls: 2 }, details: { A: expect.any(Number) } });
  expect(replayed).toMatchObject({ digest: first.digest, details: first.details });
});
