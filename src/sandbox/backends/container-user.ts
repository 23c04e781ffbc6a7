// Who a command is inside a container. It has to own its working folder there, which no one else may read.

import { lchownSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { type Mount, SandboxError, USER_NAME } from '../backend.js';

export const NOBODY = 65534;
/** Leaves out Docker's `userns-remap`, under which no user of a container is a user of this machine. */
const UNMAPPED = ['--userns', 'host'];

export interface ContainerUser {
  flags: string[];
  /** For a user whom the image has no name for. */
  name?: string;
}

/** The users to try, in order. Outside the container, none that can read the folder is root. */
export function listUsers(engine: 'docker' | 'podman'): ContainerUser[] {
  const uid = process.getuid?.();
  if (!uid) {
    const nobody = ['--user', `${NOBODY}:${NOBODY}`];
    return [{ flags: nobody }, { flags: [...nobody, ...UNMAPPED] }];
  }
  const self = ['--user', `${uid}:${process.getgid?.()}`];
  return [
    { flags: engine === 'podman' ? [...self, '--userns', 'keep-id'] : self, name: USER_NAME },
    // A rootless engine maps our user to the container's root, which has no capabilities here.
    { flags: ['--user', '0:0'] },
    { flags: [...self, ...UNMAPPED], name: USER_NAME },
  ];
}

/** Root's commands run as nobody, to whom root's files would be closed. */
export function handOver(folder: string): void {
  if (process.getuid?.() !== 0) return;
  lchownSync(folder, NOBODY, NOBODY);
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) handOver(join(folder, entry.name));
    else lchownSync(join(folder, entry.name), NOBODY, NOBODY);
  }
}

/** Every command would fail on a mounted folder that is closed to nobody, and the model would be blamed. */
export function requireOpenMounts(mounts: Mount[]): void {
  if (process.getuid?.() !== 0) return;
  for (const { source } of mounts) {
    const stats = statSync(source, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) continue;
    const mayEnter = stats.uid === NOBODY ? 0o100 : stats.gid === NOBODY ? 0o010 : 0o001;
    if (!(stats.mode & mayEnter))
      throw new SandboxError(
        `Root's commands run as nobody, who may not read the mounted folder ${source}. Open it with "chmod -R o+rX", or run as another user.`,
      );
  }
}
