// A view of this machine with only its system's programs, in which our own tools work on files that others control.

import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { oneLine } from '../../../base/text.js';
import { SandboxError } from '../../backend.js';
import { showSystem } from '../../backends/bubblewrap.js';
import { handOver, NOBODY } from '../../backends/container-user.js';
import { SYSTEM_PATH } from '../../backends/view.js';
import { findProgram, waitForEnd } from '../../processes/process.js';

export const IS_ROOT = process.getuid?.() === 0;
export const TOOL_VARIABLES = { PATH: SYSTEM_PATH };

/** A path that bubblewrap has in a jail, since it may lie anywhere on this machine. */
export const BWRAP = '/tools/bwrap';

/** The start of a command line. Root is held to no limit on processes, so root's jail runs as nobody. */
export function enterJail(binds: string[]): string[] {
  const bwrap = findProgram('bwrap') ?? 'bwrap';
  const asNobody = ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups', '--pdeathsig', 'keep'];
  return [
    ...[bwrap, '--die-with-parent', ...showSystem(), '--dev', '/dev', '--dir', '/tmp'],
    ...['--dir', '/tools', '--ro-bind', bwrap, BWRAP, ...binds, '--chdir', '/'],
    ...(IS_ROOT ? asNobody : []),
  ];
}

/** The archive may be hostile. Its files all become the jail's user's, who is root in an environment. */
export async function unpackImage(archive: string, folder: string): Promise<void> {
  mkdirSync(folder);
  handOver(folder);
  const tar = 'tar -x -C /image --no-same-owner --same-permissions --delay-directory-restore --anchored'.split(' ');
  const [program = '', ...args] = enterJail(['--bind', folder, '/image']);
  const input = openSync(archive, 'r');
  const child = spawn(program, [...args, ...tar, '--exclude=dev/*', '--exclude=./dev/*'], {
    env: TOOL_VARIABLES,
    stdio: [input, 'ignore', 'pipe'],
  });
  closeSync(input);
  const ended = waitForEnd(child);
  const said = await text(child.stderr as NodeJS.ReadableStream);
  if ((await ended) !== 0)
    throw new SandboxError(`An image could not be unpacked into ${folder} (${oneLine(said, 300).trim()}).`);
}
