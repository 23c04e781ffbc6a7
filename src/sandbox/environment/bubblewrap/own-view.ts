// The root that a command sees when it runs apart. Each folder that gets one of its files is a copy, on the holder's
// disk. The others are the agents' own, so that a test meets their servers' files and sockets.
//
// Mounting the files over the agents' root would not do: a process there could rename the folder that they lie in.

import { existsSync, lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { findInImage, listNames } from '../changes.js';
import type { MachineSetup, OwnFiles } from '../machine.js';
import { type Holder, IMAGE, INBOX, OWN, ROOT, UPPER } from './holder.js';

/** A command line has room for no more, and an agent may have made any number. */
const MOST_SHARED = 2000;
const SHELLS = ['/bin/sh', '/bin/bash', '/usr/bin/sh', '/usr/bin/bash', '/usr/bin/env'];
const PRELOAD = '/etc/ld.so.preload';

/** `cp -n` puts nothing over our files. It may fail on a file that an agent's process is removing, and that is let pass. */
const COPY_SCRIPT = `set -e; view=$1 staged=$2 copied=$3; shift 3
cp -a "$staged" "$view"
while [ "$copied" -gt 0 ]; do
  if cp -anx -- "${ROOT}$1/." "$view$1" 2>&1 | grep -m 1 'No space left'; then exit 1; fi
  copied=$((copied - 1)); shift
done
for path; do rm -rf -- "$view$path"; cp -a -- "$staged$path" "$view$path"; done`;

/** The disk may be full, and that is the agents' doing. */
const RESTORE_SCRIPT = `for path; do rm -rf -- "${ROOT}$path"; cp -a -- "${IMAGE}$path" "${ROOT}$path"; done 2>/dev/null; :`;

interface OwnView {
  /** Its place in the holder. */
  folder: string;
  /** For bubblewrap. */
  flags: string[];
}

export async function layOutView(holder: Holder, own: OwnFiles, { image, workdir }: MachineSetup): Promise<OwnView> {
  const { staged, replaced, mounts } = own;
  const folder = `${OWN}/${basename(staged)}`;
  const shells = await restoreShells(holder, image?.folder);
  const links = listSystemLinks(image?.folder ?? '/');
  const [copied, shared]: [string[], string[]] = [[], []];
  const sort = (path: string): void => {
    if (replaced.includes(path) || !findInImage(holder.reach(ROOT), path)?.stats.isDirectory()) return;
    const entries = readdirSync(join(staged, path), { withFileTypes: true });
    const onlyLeadsOn = path !== workdir && entries.length > 0 && entries.every((entry) => entry.isDirectory());
    if (path !== '/' && !onlyLeadsOn) return void copied.push(path);
    const names = listNames(holder.reach(ROOT + path)) ?? [];
    shared.push(
      ...names.filter((name) => !entries.some((entry) => entry.name === name)).map((name) => posix.join(path, name)),
    );
    for (const entry of entries) if (entry.isDirectory()) sort(posix.join(path, entry.name));
  };
  sort('/');
  const args = [folder, `${INBOX}/${basename(staged)}`, String(copied.length), ...copied, ...replaced];
  await holder.runScript("lay out a command's files", COPY_SCRIPT, args);
  const bound = shared
    .filter((path) => path !== '/proc' && !links.has(path))
    .sort((left, right) => left.length - right.length);
  const flags = [
    ...['--bind', folder, '/', ...bound.slice(0, MOST_SHARED).flatMap((path) => share(holder, path))],
    ...[...links].flatMap(([path, target]) => (existsSync(staged + path) ? [] : ['--symlink', target, path])),
    ...['--bind', '/proc', '/proc', ...shells],
    ...mounts.flatMap(({ source, target }) => ['--ro-bind', holder.locate(source), target]),
  ];
  return { folder, flags };
}

/** Like /bin, where that leads to /usr/bin. */
function listSystemLinks(root: string): Map<string, string> {
  const links = ['/bin', '/sbin', '/lib', '/lib64'].filter((path) => findInImage(root, path)?.stats.isSymbolicLink());
  return new Map(links.map((path) => [path, readlinkSync(join(root, path))]));
}

/**
 * An agent that could replace the shell which runs the tests could write any reward. This puts the image's own back,
 * and gives the flags that keep a process from writing to them. This machine's own are read-only.
 */
async function restoreShells(holder: Holder, imageFolder: string | undefined): Promise<string[]> {
  const find = (path: string): Stats | undefined => findInImage(imageFolder, path)?.stats;
  const follow = (path: string): string =>
    find(path)?.isSymbolicLink()
      ? posix.resolve(posix.dirname(path), readlinkSync(join(imageFolder ?? '', path)))
      : path;
  const shells = [...new Set(SHELLS.flatMap((path) => [path, follow(path)]))].filter(find);
  const changed = [...shells, PRELOAD].filter((path) => findInImage(holder.reach(UPPER), path));
  if (changed.length > 0) await holder.runScript('put its shell back', RESTORE_SCRIPT, changed);
  return shells.flatMap((path) => (find(path)?.isFile() ? ['--ro-bind', IMAGE + path, path] : []));
}

function share(holder: Holder, path: string): string[] {
  const file = holder.reach(ROOT + path);
  try {
    if (lstatSync(file).isSymbolicLink()) return ['--symlink', readlinkSync(file), path];
  } catch {
    return [];
  }
  return ['--dev-bind-try', ROOT + path, path];
}
