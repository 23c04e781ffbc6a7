// From what a file declares to what is run, with whole paths and with a task's own settings.

import { resolve } from 'node:path';
import { hashJson } from '../../base/hash.js';
import { loadTask } from './harbor/task.js';
import type { ApartCommand, ApartRequest, Copy, EnvironmentRequest, EnvironmentSpec } from './spec.js';
import { DEFAULT_ENVIRONMENT_LIMITS } from './spec.js';
import { hashCopy } from './staging.js';

export function loadSpec({ task, ...request }: EnvironmentRequest, folder: string): EnvironmentSpec {
  const declared = {
    ...request,
    copies: resolveCopies(request.copies, folder),
    dockerfile: request.dockerfile && resolve(folder, request.dockerfile),
  };
  if (task === undefined) return { ...declared, limits: { ...DEFAULT_ENVIRONMENT_LIMITS, ...request.limits } };
  const { environment: own } = loadTask(resolve(folder, task), request.network);
  const { image, dockerfile } = (own.image ?? own.dockerfile) ? own : declared;
  return {
    ...own,
    image,
    dockerfile,
    copies: [...own.copies, ...declared.copies],
    files: declared.files,
    setup: [...own.setup, ...declared.setup],
    workdir: declared.workdir ?? own.workdir,
    limits: { ...own.limits, ...request.limits },
  };
}

export function loadApartCommand(request: ApartRequest, folder: string): ApartCommand {
  if ('task' in request) return loadTask(resolve(folder, request.task)).tests;
  const mounted = request.mounted.map((path) => resolve(folder, path));
  return { ...request, copies: resolveCopies(request.copies, folder), mounted };
}

/** The same wherever its files lie. Of a mount, only the name counts. */
export function hashApartCommand({ copies, mounted, ...rest }: ApartCommand): string {
  return hashJson([rest, hashCopies(copies), mounted.map((folder) => folder.split(/[\\/]/).at(-1))]);
}

export function hashCopies(copies: Copy[]): string[][] {
  return copies.map((copy) => [copy.target, hashCopy(copy)]);
}

function resolveCopies(copies: Copy[], folder: string): Copy[] {
  return copies.map((copy) => ({ ...copy, source: resolve(folder, copy.source) }));
}
