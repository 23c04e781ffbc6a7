import type { Module } from '../../base/modules.js';
import type { Key } from '../../journal/key.js';
import type { Model, ToolSpec } from '../../models/model.js';

/** A user's program, whose requests to a model become calls of its agent. */
export interface ProgramCall {
  argv: string[];
  folder: string;
  /** The names in its `(env …)`. */
  env?: string[];
  files: Module['files'];
  /** Only with `(in environment)`. */
  inEnvironment?: { mounted: string[] };
  timeoutS: number;
  maxCalls: number;
  /** It answers, unless a request names one of `declared`. */
  model: Model;
  declared: Map<string, Model>;
  /** The plan's, which answers requests for embeddings. */
  embedder?: Model;
  /** Asks for the arguments of a tool that has to be called. */
  forcedTool(tool: ToolSpec): string;
}

export interface ProgramRun extends ProgramCall {
  input: string;
  key: Key;
  /** Takes the keys of its calls, in the order in which they count. */
  nested: string[];
}
