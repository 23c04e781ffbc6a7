// The few files of the system that a sandbox has of its own, and not from the host.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fse from 'fs-extra';
import { sha256 } from '../../base/hash.js';
import { quoteForShell } from '../../base/shell.js';
import { HOME_FOLDER, type Mount, USER_NAME } from '../backend.js';
import { CORES } from './threads.js';

export const HOST_NAME = 'sandbox';
export const WRAPPER_FOLDER = '/run/sim-agent/bin';

/** Node 24 reserves this much for compiled code. It uses little of it, but a limit on data counts it all. */
export const NODE_RESERVE_MEGABYTES = 512;

/** Enough to resolve localhost and the user's name, and to count the cores. */
export function etcFiles(scratch: string): Mount[] {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  return Object.entries({
    '/etc/passwd': `${USER_NAME}:x:${uid}:${gid}::${HOME_FOLDER}:/bin/sh\n`,
    '/etc/group': `${USER_NAME}:x:${gid}:\n`,
    '/etc/hosts': `127.0.0.1 localhost ${HOST_NAME}\n::1 localhost\n`,
    '/etc/nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
    '/sys/devices/system/cpu/online': `0-${CORES - 1}\n`,
  }).map(([target, text]) => written(scratch, target, text));
}

/** Stands before Node on PATH, and adds its reserve to its limit, whichever program starts it. */
export function nodeWrapper(scratch: string, node: string): Mount {
  const script = `#!/bin/sh\nulimit -S -d "$(ulimit -H -d)"\nexec ${quoteForShell(node)} "$@"\n`;
  return written(scratch, `${WRAPPER_FOLDER}/node`, script, 0o755);
}

function written(scratch: string, target: string, text: string, mode = 0o644): Mount {
  const source = join(scratch, 'system', sha256(text).slice(0, 16));
  if (!existsSync(source)) fse.outputFileSync(source, text, { mode });
  return { source, target };
}
