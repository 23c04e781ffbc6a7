import type { Json, JsonObject } from '../../base/json.js';
import type { JournalWriter } from '../../journal/writer.js';
import type { Effect } from '../effect.js';
import type { Effects } from '../effects.js';
import type { McpResult, McpServer, McpTool } from '../mcp/mcp-server.js';
import type { McpSession } from '../mcp/mcp-session.js';

/** The declared tools with their schemas, in the declared order. */
export function listMcpTools(effects: Effects, server: McpServer): Promise<McpTool[]> {
  const effect = { label: `${server.name}: its tools`, request: { tools: server.tools } };
  return performOn(effects, server, effect, (client) => client.tools());
}

/** A result depends on the server's state, so no other run's stands for it. */
export function callMcpTool(
  effects: Effects,
  server: McpServer,
  { name, isReadOnly }: Pick<McpTool, 'name' | 'isReadOnly'>,
  given: JsonObject,
): Promise<McpResult> {
  const label = `${server.name}: ${name}`;
  return performOn(effects, server, { label, request: { arguments: given, tool: name } }, async (client, journal) => {
    // A kill may come between the call and its answer, and a resume has to know of the call.
    const result = await client.call({ name, isReadOnly }, given, async () => {
      if (isReadOnly) return;
      journal?.append({ label, type: 'change' });
      await journal?.sync();
    });
    if (!result.parts) return result;
    const parts = result.parts.map(({ data = '', ...part }) => {
      journal?.keepFile(Buffer.from(data, 'base64'));
      return part;
    });
    return { ...result, parts };
  });
}

function performOn<Value extends Json>(
  effects: Effects,
  server: McpServer,
  { label, request }: Pick<Effect, 'label' | 'request'>,
  work: (client: McpSession, journal: JournalWriter | undefined) => Promise<Value>,
): Promise<Value> {
  return effects.perform({
    kind: 'mcp',
    label,
    request: { ...request, server: server.name },
    fsync: true,
    async perform(outside) {
      const { connections, interrupts, journal } = outside;
      // The SDK is slow to load, and a replay needs no server.
      const [loaded, { openWorkplace }] = await Promise.all([
        import('../mcp/mcp-session.js'),
        import('../workplace.js'),
      ]);
      const place = await openWorkplace(effects, server.argv ? outside : { ...outside, sweep: undefined });
      const client = connections.of(server, () => new loaded.McpSession(server, place));
      const value = place.conceal(await interrupts.race(work(client, journal)));
      place.check();
      return { value };
    },
  });
}
