// Which of the host's files a command sees under bubblewrap, and whether its program is among them.

import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { isInside } from '../../base/paths.js';
import { HOME_FOLDER, type Mount, noSuchProgram, SandboxError, WORK_FOLDER } from '../backend.js';
import { findProgram } from '../processes/process.js';

/** NixOS keeps every program in its store, and links to them from the current system. */
const NIX_FOLDERS = ['/nix/store', '/run/current-system/sw'];

/** Debian and Fedora keep parts of these languages in /etc, without which they do not start. */
const LANGUAGE_SETTINGS = /^(java(-.*)?|crypto-policies|R|perl|python3[.\d]*|mono|fonts|matplotlibrc)$/;

function listLanguageSettings(): string[] {
  const list = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder) : []);
  return [
    ...list('/etc').flatMap((name) => (LANGUAGE_SETTINGS.test(name) ? `/etc/${name}` : [])),
    // The rest of PHP's is for web servers, and may hold passwords.
    ...list('/etc/php').flatMap((version) => [`/etc/php/${version}/cli`, `/etc/php/${version}/mods-available`]),
  ];
}

// Binding all of / would leave the host's sockets and home folders within reach.
export const SYSTEM_FILES = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc/alternatives', '/etc/ld.so.cache'],
  ...NIX_FOLDERS,
  ...listLanguageSettings(),
];

export const SYSTEM_PATH = [
  '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin',
  ...['/run/current-system/sw/bin'].filter(existsSync),
].join(':');

const SCRATCH_FOLDERS = [WORK_FOLDER, HOME_FOLDER];
const VENV_FILE = 'pyvenv.cfg';
const MOST_LINKS = 40;

/** A virtual environment goes first, since the Python that it was made from may be mounted too. */
export function pathFor(mounts: Mount[], rest = SYSTEM_PATH): string {
  const folders = mounts.flatMap(({ source, target }) => (source === target ? source : []));
  const ordered = [...folders.filter(isVenv), ...folders.filter((folder) => !isVenv(folder))];
  return [...ordered.map((folder) => `${folder}/bin`), rest].join(':');
}

/** Throws if a command would not find its program, or would quietly get another one of that name. */
export function checkProgram(program: string, mounts: Mount[]): void {
  for (const { source } of mounts) if (isVenv(source)) checkVenv(source, mounts);
  // A program in the working folder may be a model's work, so its absence is a verdict.
  if (program.includes('/') && !program.startsWith('/')) return;
  if (SCRATCH_FOLDERS.some((folder) => isInside(folder, program))) return;
  const file = program.includes('/') ? program : findProgram(program, pathFor(mounts));
  if (file === undefined)
    throw noSuchProgram(program, 'Install it under /usr, or (mount "DIR") a folder that has it in bin/.');
  const hidden = firstHidden(file, mounts);
  if (hidden !== undefined) throw outOfSight(file, hidden);
  if (!existsSync(onHost(file, mounts) ?? '')) throw noSuchProgram(program, 'Check its path.');
}

function isVenv(folder: string): boolean {
  return existsSync(join(folder, VENV_FILE));
}

/** Its Python is a link to the one that it was made from, or a copy that still needs that one's library. */
function checkVenv(folder: string, mounts: Mount[]): void {
  const python = join(folder, 'bin/python');
  const home = /^home *= *(.+)$/m.exec(readFileSync(join(folder, VENV_FILE), 'utf8'))?.[1]?.trim();
  const isLink = lstatSync(python, { throwIfNoEntry: false })?.isSymbolicLink();
  const hidden = firstHidden(isLink || home === undefined ? python : join(home, 'python'), mounts);
  if (hidden !== undefined) throw outOfSight(python, hidden);
}

/** Follows a file's links, and gives the first place on the way that the sandbox lacks. */
function firstHidden(file: string, mounts: Mount[], links = 0): string | undefined {
  const real = onHost(file, mounts);
  if (real === undefined) return file;
  if (links >= MOST_LINKS || !lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink()) return undefined;
  return firstHidden(resolve(dirname(file), readlinkSync(real)), mounts, links + 1);
}

function onHost(file: string, mounts: Mount[]): string | undefined {
  const mount = mounts.find(({ target }) => isInside(target, file));
  if (mount) return join(mount.source, relative(mount.target, file));
  return SYSTEM_FILES.some((folder) => isInside(folder, file)) ? file : undefined;
}

function outOfSight(file: string, hidden: string): SandboxError {
  const folder = basename(dirname(hidden)) === 'bin' ? dirname(dirname(hidden)) : dirname(hidden);
  const cause = file === hidden ? `${file} is` : `${file} needs ${hidden}, which is`;
  return new SandboxError(`${cause} outside the sandbox. Add (mount ${JSON.stringify(folder)}).`);
}
