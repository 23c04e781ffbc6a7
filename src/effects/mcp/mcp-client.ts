import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { type CallToolResult, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';
import { asText, toJson } from '../../base/json.js';
import { VERSION } from '../../base/package.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { clip, oneLine, suggest } from '../../base/text.js';
import { headersOf, withoutSecrets } from '../../models/keys.js';
import type { Workplace } from '../../sandbox/private-copy.js';
import type { McpResult, McpServer, McpTool } from './mcp-server.js';
import { ProcessTransport } from './process-transport.js';

const MAX_RESULT_CHARACTERS = 1_000_000;
const MAX_PAGES = 100;
const GOODBYE_MS = 1000;

/** One run's session with one server, which starts when it is first needed. */
export class McpClient {
  private readonly client = new Client({ name: 'sim-agent', version: VERSION });
  private transport: ProcessTransport | StreamableHTTPClientTransport | undefined;

  constructor(
    private readonly server: McpServer,
    private readonly env: NodeJS.ProcessEnv,
    private readonly place: Workplace,
  ) {}

  async tools(): Promise<McpTool[]> {
    const offered = new Map<string, McpTool>();
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor !== undefined && page < MAX_PAGES); page++) {
      const listed = await this.request(() => this.client.listTools({ cursor }, this.options));
      for (const { name, description = '', inputSchema, annotations } of listed.tools)
        offered.set(name, {
          name,
          description,
          parameters: toJson(inputSchema) as JsonObject,
          ...(annotations?.readOnlyHint && { isReadOnly: true }),
        });
      cursor = listed.nextCursor;
    }
    return this.server.tools.map((name) => {
      const tool = offered.get(name);
      if (tool) return tool;
      throw new FatalStop(
        'mcp_error',
        `The MCP server ${this.server.name} has no tool "${name}".${suggest(name, offered.keys())}`,
      );
    });
  }

  /** `beforeSending` runs once the server is known to be there. */
  async call(name: string, given: JsonObject, beforeSending: () => Promise<void>): Promise<McpResult> {
    await this.request(async () => {});
    await beforeSending();
    return this.request(async () => {
      try {
        const result = (await this.client.callTool(
          { name, arguments: this.place.reveal(given) },
          undefined,
          this.options,
        )) as CallToolResult;
        return { output: clip(resultText(result), MAX_RESULT_CHARACTERS), success: !result.isError };
      } catch (error) {
        // The server is there and says no, which the model may mend.
        const isAnswer =
          error instanceof McpError && ![ErrorCode.ConnectionClosed, ErrorCode.RequestTimeout].includes(error.code);
        if (isAnswer) return { output: error.message, success: false };
        throw error;
      }
    });
  }

  async close(): Promise<void> {
    if (this.transport instanceof StreamableHTTPClientTransport)
      await Promise.race([
        this.transport.terminateSession().catch(() => {}),
        sleep(GOODBYE_MS, undefined, { ref: false }),
      ]);
    await this.transport?.close();
  }

  private get options(): { timeout: number } {
    return { timeout: this.server.timeoutS * 1000 };
  }

  private async request<Value>(send: () => Promise<Value>): Promise<Value> {
    const { argv, folder, url = '' } = this.server;
    const isStarting = !this.transport;
    try {
      if (!this.transport) {
        this.transport = argv
          ? new ProcessTransport(this.place.enter({ argv, folder }, this.env))
          : new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: headersOf(this.server) } });
        await this.client.connect(this.transport, this.options);
      }
      return await send();
    } catch (error) {
      const cause = this.causeOf(error);
      // In a sweep, a server that cannot be had would stop every trial.
      const kind = isStarting && cause.isLasting ? FatalStop : Stop;
      throw new kind(
        'mcp_error',
        withoutSecrets(`The MCP server ${this.server.name} ${cause.text}`, Object.values(this.server.headers ?? {})),
        error,
      );
    }
  }

  private causeOf(error: unknown): { text: string; isLasting: boolean } {
    const { transport, server } = this;
    const complaint = transport instanceof ProcessTransport ? transport.complaint : '';
    if (error instanceof McpError && error.code === ErrorCode.RequestTimeout)
      return {
        text: `gave no answer within its (timeout-s ${server.timeoutS}). Resume the run to try again.${complaint}`,
        isLasting: false,
      };
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const how =
      (transport instanceof ProcessTransport && transport.ending) ||
      `failed: ${oneLine(messageOf(cause), 300).replace(/\.$/, '')}`;
    return {
      text: `${server.url ? `at ${server.url.split('?')[0]} ` : ''}${how}. Mend that, and resume the run.${complaint}`,
      isLasting: true,
    };
  }
}

/** A model is shown text, so of anything else it is only told. */
function resultText({ content = [], structuredContent }: CallToolResult): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource')
      return 'text' in part.resource ? part.resource.text : `[resource ${part.resource.uri}]`;
    return part.type === 'resource_link' ? `[resource ${part.uri}]` : `[${part.type}]`;
  });
  return parts.length > 0 ? parts.join('\n') : asText(structuredContent);
}
