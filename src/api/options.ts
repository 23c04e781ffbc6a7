import { inspect } from 'node:util';
import { messageOf, SimAgentError } from '../base/errors.js';
import { isObject, type Json, type JsonObject, toJson } from '../base/json.js';
import { clip, suggest } from '../base/text.js';
import type { Policy, Priority } from '../journal/format.js';
import { POLICIES, PRIORITIES } from '../journal/format.js';
import type { EventListener, Listeners } from '../journal/writer.js';
import type { FunctionModel } from '../models/model.js';
import type { Surroundings } from '../runner/setup.js';
import { BACKENDS, type BackendName } from '../sandbox/backend.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';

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
}

export interface RunOptions extends LiveOptions, SandboxOptions {
  /** The path of a plan. Give this or `source`. */
  plan?: string;
  /** The text of a plan. Its paths are relative to the working folder. */
  source?: string;
  /** Any JSON value. */
  input?: unknown;
  /** The default is 0. */
  seed?: number;
  params?: JsonObject;
  /** Replaces every agent's model: a model string, a declared name or a function. */
  model?: string | FunctionModel;
  /** The default is `journal`. */
  journalDir?: string;
  /** Whether to write the journal's `agents/` folder. The default is true. */
  transcripts?: boolean;
  /** A folder of replies that runs share. */
  cache?: string;
  /** How approvals are settled. The default is `auto_approve` in a scenario, and else `ask`. */
  policy?: Policy;
}

export interface ResumeOptions extends LiveOptions, SandboxOptions {
  /** Higher values for run-wide limits, such as `{ max_cost_usd: 100 }`. */
  limits?: Record<string, number>;
  /** The same function again, if the run's model was one. */
  model?: FunctionModel;
  /** The default is the one that the run began with. */
  cache?: string;
}

export interface ReplayOptions {
  /** Runs this plan and its hooks against the recorded replies. */
  plan?: string;
  /** The digest that the run must have. */
  expect?: string;
}

/** What only the command line asks for. */
export type Watch = Pick<Surroundings, 'onText' | 'onTrace' | 'onSession' | 'person' | 'typed'> &
  Pick<Listeners, 'onAppend'>;

type Check = [expected: string, holds: (value: unknown) => boolean];

const TEXT: Check = ['text', (value) => typeof value === 'string'];
const FLAG: Check = ['true or false', (value) => typeof value === 'boolean'];

const COUNT: Check = ['a whole number of at least 1', (value) => Number.isSafeInteger(value) && (value as number) >= 1];
const FUNCTION: Check = ['a function', (value) => typeof value === 'function'];

const CHECKS = {
  plan: TEXT,
  source: TEXT,
  input: ['JSON', () => true],
  seed: ['a whole number', Number.isSafeInteger],
  params: ['an object', isObject],
  model: ['a model string or a function', (value) => typeof value === 'string' || typeof value === 'function'],
  journalDir: TEXT,
  transcripts: FLAG,
  onEvent: FUNCTION,
  signal: ['an AbortSignal', (value) => value instanceof AbortSignal],
  dev: FLAG,
  expect: TEXT,
  cache: TEXT,
  jobs: COUNT,
  sandbox: [`one of ${BACKENDS.join(', ')}`, (value) => BACKENDS.includes(value as BackendName)],
  image: TEXT,
  file: TEXT,
  policy: [`one of ${POLICIES.join(', ')}`, (value) => POLICIES.includes(value as Policy)],
  driverModel: TEXT,
  roundup: TEXT,
  components: TEXT,
  scenarios: ['a path or a list of paths', (value) => [value].flat().every((path) => typeof path === 'string')],
  limitRows: COUNT,
  rescore: TEXT,
  onProgress: FUNCTION,
  onNotice: FUNCTION,
  queue: TEXT,
  priority: [`one of ${PRIORITIES.join(', ')}`, (value) => PRIORITIES.includes(value as Priority)],
  study: TEXT,
  lockS: COUNT,
  limits: ['an object', isObject],
} satisfies Record<string, Check>;

export type OptionName = keyof typeof CHECKS;

export const LIVE_OPTIONS: OptionName[] = ['onEvent', 'signal', 'dev', 'jobs', 'sandbox', 'image'];
export const RUN_OPTIONS: OptionName[] = [
  'plan',
  'source',
  'input',
  'seed',
  'params',
  'model',
  'journalDir',
  'transcripts',
  'cache',
  'policy',
  ...LIVE_OPTIONS,
];

/** A JavaScript caller has no types to catch a misspelt option, which would quietly run another experiment. */
export function checkOptions(options: object, names: OptionName[]): void {
  if (!isObject(options)) throw new SimAgentError(`The options must be an object with some of: ${names.join(', ')}.`);
  for (const [name, value] of Object.entries(options)) {
    if (!names.includes(name as OptionName))
      throw new SimAgentError(`There is no option "${name}".${suggest(name === 'set' ? 'params' : name, names)}`);
    const [expected, holds] = CHECKS[name as OptionName];
    if (value === undefined || holds(value)) continue;
    // An address may hold a password.
    const given = name === 'queue' ? '' : `, not ${clip(inspect(value), 80)}`;
    throw new SimAgentError(`The option ${name} must be ${expected}${given}.`);
  }
}

export function jsonOption(name: string, value: unknown): Json {
  try {
    return toJson(value ?? null, name);
  } catch (error) {
    throw new SimAgentError(`The option ${name} cannot be journalled: ${messageOf(error)}. Give plain JSON values.`);
  }
}
