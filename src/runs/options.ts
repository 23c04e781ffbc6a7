import { messageOf, SimAgentError } from '../base/errors.js';
import { type Json, type JsonObject, toJson } from '../base/json.js';
import type { Policy } from '../journal/format.js';
import type { EventListener } from '../journal/writer.js';
import type { GivenModel } from '../models/model.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import type { Sexpr } from '../syntax/sexpr.js';

/** How a run is watched and stopped. None of it changes what the run does. */
export interface LiveOptions {
  /** Sees each event after it is written. */
  onEvent?: EventListener;
  /** Ends the run as `interrupted`. */
  signal?: AbortSignal;
  /** Adds the stack trace of a hook or a function model to `error`. */
  dev?: boolean;
  /** How many calls may be in flight at once. The default is 1. */
  jobs?: number;
  /** How often a failed call is tried again, whatever the plan says. */
  retries?: number;
  /** For a resume or a fork: a model's server has only moved, so its replies from the old host still count. */
  serverMoved?: boolean;
  /** Hosts that keys and headers may go to, besides their own services' and this machine. */
  allowHosts?: string[];
}

/** What `list` and the workbench show beside a record. A fork does not inherit them. */
export interface Annotations {
  tags?: string[];
  note?: string;
}

export interface RunOptions extends LiveOptions, SandboxOptions, Annotations {
  /** The path of a plan. Give this or `source`. */
  plan?: string;
  /** The text of a plan. Its paths are relative to the working folder. */
  source?: string | Sexpr;
  /** Any JSON value. */
  input?: unknown;
  /** @internal Where the paths in the input start from. The default is the working folder. */
  inputFolder?: string;
  /** The default is 0. */
  seed?: number;
  params?: JsonObject;
  /** Replaces every agent's model: a model string, a declared name or a function. */
  model?: string | GivenModel;
  /** The default is `journal`. */
  journalDir?: string;
  /** Whether to write the journal's `agents/` folder. The default is true. */
  transcripts?: boolean;
  /** A folder of replies that runs share. */
  cache?: string;
  /** How approvals are settled. The default is `auto_approve` in a scenario, and else `ask`. */
  policy?: Policy;
}

export interface ForkOptions extends RunOptions {
  /** For a scenario: the model of its driver, and the one that sums it up. */
  driverModel?: string;
  roundup?: string;
  /** The key of a call, or its start, like `Critic/1`. `model` and `seed` then apply to that call alone. */
  at?: string;
  /** With `at`: the text that takes the place of the model's reply. */
  reply?: string;
}

/** It takes `params`, `model`, `policy`, `driverModel` and `roundup` only as the run had them, to confirm a stranger's. */
export interface ResumeOptions
  extends LiveOptions,
    SandboxOptions,
    Pick<ForkOptions, 'params' | 'policy' | 'driverModel' | 'roundup'> {
  /** Higher values for run-wide limits, such as `{ max_cost_usd: 100 }`. */
  limits?: Record<string, number>;
  /** Where the plan is now, if it has moved without its journal, or if the record is not your own. */
  plan?: string;
  /** The same text again, if the plan was given as text. */
  source?: string | Sexpr;
  /** Takes the run from a process on another machine, which must have ended. */
  takeOver?: boolean;
  /** Runs it from its beginning on new MCP servers, and reuses its replies. */
  startOver?: boolean;
  /** Says that its MCP servers still have what its calls changed, so that it goes on without repeating them. */
  stateKept?: boolean;
  /** The same function again, if the run's model was one. */
  model?: string | GivenModel;
  /** The default is the one that the run began with. */
  cache?: string;
}

export interface ReplayOptions {
  /** Runs this plan and its hooks against the recorded replies. */
  plan?: string;
  /** The digest that the run must have. */
  expect?: string;
  /** Rejects even a record of an earlier version, if today's rules do not reproduce it. */
  strict?: boolean;
}

export function jsonOption(name: string, value: unknown): Json {
  try {
    return toJson(value ?? null, name);
  } catch (error) {
    throw new SimAgentError(`The option ${name} cannot be journalled: ${messageOf(error)}. Give plain JSON values.`);
  }
}
