// A task's `task.toml`.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { SimAgentError } from '../../../base/errors.js';
import { MAX_SOURCE_MEGABYTES, readText } from '../../../base/files.js';
import { type JsonObject, MAX_JSON_DEPTH } from '../../../base/json.js';
import { isRoot } from '../settings.js';

const MAX_SECONDS = 1_000_000;
const MEGABYTES_IN: Record<string, number> = { G: 1024, M: 1, K: 1 / 1024 };
const IGNORED = ['cpus', 'build_timeout_sec', 'gpu_types', 'allowed_hosts'];
const FROM_HOST = /^\$\{([^}:]+)(?::-(.*))?\}$/s;

/** Coercion alone would make 1 of `true`, and "[object Object]" of a table. */
const numeric = z.union([z.number(), z.string()], 'it must be a number');
const text = z.union([z.string(), z.number(), z.boolean()], 'it must be a text').transform(String);
const seconds = numeric.transform(Number).pipe(z.number().positive().max(MAX_SECONDS));
const megabytes = numeric.transform(Number).pipe(z.int().positive());
const amount = z.number().min(0).max(MAX_SECONDS);
/** Earlier tasks write a size like "2G". */
const size = z
  .string()
  .regex(/^\s*\d+(\.\d+)?\s*[GMK]\s*$/i, 'a size is like "2G" or "512M"')
  .transform((text) => Math.ceil(Number.parseFloat(text) * (MEGABYTES_IN[text.trim().slice(-1).toUpperCase()] ?? 1)));
const variables = z.record(z.string().regex(/^[^=\0]+$/), text).default({});
const networkMode = z.enum(['no-network', 'public', 'allowlist']).optional();
const phase = { timeout_sec: seconds.optional(), user: text.optional(), network_mode: networkMode };
const list = z.array(z.unknown()).default([]);

const environment = z
  .object({
    docker_image: z.string().optional(),
    os: z.string().default('linux'),
    workdir: z.string().optional(),
    memory_mb: megabytes.optional(),
    memory: size.optional(),
    storage_mb: megabytes.optional(),
    storage: size.optional(),
    gpus: z.number().default(0),
    tpu: z.unknown().optional(),
    mcp_servers: list,
    skills_dir: z.string().optional(),
    env: variables,
    network_mode: networkMode,
    allow_internet: z.boolean().optional(),
    healthcheck: z
      .object({
        command: z.string(),
        interval_sec: amount.default(5),
        start_period_sec: amount.default(0),
        retries: amount.default(3),
      })
      .optional(),
  })
  .transform(({ memory, storage, allow_internet, ...rest }) => ({
    ...rest,
    memory_mb: rest.memory_mb ?? memory,
    storage_mb: rest.storage_mb ?? storage,
    network_mode: rest.network_mode ?? (allow_internet === false ? 'no-network' : 'public'),
  }));

const SETTINGS = z.object({
  metadata: z
    .record(z.string(), z.unknown())
    .transform((value): JsonObject => JSON.parse(JSON.stringify(value)))
    .prefault({}),
  environment: environment.prefault({}),
  agent: z.object(phase).prefault({}),
  verifier: z
    .object({
      ...phase,
      env: variables,
      environment_mode: z.string().optional(),
      environment: z.unknown().optional(),
      collect: list,
    })
    .prefault({}),
  solution: z.object({ env: variables }).prefault({}),
  steps: list,
});

export type TaskSettings = z.infer<typeof SETTINGS>;

/** `unknown` has the keys of its tables that Harbor has no use for either. */
export function readSettings(file: string): TaskSettings & { unknown: string[] } {
  try {
    const given = parse(readText(file, MAX_SOURCE_MEGABYTES));
    for (const [table, value] of Object.entries(given)) checkValue(value, [table], file);
    const { data, error } = SETTINGS.safeParse(given);
    if (data) return { ...data, unknown: listUnknownKeys(given) };
    const [{ path = [], message = '' } = {}] = error.issues;
    throw new SimAgentError(`${file}: ${path.join('.')} is not as Harbor's format has it (${message}). Mend it.`);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new SimAgentError(`${file}:${error.line}: ${error.message.split('\n')[0]}. Mend it.`);
  }
}

/** TOML allows what no record, and no command's arguments, can hold. */
function checkValue(value: unknown, path: string[], file: string): void {
  // A row adds levels of its own.
  if (path.length > MAX_JSON_DEPTH / 2)
    throw new SimAgentError(`${file}: ${path.slice(0, 2).join('.')} nests too deeply. Flatten it.`);
  if (typeof value === 'string' && value.includes('\0') && path[0] !== 'metadata')
    throw new SimAgentError(`${file}: ${path.join('.')} has a null character. Remove it.`);
  if (typeof value === 'object' && value !== null)
    for (const [key, item] of Object.entries(value)) checkValue(item, [...path, key], file);
}

function listUnknownKeys(given: Record<string, unknown>): string[] {
  const tables = { environment: environment.in.shape, agent: phase, verifier: SETTINGS.shape.verifier.unwrap().shape };
  return Object.entries(tables).flatMap(([table, known]) =>
    Object.keys(given[table] ?? {})
      .filter((key) => !Object.hasOwn(known, key) && !IGNORED.includes(key))
      .map((key) => `${table}.${key}`),
  );
}

/** No variable of this machine goes into a task. One that has a default gets that. */
export function fillVariables(given: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(given).map(([name, value]) => [name, FROM_HOST.exec(value)?.[2] ?? value]));
}

/** Each as a phrase that follows "it needs". */
export function listUnsupported(settings: TaskSettings, folder: string, allowsNetwork: boolean): string[] {
  const { environment: own, agent, verifier, solution, steps } = settings;
  const has = (path: string): boolean => existsSync(join(folder, path));
  const modes = new Set([
    own.network_mode,
    agent.network_mode ?? own.network_mode,
    verifier.network_mode ?? own.network_mode,
  ]);
  const fromHost = [own.env, verifier.env, solution.env]
    .flatMap(Object.values)
    .flatMap((value) => (FROM_HOST.exec(value)?.[2] === undefined && FROM_HOST.exec(value)?.[1]) || []);
  const user = [agent.user, verifier.user].find((each) => each !== undefined && !isRoot(each));
  const needs = [
    ['yaml', 'yml'].some((ending) => has(`environment/docker-compose.${ending}`)) &&
      'several containers (docker-compose.yaml)',
    steps.length > 0 && 'several steps',
    own.os.toLowerCase() !== 'linux' && `the system ${own.os}`,
    (own.gpus > 0 || own.tpu !== undefined) && 'a GPU or a TPU',
    own.mcp_servers.length > 0 && 'MCP servers',
    own.skills_dir !== undefined && 'skills (skills_dir)',
    (verifier.environment !== undefined || verifier.environment_mode === 'separate') &&
      'a separate environment for its tests',
    verifier.collect.length > 0 && 'commands that collect artifacts (verifier.collect)',
    user !== undefined && `the user ${user}, where there is only root`,
    fromHost.length > 0 && `the variable ${fromHost.join(', ')} of this machine`,
    allowsNetwork && modes.has('allowlist') && 'a list of allowed hosts',
    allowsNetwork && modes.size > 1 && 'another network for its agent than for its tests or its setup',
    steps.length === 0 && !has('tests/test.sh') && 'a tests/test.sh, which it lacks',
  ];
  return needs.filter((need) => typeof need === 'string');
}
