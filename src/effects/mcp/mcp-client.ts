import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import { type ClientRequest, ErrorCode, McpError, ResultSchema } from '@modelcontextprotocol/sdk/types.js';
import { messageOf } from '../../base/errors.js';
import type { JsonObject } from '../../base/json.js';
import { toJson } from '../../base/json.js';
import { VERSION } from '../../base/package.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { clip, oneLine, suggest } from '../../base/text.js';
import { requireAllowedServer } from '../../models/hosts/allowed-hosts.js';
import { headersOf, redactKeyVariables } from '../../models/hosts/keys.js';
import { ModelError } from '../../models/model.js';
import type { Workplace } from '../../sandbox/programs/private-copy.js';
import { makeHttpTransport } from './http-transport.js';
import type { McpResult, McpServer, McpTool } from './mcp-server.js';
import { deleteNulls, describeResult, listResultFiles, readTools } from './mcp-shapes.js';
import { ProcessTransport } from './process-transport.js';

const MAX_RESULT_CHARACTERS = 1_000_000;
const MAX_PAGES = 100;
const GOODBYE_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The SDK's own timeout has a code that servers send too, so it cannot be told from an answer. */
class NoAnswer extends McpError {
  constructor() {
    super(ErrorCode.RequestTimeout, 'Request timed out');
  }
}

/** One run's session with one server, which starts when it is first needed. */
export class McpClient {
  private readonly client = new Client({ name: 'sim-agent', version: VERSION });
  private transport: ProcessTransport | StreamableHTTPClientTransport | undefined;
  private connection: Promise<void> | undefined;

  constructor(
    private readonly server: McpServer,
    private readonly env: NodeJS.ProcessEnv,
    private readonly place: Workplace,
  ) {}

  async tools(): Promise<McpTool[]> {
    const offered = await this.request(() => this.listTools());
    return this.server.tools.map((name) => {
      const tool = offered.get(name);
      if (tool) return toJson(tool) as McpTool & JsonObject;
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
        const result = await this.ask({ method: 'tools/call', params: { name, arguments: this.place.reveal(given) } });
        const output = clip(describeResult(result), MAX_RESULT_CHARACTERS);
        const parts = this.server.withholdsFiles ? [] : listResultFiles(result, output.length);
        return { output, success: !result.isError, ...(parts.length > 0 && { parts }) };
      } catch (error) {
        // The server is there and says no, which the model may mend. No code tells that, since servers use them all.
        const isAnswer = error instanceof McpError && !(error instanceof NoAnswer) && this.client.transport;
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

  /** Reads pages until it has every declared tool. */
  private async listTools(): Promise<Map<string, McpTool>> {
    const offered = new Map<string, McpTool>();
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    while (!cursors.has(cursor) && cursors.size < MAX_PAGES) {
      cursors.add(cursor);
      const page = await this.ask({ method: 'tools/list', params: { cursor } });
      for (const tool of readTools(page)) offered.set(tool.name, tool);
      if (typeof page.nextCursor !== 'string' || this.server.tools.every((name) => offered.has(name))) break;
      cursor = page.nextCursor;
    }
    return offered;
  }

  private async ask(request: ClientRequest): Promise<JsonObject> {
    return (await this.limitTime((options) => this.client.request(request, ResultSchema, options))) as JsonObject;
  }

  private async limitTime<Value>(send: (options: RequestOptions) => Promise<Value>): Promise<Value> {
    const control = new AbortController();
    const { signal } = control;
    const timer = setTimeout(() => control.abort(new NoAnswer()), this.server.timeoutS * 1000);
    // The SDK heeds the signal for a request, but not for the notification that ends the greeting.
    const late = once(signal, 'abort').then(() => Promise.reject(signal.reason));
    try {
      return await Promise.race([send({ signal, timeout: LONGEST_TIMER_MS }), late]);
    } finally {
      clearTimeout(timer);
    }
  }

  private async connect(): Promise<void> {
    const { argv, folder, url = '' } = this.server;
    requireAllowedServer(this.server);
    const transport = argv
      ? new ProcessTransport(this.place.enter({ argv, folder }, this.env))
      : makeHttpTransport(url, headersOf(this.server));
    this.transport = transport;
    // The SDK calls this before it checks a message, and it refuses a greeting with a null in it.
    transport.onmessage = (message) => {
      if ('result' in message && !this.client.getServerVersion()) deleteNulls(message.result);
    };
    await this.limitTime((options) => this.client.connect(transport, options));
  }

  private async request<Value>(send: () => Promise<Value>): Promise<Value> {
    const isStarting = !this.connection;
    try {
      this.connection ??= this.connect();
      await this.connection;
      return await send();
    } catch (error) {
      const cause = this.causeOf(error);
      // In a sweep, a server that cannot be had would stop every trial.
      const kind = isStarting && cause.isLasting ? FatalStop : Stop;
      throw new kind('mcp_error', this.redact(`The MCP server ${this.server.name} ${cause.text}`), error);
    }
  }

  private redact(text: string): string {
    return redactKeyVariables(text, Object.values(this.server.headers ?? {}));
  }

  private causeOf(error: unknown): { text: string; isLasting: boolean } {
    const { transport, server } = this;
    const complaint = transport instanceof ProcessTransport ? transport.complaint : '';
    if (error instanceof NoAnswer)
      return {
        text: `gave no answer within its (timeout-s ${server.timeoutS}). Resume the run to try again.${complaint}`,
        isLasting: false,
      };
    const at = server.url ? `at ${server.url.split('?')[0]} ` : '';
    // Of a header, a proxy or a redirect, with its own cure.
    if (error instanceof ModelError) return { text: `${at}failed. ${error.message}`, isLasting: true };
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const how =
      (transport instanceof ProcessTransport && transport.ending) ||
      `failed: ${oneLine(this.redact(messageOf(cause)), 300).replace(/\.$/, '')}`;
    return {
      text: `${at}${how}. Mend that, and resume the run.${complaint}`,
      isLasting: true,
    };
  }
}
