// What follows for an environment's commands from its declaration and its image.

import { posix } from 'node:path';
import { SandboxError, WORK_FOLDER } from '../backend.js';
import { sizeRuntimes } from '../backends/threads.js';
import { SYSTEM_PATH } from '../backends/view.js';
import type { Image } from './images.js';
import type { EnvironmentSpec } from './spec.js';

/** Where Harbor's tasks work by custom. */
const TASK_FOLDER = '/app';
const ROOT_USER = /^((root|0)(:.*)?)?$/;

export function chooseWorkdir({ workdir, isTask }: EnvironmentSpec, image: Image | undefined): string {
  const byDefault = isTask ? (image ? '/' : TASK_FOLDER) : WORK_FOLDER;
  return posix.resolve('/', workdir || image?.workdir || byDefault);
}

export function chooseVariables(
  { limits, variables }: EnvironmentSpec,
  image: Image | undefined,
): Record<string, string> {
  return {
    HOME: '/root',
    LANG: 'C.UTF-8',
    // Root would give each file back to its owner in the archive, and there is no other user.
    TAR_OPTIONS: '--no-same-owner',
    ...sizeRuntimes(limits.memoryMb),
    PATH: SYSTEM_PATH,
    ...image?.variables,
    ...variables,
  };
}

/** Harbor starts an image's entry point, which may start its servers. */
export function listEntryCommands({ isTask }: EnvironmentSpec, image: Image | undefined): string[][] {
  if (!isTask || !image) return [];
  if (!isRoot(image.user))
    throw new SandboxError(`Its image runs as the user ${image.user}, and an environment has only root.`);
  const inBackground = ['sh', '-c', '"$@" >/dev/null 2>&1 &', 'sh'];
  return image.entrypoint.length > 0 ? [[...inBackground, ...image.entrypoint, 'sh', '-c', 'sleep infinity']] : [];
}

export function isRoot(user: string): boolean {
  return ROOT_USER.test(user);
}
