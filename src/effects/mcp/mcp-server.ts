import type { FilePart } from '../../journal/files/file-ref.js';
import type { ToolSpec } from '../../models/model.js';

/** A server as a plan declares it. It has a command or an address. */
export interface McpServer {
  name: string;
  argv: string[] | undefined;
  folder: string;
  /** The names in its `(env …)`. */
  env?: string[];
  url: string | undefined;
  /** The variable that holds each header's value. */
  headers: Record<string, string> | undefined;
  /** Those that a model may see. */
  tools: string[];
  timeoutS: number;
  confirm: boolean | undefined;
  /** `(files false)`: a model is only told of the images that a tool returns. */
  withholdsFiles?: true;
}

/** `isReadOnly` is the server's own word that the tool changes nothing. */
export type McpTool = ToolSpec & { isReadOnly?: true };

export type McpResult = { output: string; success: boolean; parts?: FilePart[] };
