// The options that say what a command sees, and what it may use.

import { resolve } from 'node:path';
import type { CommandCall } from '../../effects/kinds/command.js';
import { AUTONOMY, type Autonomy } from '../../sandbox/backend.js';
import type { Field, Fields } from '../../syntax/fields.js';
import type { Sources } from '../../syntax/sources.js';
import { type Definition, parsePath } from '../definition.js';

type Isolation = Pick<CommandCall, 'autonomy' | 'mounts' | 'timeoutS'>;

const DEFAULT_TIMEOUT_S = 30;
export const MAX_TIMEOUT_S = 1_000_000;
const LEVELS = Object.keys(AUTONOMY) as Autonomy[];

/** A command's own options go before its agent's. */
export function isolationOf({ fields, scope }: Definition, options: Fields): Isolation {
  scope.needs.sandbox = true;
  const ofAgent = fields.get('autonomy')?.choice(LEVELS);
  const mounts = [...scope.mounts, ...readMounts(options, scope.sources)];
  scope.needs.mounts.push(...mounts.map(({ folder }) => folder));
  return {
    autonomy: options.get('autonomy')?.choice(LEVELS) ?? ofAgent ?? 'supervised',
    mounts,
    timeoutS: parseTimeout(options) ?? DEFAULT_TIMEOUT_S,
  };
}

/** The same for a command in the environment, where no level of autonomy could hold. */
export function readEnvironmentMounts(definition: Definition, options: Fields): Omit<Isolation, 'autonomy'> {
  (options.each('autonomy')[0] ?? definition.fields.each('autonomy')[0])?.error(
    'An environment has one set of limits for all that runs in it. Remove this, and give the environment (limits …).',
  );
  return isolationOf(definition, options);
}

/** For an agent that works in the environment, where all agents then see its mounts. */
export function actInEnvironment(definition: Definition): { mounted: string[]; timeoutS: number } {
  const { mounts, timeoutS } = readEnvironmentMounts(definition, definition.fields);
  const mounted = mounts.map(({ folder }) => folder);
  definition.scope.needs.environmentMounts.push(...mounted);
  definition.scope.needs.actsInEnvironment = true;
  return { mounted, timeoutS };
}

/** Reads `(in environment)`. */
export function readIsInEnvironment(options: Fields, { scope }: Definition): boolean {
  const field = options.get('in');
  if (field?.choice(['environment']) && !scope.hasEnvironment)
    field.error('There is no environment to run in. Declare (environment …) in the plan, or in its study.');
  return field !== undefined;
}

export function parseTimeout(fields: Fields): number | undefined {
  return fields.get('timeout-s')?.number(0.01, MAX_TIMEOUT_S);
}

export function needProgram({ scope }: Definition, name: string, { mounts }: Isolation): void {
  scope.needs.programs.push({ name, mounted: mounts.map(({ folder }) => folder) });
}

export function readMounts(fields: Fields, sources: Sources): CommandCall['mounts'] {
  return fields.each('mount').flatMap((field) => parseFolder(field, sources) ?? []);
}

export function parseFolder(field: Field, sources: Sources): { path: string; folder: string } | undefined {
  const path = parsePath(field);
  if (path === undefined) return undefined;
  return sources.hasFolder(path)
    ? { path, folder: resolve(sources.folder, path) }
    : field.error(`There is no folder ${path}. Check the path, which is relative to this file.`);
}
