import { posix } from 'node:path';
import type { FileChange } from '../../journal/schemas/environment-event.js';
import { findInImage } from './changes.js';
import type { MachineSetup } from './machine.js';

const SYSTEM_FOLDERS = ['/bin', '/sbin', '/usr/bin', '/usr/sbin'];
/** Python and pytest run these by themselves, or take them for their own modules. */
const START_UP = /\/(sitecustomize|usercustomize|conftest|pytest|unittest)\.py$/;

/** What the agents wrote that a test may run without meaning to: a program of the system, or a file that Python starts with. */
export function listReplacedPrograms(changes: FileChange[], { image, variables }: MachineSetup): string[] {
  const onPath = variables.PATH?.split(':') ?? [];
  const isOfSystem = (name: string): boolean =>
    SYSTEM_FOLDERS.some((folder) => findInImage(image ? image.folder : '/', `${folder}/${name}`));
  const isProgram = ({ path, before }: FileChange): boolean =>
    onPath.includes(posix.dirname(path)) && (before !== null || isOfSystem(posix.basename(path)));
  const isStartUp = ({ path, before, after }: FileChange): boolean =>
    START_UP.test(path) ||
    (path.endsWith('.pth') && /^import\s/m.test(after?.text ?? '')) ||
    (before !== null && /\/lib\/python[\d.]+\/(?!site-|dist-).*\.py$/.test(path));
  return changes
    .filter((each) => each.after && !each.after.folder && (isProgram(each) || isStartUp(each)))
    .map(({ path }) => path);
}
