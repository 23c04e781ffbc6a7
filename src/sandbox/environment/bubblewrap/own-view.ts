// The root that a command sees when it runs apart. Each folder at the top that gets one of its files is a copy, on the
// holder's disk. The others are the agents' own, so that a test meets their servers' files and sockets.
//
// Mounting the files over the agents' root would not do: a process there could rename the folder that they lie in.

import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { findInImage } from '../changes.js';
import type { OwnFiles } from '../machine.js';
import { type Holder, IMAGE, INBOX, OWN, ROOT, UPPER } from './holder.js';

/** A command line has room for no more, and an agent may have made any number. */
const MOST_AT_TOP = 500;
const SHELLS = ['/bin/sh', '/bin/bash', '/usr/bin/sh', '/usr/bin/bash', '/usr/bin/env'];
const PRELOAD = '/etc/ld.so.preload';

/** `cp -n` puts nothing over our files. It may fail on a file that an agent's process is removing. */
const COPY_SCRIPT = `set -e; view=$1 staged=$2 merged=$3; shift 3
cp -a "$staged" "$view"
while [ "$merged" -gt 0 ]; do cp -anx -- "${ROOT}/$1" "$view/" 2>/dev/null || :; merged=$((merged - 1)); shift; done
for path; do rm -rf -- "$view$path"; cp -a -- "$staged$path" "$view$path"; done`;

/** The disk may be full, and that is the agents' doing. */
const RESTORE_SCRIPT = `for path; do rm -rf -- "${ROOT}$path"; cp -a -- "${IMAGE}$path" "${ROOT}$path"; done 2>/dev/null; :`;

export interface OwnView {
  /** Its place in the holder. */
  folder: string;
  /** For bubblewrap. */
  flags: string[];
}

export async function layOutView(
  holder: Holder,
  { staged, replaced, mounts }: OwnFiles,
  imageFolder: string | undefined,
): Promise<OwnView> {
  const folder = `${OWN}/${basename(staged)}`;
  const shells = await restoreShells(holder, imageFolder);
  const own = readdirSync(staged);
  const merged = own.filter((name) => !replaced.includes(`/${name}`));
  const args = [folder, `${INBOX}/${basename(staged)}`, String(merged.length), ...merged, ...replaced];
  await holder.runScript("lay out a command's files", COPY_SCRIPT, args);
  const links = listSystemLinks(imageFolder ?? '/');
  const shared = readdirSync(holder.reach(ROOT))
    .filter((name) => !own.includes(name) && !links.has(name) && name !== 'proc')
    .sort((left, right) => left.length - right.length)
    .slice(0, MOST_AT_TOP);
  const flags = [
    ...['--bind', folder, '/', ...shared.flatMap((name) => share(holder, name)), '--bind', '/proc', '/proc'],
    ...[...links].flatMap(([name, target]) => (own.includes(name) ? [] : ['--symlink', target, `/${name}`])),
    ...shells,
    ...mounts.flatMap(({ source, target }) => ['--ro-bind', holder.locate(source), target]),
  ];
  return { folder, flags };
}

/** Like /bin, where that leads to /usr/bin. */
function listSystemLinks(root: string): Map<string, string> {
  const links = ['bin', 'sbin', 'lib', 'lib64'].filter((name) => findInImage(root, `/${name}`)?.stats.isSymbolicLink());
  return new Map(links.map((name) => [name, readlinkSync(join(root, name))]));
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

function share(holder: Holder, name: string): string[] {
  const file = holder.reach(`${ROOT}/${name}`);
  try {
    if (lstatSync(file).isSymbolicLink()) return ['--symlink', readlinkSync(file), `/${name}`];
  } catch {
    return [];
  }
  return ['--dev-bind-try', `${ROOT}/${name}`, `/${name}`];
}
