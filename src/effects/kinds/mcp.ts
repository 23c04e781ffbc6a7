import type { Json, JsonObject } from '../../base/json.js';
import type { ToolSpec } from '../../models/model.js';
import type { Effects } from '../effects.js';
import type { McpClient } from '../mcp/mcp-client.js';
import type { McpResult, McpServer } from '../mcp/mcp-server.js';

/** The declared tools with their schemas, in the declared order. */
export function listMcpTools(effects: Effects, server: McpServer): Promise<ToolSpec[]> {
  return performOn(effects, server, `${server.name}: its tools`, { tools: server.tools }, (client) => client.tools());
}

/** A result depends on the server's state, so no other run's stands for it. */
export function callMcpTool(effects: Effects, server: McpServer, tool: string, given: JsonObject): Promise<McpResult> {
  return performOn(effects, server, `${server.name}: ${tool}`, { arguments: given, tool }, (client) =>
    client.call(tool, given),
  );
}

function performOn<Value extends Json>(
  effects: Effects,
  server: McpServer,
  label: string,
  request: JsonObject,
  work: (client: McpClient) => Promise<Value>,
): Promise<Value> {
  return effects.perform({
    kind: 'mcp',
    label,
    request: { ...request, server: server.name },
    fsync: true,
    async perform({ connections, interrupts, models }) {
      // The SDK is slow to load, and a replay needs no server.
      const loaded = await import('../mcp/mcp-client.js');
      const client = connections.of(server, () => new loaded.McpClient(server, models.environmentWithoutKeys()));
      return { value: await interrupts.race(work(client)) };
    },
  });
}
