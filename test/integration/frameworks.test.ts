import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { SimAgent } from 'sim-agent';
import { expect, test } from 'vitest';
import { findFramework, launchOffline } from '../support/programs.ts';
import { BIN, ROOT, study } from '../support/study.ts';

const AGENTS = `${ROOT}test/integration/agents`;
/** Each run has a network of its own, so the port is free. */
const DESK_PORT = '8123';

/** Runs a program against the order desk's model. Its home is its folder, since frameworks keep caches there. */
async function runOffline(argv, script, more = {}) {
  const user = study({
    'plan.sexpr': `(system (model default "openai:mine" (host "http://127.0.0.1:${DESK_PORT}/v1")) (entry Mine)
      (agent Mine (role program) (command ${argv.map((word) => JSON.stringify(word)).join(' ')}) (timeout-s 200)))`,
    [script]: readFileSync(`${AGENTS}/${script}`),
  });
  symlinkSync(`${AGENTS}/node_modules`, user.path('node_modules'));
  const run = [process.execPath, BIN, 'run', 'plan.sexpr', '--input', 'Where is A-17?', '--json'];
  const { json, stderr } = await launchOffline([process.execPath, `${ROOT}test/support/order-desk.mjs`, ...run], {
    cwd: user.dir,
    env: { DESK_PORT, HOME: user.path('home'), ...more },
  });
  const { printed, ...server } = json();
  const result = JSON.parse(printed);
  expect(result.error, stderr).toBeNull();
  return { user, result, ...server };
}

function findRunner(script) {
  if (script.endsWith('.py')) return findFramework('frameworks', 'python');
  // Vercel's AI SDK asks for a newer Node than sim-agent does.
  if (script.endsWith('.mjs'))
    return process.version.startsWith('v24') ? process.execPath : `${ROOT}.servers/node24/bin/node`;
  return 'sh';
}

test.each([
  ['the OpenAI Agents SDK', 'agents_sdk_agent.py', []],
  ['the OpenAI Agents SDK, with a stream and previous_response_id,', 'agents_sdk_stream.py', []],
  ['pydantic-ai', 'pydantic_ai_agent.py', []],
  ['DSPy', 'dspy_agent.py', []],
  ["Vercel's AI SDK", 'vercel-agent.mjs', ['generate']],
  ["Vercel's AI SDK, with a stream,", 'vercel-agent.mjs', ['stream']],
  ["smolagents' ToolCallingAgent", 'smolagents_agent.py', ['ToolCallingAgent']],
  ["smolagents' CodeAgent", 'smolagents_agent.py', ['CodeAgent']],
  ['LiteLLM', 'litellm_agent.py', ['openai/gpt-5']],
  ["LiteLLM, in Anthropic's API,", 'litellm_agent.py', ['anthropic/claude-sonnet-4-5']],
  ['mini-swe-agent', 'mini.sh', []],
])(
  '%s runs a tool loop unchanged, is counted as the server counts, and replays once it is deleted',
  async (_, script, args) => {
    const env = script === 'mini.sh' ? { MINI: findFramework('mini-swe-agent', 'mini') } : {};
    const { user, result, counted, requests } = await runOffline([findRunner(script), script, ...args], script, env);
    expect(result.output).toMatch(/Né: A-17 has shipped$/);
    expect([result.usage, counted.calls]).toMatchObject([counted, 2]);
    // The model is given its own thinking back with its call, whatever the framework made of that.
    for (const { tool_calls, reasoning_content } of requests[1].messages)
      if (tool_calls) expect(reasoning_content).toBe('The user wants an order.');
    rmSync(user.path(script));
    expect(await SimAgent.replay(user.path(result.journal.replace(user.dir, '')))).toMatchObject({
      digest: result.digest,
      output: result.output,
    });
  },
);

test('LiteLLM knows a prompt that is too long in each of the three APIs', async () => {
  const script = 'long_prompt_agent.py';
  const { result } = await runOffline([findRunner(script), script], script);
  expect(result.output.match(/(?<=^raised ).*/gm)).toEqual(Array(3).fill('ContextWindowExceededError'));
});
