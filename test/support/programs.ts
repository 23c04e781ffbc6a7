import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { program } from './servers.ts';
import { eventsOf, launch, ROOT, study } from './study.ts';

/** A program of one of the environments that .ci/install-frameworks makes. A missing one fails the test. */
export function findFramework(folder, name) {
  const path = `${ROOT}.servers/${folder}/bin/${name}`;
  if (!existsSync(path)) throw new Error(`This test needs ${path}. Run .ci/install-frameworks.`);
  return path;
}

/** Runs a command where nothing but a loopback of its own can be reached, since frameworks send telemetry. */
export function launchOffline(command, { env = {}, ...options } = {}) {
  const args = ['-rn', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...command];
  return launch(program('unshare'), args, { ...options, env: { PATH: `${process.env.PATH}:/usr/sbin`, ...env } }).done;
}

/** The start of a script that speaks to the endpoint. `post` gives the status and the body, and `ask` the reply's text. */
export const CLIENT = `
  const { OPENAI_BASE_URL: url, OPENAI_API_KEY: key } = process.env;
  const post = async (body, path = '/chat/completions', headers = { authorization: 'Bearer ' + key }) => {
    const response = await fetch(url + path, { method: 'POST', headers, body: typeof body === 'string' ? body : JSON.stringify(body) });
    return { status: response.status, body: await response.json() };
  };
  const said = (content) => [{ role: 'user', content }];
  const ask = async (content, more) => (await post({ model: 'any', messages: said(content), ...more })).body.choices?.[0].message.content;
`;

export const programPlan = (more = '', model = '"function:model.mjs"') =>
  `(system (model default ${model}) (entry Mine) (agent Mine (role program) (command "node" "agent.mjs") ${more}))`;

const OFFICIAL_CLIENTS = `
  import Anthropic from '@anthropic-ai/sdk';
  import OpenAI from 'openai';
  const [openai, anthropic, model] = [new OpenAI(), new Anthropic(), 'any'];
  const said = (content) => [{ role: 'user', content }];
  const tool = (name) => ({ name, parameters: { type: 'object', properties: { order: { type: 'string' } } } });
`;

/** A program whose `script` has the official clients, and returns what it saw. `see` runs it, and gives that too. */
export function withClients(script, { model = '"function:model.mjs"', system = '', agent = '', files = {} } = {}) {
  const user = study({
    'plan.sexpr': programPlan(agent, model).replace('(entry', `${system} (entry`),
    'agent.mjs': `${OFFICIAL_CLIENTS} console.log(JSON.stringify(await (async () => { ${script} })()));`,
    ...files,
  });
  symlinkSync(`${ROOT}test/integration/agents/node_modules`, user.path('node_modules'));
  const see = async () => {
    const result = await user.run();
    if (result.error) throw new Error(result.error);
    const warnings = eventsOf(result.journal).flatMap(({ type, text }) => (type === 'warning' ? text : []));
    return { ...result, seen: JSON.parse(result.output), warnings };
  };
  return { ...user, see };
}

/** A process that has ended may wait a moment to be collected. */
export function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    return !existsSync('/proc') || !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/**
 * An MCP server that keeps a sum. `add` changes it, `total` only reads it, and `where` gives its folder.
 * It logs each `add` to the file that ADDS names, and never answers one while the file that HOLD names exists.
 */
export const SUM_SERVER = `
  import { appendFileSync, existsSync } from 'node:fs';
  import { createInterface } from 'node:readline';
  let sum = 0;
  const tool = (name, annotations) => ({ name, annotations, inputSchema: { type: 'object' } });
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line);
    if (params?.name === 'add') {
      sum += params.arguments.n;
      if (process.env.ADDS) appendFileSync(process.env.ADDS, params.arguments.n + '\\n');
      if (existsSync(process.env.HOLD ?? '')) continue;
    }
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'sum', version: '1' } },
      'tools/list': { tools: [tool('add'), tool('total', { readOnlyHint: true }), tool('where', { readOnlyHint: true })] },
      'tools/call': { content: [{ type: 'text', text: params?.name === 'where' ? process.cwd() : String(sum) }] },
    }[method];
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
  }`;

export const SUM_DECLARATION = '(mcp sum (command "node" "server.mjs") (tools add total where))';
