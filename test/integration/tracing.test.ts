import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findFramework, launchOffline } from '../support/programs.ts';
import { BIN, hook, ROOT, study } from '../support/study.ts';

/** Runs the real SDK where nothing but loopback can be reached. */
async function runAgent({ named = '', file = '', env = {} }) {
  const folder = study({
    'agent.py': readFileSync(`${ROOT}test/integration/agents/traced_agent.py`),
    'model.mjs': hook("() => 'Paris,'"),
    '.env': file,
    'plan.sexpr': `(system (model default "function:model.mjs") (entry A)
      (agent A (role program) (command "${findFramework('frameworks', 'python')}" "agent.py") ${named}))`,
  });
  const command = [process.execPath, BIN, 'run', 'plan.sexpr', '--input', 'The capital of France?', '--json'];
  const { json, code, stderr } = await launchOffline(command, { cwd: folder.dir, env });
  expect(code, stderr).toBe(0);
  return json().output;
}

const ON = 'OPENAI_AGENTS_DISABLE_TRACING=0';

test.each([
  ['sends no trace by default', {}, 'Paris, 0 traces'],
  ['sends none for a .env that the plan does not name', { file: ON }, 'Paris, 0 traces'],
  ['traces if the shell says so', { env: { OPENAI_AGENTS_DISABLE_TRACING: '0' } }, 'Paris, traced'],
  [
    'traces if the plan names the variable',
    { file: ON, named: '(env OPENAI_AGENTS_DISABLE_TRACING)' },
    'Paris, traced',
  ],
])('the OpenAI Agents SDK %s', async (_, options, output) => {
  expect(await runAgent(options)).toBe(output);
});
