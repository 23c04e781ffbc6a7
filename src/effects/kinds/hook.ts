import { inspect } from 'node:util';
import type * as zod from 'zod/mini';
import { codeOf, messageOf } from '../../base/errors.js';
import { hashJson } from '../../base/hash.js';
import { copy, type Json, type JsonObject, toJson } from '../../base/json.js';
import { loadModule, type Module, type ModuleFunction } from '../../base/modules.js';
import { deriveSeed, type Random, randomStream } from '../../base/random.js';
import { redact } from '../../base/secrets/redaction.js';
import { unlessStalled } from '../../base/stalls.js';
import type { StopReason } from '../../base/stop.js';
import { FatalStop, Stop } from '../../base/stop.js';
import { clip } from '../../base/text.js';
import { FileProblem, identifyFile } from '../../journal/files/file-content.js';
import type { FileRef } from '../../journal/files/file-ref.js';
import { ASK } from '../../journal/key.js';
import { extend } from '../../models/conversation.js';
import type { Effect, EffectEnvironment } from '../effect.js';
import type { Effects } from '../effects.js';
import type { Lane } from '../lane.js';
import { callModel, type ModelConfig } from './model.js';

export type Zod = typeof import('./hook-zod.js');

/** What a hook may return. */
export interface ReturnShape<Value extends Json> {
  /** In words, to follow "It must return". */
  expected: string;
  /** Is handed zod, which a plan without hooks then never loads. */
  schema(z: Zod): zod.ZodMiniType<Value>;
  /** Has the files in a value kept, and gives it with references to them. Throws a `FileProblem`. */
  storeFiles?(returned: unknown, setting: { folder: string; keep(bytes: Uint8Array): FileRef }): unknown;
  /** Names what sim-agent cannot yet use of a value. That is no fault of the plan's, so it is never scored. */
  findUnsupported?(returned: unknown): string | undefined;
}

/** A user's module, at the place in a plan that names it. */
export interface Hook<Value extends Json> {
  module: Module;
  /** That of its plan. */
  folder: string;
  shape: ReturnShape<Value>;
  /** The model behind `ask`, and how often it may be asked. */
  config: ModelConfig | undefined;
  calls: number;
  timeoutS?: number;
  /** Gives what is journalled of a valid value. `seen` has the lists and objects of its context that it looked at. */
  annotate?(value: Value, seen: ReadonlySet<string>): Value;
  /** For a hook that is called otherwise than once, with its context. */
  run?(main: ModuleFunction): Promise<Value>;
}

/** What a hook is handed besides the context of a template. */
export type HookTools = {
  /** The agent's name. */
  agent: string;
  /** The next number from this hook's seeded stream, from 0 up to 1. */
  random(): number;
  /** A journalled call to the agent's model. The agent's `max_hook_calls` must allow it. */
  ask(prompt: string): Promise<string>;
};

type LazyFields = Record<string, () => Json>;

const ENDED = new Error('This hook has returned, so it can no longer ask.');

/** `lazy` has more of its context, which follows from the rest and is worked out only if the hook looks at it. */
export function callHook<Value extends Json>(
  effects: Effects,
  hook: Hook<Value>,
  context: JsonObject,
  lazy: LazyFields = {},
): Promise<Value> {
  const key = effects.nextKey('hook');
  const nested = effects.nestedIn(key);
  const { inputHash, history } = effects.context;
  // The replies and the details follow from the effects before this one.
  const seen = hashJson({
    ...context,
    replies: undefined,
    details: undefined,
    input: inputHash,
    all: history.fingerprint(),
  });
  const effect: Effect<Value> = {
    kind: 'hook',
    label: hook.module.path,
    request: { context: seen, seed: deriveSeed(effects.seed, key.seedText) },
    nested: nested.lane.keys,
    perform: async (outside) => ({
      value: await runHook(hook, (looked) => lazyCopy(context, lazy, looked), nested, outside),
    }),
  };
  return effects.perform(effect, key);
}

async function runHook<Value extends Json>(
  hook: Hook<Value>,
  copyContext: (seen: Set<string>) => JsonObject,
  { lane, effects }: { lane: Lane; effects: Effects },
  { interrupts, journal }: EffectEnvironment,
): Promise<Value> {
  const stop = (reason: StopReason, what: string, cause?: unknown): Stop =>
    new Stop(reason, `${effects.agent}: the hook ${hook.module.path} ${what}`, cause);
  const failure = (what: string, cause?: unknown): unknown =>
    lane.halt(stop(isBlocked(cause) ? 'hook_blocked' : 'hook_error', what, cause));
  const stalled = (): Stop => stop('hook_timeout', 'returned a promise that never settles. Make it return or throw.');
  const late = (): Stop => stop('hook_timeout', `took longer than its hook_timeout_s of ${hook.timeoutS}.`);
  const timeout = hook.timeoutS === undefined ? undefined : { ms: hook.timeoutS * 1000, error: late };
  const seen = new Set<string>();
  const invoke = async (): Promise<unknown> => {
    const main = await loadModule(hook.module).catch((error: unknown) => {
      throw error instanceof Stop ? error : failure(`cannot be loaded: ${messageOf(error)}`, error);
    });
    return hook.run?.(main) ?? main(Object.assign(copyContext(seen), toolsFor(effects, hook, failure)));
  };

  let returned: unknown;
  try {
    returned = await interrupts.race(unlessStalled(invoke(), stalled), undefined, { timeout });
    if (lane.pending) failure('returned before its ask() was answered. Await it.');
  } catch (error) {
    if (error instanceof Stop) lane.halt(error);
    else failure(`threw: ${messageOf(error)}`, error);
  }
  // A reply that is on its way is paid for, so it has to reach the journal.
  await lane.pending?.catch(() => {});
  lane.throwIfHalted();
  // A stray timer in the hook must not make a call later.
  lane.halt(ENDED);

  try {
    // A replay that runs its hooks has no journal, and sends nothing.
    const keep = (bytes: Uint8Array): FileRef => journal?.keepFile(bytes) ?? identifyFile(bytes);
    returned = hook.shape.storeFiles?.(returned, { folder: hook.folder, keep }) ?? returned;
  } catch (error) {
    throw error instanceof FileProblem ? stop('hook_blocked', `returned ${error.message}`) : error;
  }
  const unsupported = hook.shape.findUnsupported?.(returned);
  if (unsupported)
    throw new FatalStop('hook_blocked', `${effects.agent}: the hook ${hook.module.path} returned ${unsupported}`);
  const schema = await schemaOf(hook.shape);
  let problem = '';
  try {
    const value = toJson(returned);
    // The value is kept as it is, since parsing would drop keys and put them in another order.
    if (schema.safeParse(value).success) return hook.annotate?.(value as Value, seen) ?? (value as Value);
  } catch (error) {
    if (returned !== undefined) problem = ` (${messageOf(error)})`;
  }
  const what = `returned ${clip(inspect(returned, { breakLength: Number.POSITIVE_INFINITY }), 200)}${problem}`;
  throw stop('hook_error', `${what}. It must return ${hook.shape.expected}.`);
}

const BLOCKED =
  /^(ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|ENOSPC|EDQUOT|E[MN]FILE|ENOMEM|UND_ERR_(SOCKET|\w+TIMEOUT)|(ERR_)?MODULE_NOT_FOUND)$/;

/** A network, a service or a disk that failed, or a package that is missing, says nothing of the plan. */
function isBlocked(error: unknown, depth = 0): boolean {
  if (!(error instanceof Error) || depth > 10) return false;
  // The clients of most services put the HTTP status on their errors.
  const { status, statusCode = status } = error as { status?: unknown; statusCode?: unknown };
  if (/^(40[1238]|429|5\d\d)$/.test(String(statusCode))) return true;
  return BLOCKED.test(codeOf(error) ?? '') || error.name === 'TimeoutError' || isBlocked(error.cause, depth + 1);
}

const schemas = new WeakMap<ReturnShape<Json>, zod.ZodMiniType>();

async function schemaOf(shape: ReturnShape<Json>): Promise<zod.ZodMiniType> {
  const schema = schemas.get(shape) ?? shape.schema(await import('./hook-zod.js'));
  schemas.set(shape, schema);
  return schema;
}

function toolsFor(effects: Effects, { config, calls }: Hook<Json>, failure: (what: string) => unknown): HookTools {
  let stream: Random | undefined;
  let asked = 0;
  const ask = async (prompt: string): Promise<string> => {
    if (typeof prompt !== 'string') throw failure('called ask() with something other than text.');
    if (!config || ++asked > calls) {
      throw failure(
        `called ask() more often than the ${calls} times that it may. Give the agent a model and (limits (max_hook_calls N)).`,
      );
    }
    return (await callModel(effects.step(ASK), config, extend(null, { role: 'user', content: redact(prompt) }))).text;
  };
  return {
    agent: effects.agent,
    random: () => {
      stream ??= randomStream(effects.seed, effects.key.child('random').seedText);
      return stream();
    },
    ask: (prompt) => {
      const answer = ask(prompt);
      // The lane keeps the error, so a hook that drops the promise must not bring the process down.
      answer.catch(() => {});
      return answer;
    },
  };
}

/** A hook may change what it is handed. Only what it looks at is copied, since `all` grows with the run. */
function lazyCopy(context: JsonObject, more: LazyFields, seen: Set<string>): JsonObject {
  const lazy: JsonObject = {};
  const define = (name: string, read: () => Json): void => {
    const fix = (copied: Json): Json => {
      seen.add(name);
      Object.defineProperty(lazy, name, { value: copied, writable: true });
      return copied;
    };
    Object.defineProperty(lazy, name, { enumerable: true, configurable: true, get: () => fix(copy(read())), set: fix });
  };
  for (const [name, value] of Object.entries(context)) {
    if (typeof value !== 'object' || value === null) lazy[name] = value;
    else define(name, () => value);
  }
  for (const [name, read] of Object.entries(more)) define(name, read);
  return lazy;
}
