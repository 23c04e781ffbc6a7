import { canonicalJson } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import { callMcpTool, listMcpTools } from '../../effects/kinds/mcp.js';
import type { McpServer } from '../../effects/mcp/mcp-server.js';
import { listFolders, parseArgv } from '../../kit/commands/command.js';
import { parseTimeout } from '../../kit/commands/isolation.js';
import { readEnv } from '../../kit/commands/variables.js';
import type { Definition } from '../../kit/definition.js';
import { readHeaders, readHost } from '../../models/read-options.js';
import type { Field } from '../../syntax/fields.js';
import type { Tool } from './mind.js';

const DEFAULT_TIMEOUT_S = 60;

/** `(mcp NAME (command …) (tools …))`, or with `(url "…")` in place of the command. */
export function readServer(field: Field, { scope }: Definition): McpServer {
  const name = field.at(0).word()?.text ?? '';
  const fields = field.fields(`The MCP server ${name}`, 1);
  const [command, urlField] = [fields.get('command'), fields.get('url')];
  if (!command === !urlField)
    field.error('An MCP server has either (command "PROGRAM" …) or (url "…"). Give it one of them.');
  const url = readHost(urlField);
  if (url !== undefined && !/^https?:\/\//i.test(url))
    urlField?.error('Write the whole address, like "http://127.0.0.1:3001/mcp".');
  if (command) fields.each('header')[0]?.error('A header is for a server with a (url "…"). Remove it.');
  else fields.each('env')[0]?.error('(env …) is for a server with a (command …). Use (header NAME VARIABLE).');
  const server = {
    name,
    argv: command && parseArgv(command),
    folder: scope.sources.folder,
    env: readEnv(fields),
    url,
    headers: readHeaders(fields.each('header')),
    tools:
      fields
        .require('tools')
        ?.words()
        .map(({ text }) => text) ?? [],
    timeoutS: parseTimeout(fields) ?? DEFAULT_TIMEOUT_S,
    confirm: fields.get('confirm')?.boolean(),
    ...(fields.get('files')?.boolean() === false && { withholdsFiles: true as const }),
  };
  fields.finish();
  if (server.argv) scope.needs.serverFolders.push(...listFolders(server.argv, scope.sources));
  return server;
}

/** The tools of each server that a subject has listed. A fresh subject gets fresh servers. */
class ListedTools {
  readonly byServer = new Map<string, Tool[]>();
}

export async function servedTools(servers: McpServer[], effects: Effects): Promise<Tool[]> {
  const tools: Tool[] = [];
  for (const server of servers) {
    const { byServer } = effects.shared(ListedTools);
    const id = canonicalJson(server);
    if (!byServer.has(id)) byServer.set(id, await listed(server, effects));
    tools.push(...(byServer.get(id) ?? []));
  }
  return tools;
}

async function listed(server: McpServer, effects: Effects): Promise<Tool[]> {
  // The run keeps one connection for each such object.
  const session = { ...server };
  return (await listMcpTools(effects, session)).map(({ name, description, parameters, isReadOnly }) => ({
    name,
    description,
    schema: parameters,
    confirm: server.confirm,
    run: (given, inner) => callMcpTool(inner, session, { name, isReadOnly }, given),
  }));
}
