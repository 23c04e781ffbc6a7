import type { Json, JsonObject } from '../../base/json.js';
import { findMark } from '../../base/secrets/redaction.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { oneLine } from '../../base/text.js';
import type { Workplace } from '../../sandbox/programs/private-copy.js';
import { describeUnset, describeWithheld, ProgramEnvironment } from '../../sandbox/programs/program-environment.js';
import { McpClient } from './mcp-client.js';
import type { McpResult, McpServer, McpTool } from './mcp-server.js';

/** A client whose server gets only the variables that it may. What fails for want of another stops the run. */
export class McpSession {
  private readonly client: McpClient;
  /** A server at an address has none of ours. */
  private readonly environment: ProgramEnvironment | undefined;

  constructor(
    private readonly server: McpServer,
    place: Workplace,
  ) {
    this.environment = server.argv && new ProgramEnvironment(server);
    if (this.environment?.unset.length)
      throw new FatalStop('mcp_error', `The MCP server ${server.name} ${describeUnset(this.environment.unset)}`);
    this.client = new McpClient(server, this.environment?.variables ?? {}, place);
  }

  tools(): Promise<McpTool[]> {
    return this.addCure(this.client.tools());
  }

  async call(
    { name, isReadOnly }: Pick<McpTool, 'name' | 'isReadOnly'>,
    given: JsonObject,
    beforeSending: () => Promise<void>,
  ): Promise<McpResult> {
    const told = JSON.stringify(given);
    // A model that read a file and writes it back would replace the secret in it.
    const mark = isReadOnly ? undefined : findMark(told);
    if (mark)
      return {
        output: `Not called: ${mark} stands for a secret, and could overwrite it. Leave it out.`,
        success: false,
      };
    const result = await this.addCure(this.client.call(name, given, beforeSending), [told]);
    const wanted = result.success ? [] : (this.environment?.findNamed(result.output) ?? []);
    const lacking = wanted.filter((variable) => !told.includes(variable));
    if (lacking.length === 0) return result;
    // The model would answer without the tool, and be scored on that.
    throw new Stop(
      'mcp_error',
      `The MCP server ${this.server.name} failed to run ${name}. ${describeWithheld(lacking)} It said: ${oneLine(result.output, 300)}`,
    );
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private async addCure<Value extends Json>(work: Promise<Value>, told: string[] = []): Promise<Value> {
    try {
      return await work;
    } catch (error) {
      if (!(error instanceof Stop)) throw error;
      const cure = this.environment?.explainFailure(error.message, told);
      if (cure) error.message += `\n${cure}`;
      throw error;
    }
  }
}
