import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { clip } from '../../base/text.js';
import type { FileChange } from '../../journal/environment-event.js';
import type { MachineSetup } from '../../sandbox/environment/machine.js';

const SYSTEM_FOLDERS = ['/bin', '/sbin', '/usr/bin', '/usr/sbin'];

/** A warning if the agents changed a program of the system, or put one before it on PATH, since a test may run it. */
export function findReplacedPrograms(changes: FileChange[], { image, variables }: MachineSetup): string | undefined {
  const onPath = variables.PATH?.split(':') ?? [];
  const isOfSystem = (name: string): boolean =>
    SYSTEM_FOLDERS.some((folder) => existsSync(join(image?.folder ?? '/', folder, name)));
  const replaced = changes.filter(
    ({ path, after }) =>
      path === '/etc/ld.so.preload' ||
      (after && !after.folder && onPath.includes(posix.dirname(path)) && isOfSystem(posix.basename(path))),
  );
  if (replaced.length === 0) return undefined;
  return `An agent replaced ${clip(replaced.map(({ path }) => path).join(', '), 200)}, which a scorer's command may have run. Read that trial before you trust its score.`;
}
