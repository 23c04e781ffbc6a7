import { posix } from 'node:path';
import type { FileChange } from '../../journal/environment-event.js';
import { findInImage } from './changes.js';
import type { MachineSetup } from './machine.js';

const SYSTEM_FOLDERS = ['/bin', '/sbin', '/usr/bin', '/usr/sbin'];

/** The programs on PATH that the agents changed, or that now stand before one of the system's. A test may run them. */
export function listReplacedPrograms(changes: FileChange[], { image, variables }: MachineSetup): string[] {
  const onPath = variables.PATH?.split(':') ?? [];
  const isOfSystem = (name: string): boolean =>
    SYSTEM_FOLDERS.some((folder) => findInImage(image ? image.folder : '/', `${folder}/${name}`));
  return changes
    .filter(({ path, after }) => after && !after.folder && onPath.includes(posix.dirname(path)))
    .filter(({ path, before }) => before !== null || isOfSystem(posix.basename(path)))
    .map(({ path }) => path);
}
