import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, ROOT, study } from '../support/study.ts';

const SCRIPT = `import { type RunResult, SimAgent } from 'sim-agent';
const result: RunResult = await new SimAgent({ plan: 'study/plan.sexpr', seed: 7 }).run();
// @ts-expect-error The types are real, so this is caught.
result.nothing;
console.log((await SimAgent.replay(result.journal)).status);
`;

const [, FIRST_COMMAND] = /^```sh\n(.*)/m.exec(readFileSync(`${ROOT}README.md`, 'utf8'));

async function succeeds(cwd, program, ...args) {
  const env = { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS };
  const { code, stdout, stderr } = await launch(program, args, { cwd, env }).done;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

test.each([
  [
    'a packed file',
    async (dir) => join(dir, (await succeeds(dir, 'npm', 'pack', '--silent', `git+file://${ROOT}`)).trim()),
  ],
  ['a git URL', async () => `git+file://${ROOT}`],
])('the last commit, installed from %s, works in an empty folder', async (_, locate) => {
  const { dir, path } = study({ 'package.json': '{}', 'script.mts': SCRIPT });
  await succeeds(dir, 'npm', 'install', '--prefer-offline', '--no-audit', await locate(dir));
  expect(await succeeds(dir, 'bash', '-c', FIRST_COMMAND)).toMatch(/^vote +0\.533/m);
  const megabytes = Number.parseInt(await succeeds(dir, 'du', '-sm', '--apparent-size', 'node_modules'), 10);
  expect(megabytes).toBeLessThan(100);
  const output = await succeeds(path('study'), 'npx', 'sim-agent', 'run', 'plan.sexpr');
  expect(await succeeds(path('study'), 'npx', 'sim-agent', 'replay', 'latest')).toBe(output);
  const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
  await succeeds(
    dir,
    process.execPath,
    tsc,
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    'script.mts',
  );
  expect(await succeeds(dir, 'npx', 'tsx', 'script.mts')).toBe('completed\n');
});
