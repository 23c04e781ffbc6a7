// The process that holds an environment's namespaces and mounts. They all end with it, and it ends with sim-agent.
//
// It sees the environment's root as a folder, beside a disk of its own. The agents' processes are in a namespace below
// its own, so they can see neither it nor a scorer.

import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { findStats } from '../../../base/files.js';
import { isInside } from '../../../base/paths.js';
import { oneLine } from '../../../base/text.js';
import { SandboxError } from '../../backend.js';
import { showSystem } from '../../backends/bubblewrap.js';
import { HOST_NAME } from '../../backends/system-files.js';
import { SYSTEM_FILES, SYSTEM_PATH } from '../../backends/view.js';
import { findProgram, runProcess, waitForEnd } from '../../processes/process.js';
import type { MachineSetup } from '../machine.js';
import { BWRAP, enterJail, IS_ROOT, TOOL_VARIABLES } from './jail.js';

/** Paths in the holder. `UPPER` has all that differs from the image. */
export const [ROOT, UPPER, OWN, INBOX, IMAGE] = ['/disk/root', '/disk/upper', '/own', '/inbox', '/image'];

export const SHARED_MEMORY = '/disk/shm';

/** Its own disk takes two layers, and the copies for a command that runs apart. */
const OWN_DISKS = 4;
const FILES_PER_MEGABYTE = 256;
const TOOL_TIMEOUT_S = 600;
const CERTIFICATES = ['/etc/ssl/certs', '/etc/pki/tls/certs', '/etc/pki/ca-trust'];

/** With no further namespace of users, no process can mount a disk of its own. */
const MOUNT_SCRIPT = `set -e
mount -t tmpfs -o "$1" disk /disk
mount -t tmpfs -o "$2" own ${OWN}
mkdir ${UPPER} ${ROOT} /disk/work ${SHARED_MEMORY}
if [ -d ${IMAGE} ]; then mount -t overlay -o userxattr,lowerdir=${IMAGE},upperdir=${UPPER},workdir=/disk/work overlay ${ROOT}
else mount --bind ${UPPER} ${ROOT}; fi
echo 0 >/proc/sys/user/max_user_namespaces
shift 2
exec "$@"`;

/** A first process that ignores its children leaves no zombies. `cat` ends when its input closes, however we die. */
const HOLD_SCRIPT = `{ mount -t proc proc ${ROOT}/proc && echo ready && exec env --ignore-signal=CHLD sleep infinity; echo; } &
exec env --ignore-signal=CHLD cat`;

export class Holder {
  private hasEnded = false;
  private readonly nsenter = findProgram('nsenter', SYSTEM_PATH) ?? 'nsenter';

  private constructor(
    private readonly child: ChildProcess,
    private readonly ended: Promise<unknown>,
    readonly pid: number,
    private readonly folders: string[],
  ) {
    ended.then(() => {
      this.hasEnded = true;
    });
  }

  static async start(setup: MachineSetup): Promise<Holder> {
    const folders = [...new Set([...setup.mounts.map(({ source }) => source), ...setup.apartFolders])];
    const [program = '', ...args] = makeCommandLine(setup, folders);
    const child = spawn(program, args, {
      env: TOOL_VARIABLES,
      detached: true,
      stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    });
    const said = { info: '', errors: '' };
    child.stderr.on('data', (chunk: Buffer) => (said.errors += chunk));
    const info = (child.stdio[3] as Readable).on('data', (chunk: Buffer) => (said.info += chunk));
    const ended = waitForEnd(child);
    const answer = await Promise.race([once(child.stdout, 'data'), ended]);
    if (String(answer).startsWith('ready')) {
      while (!said.info.includes('}')) await once(info, 'data');
      return new Holder(child, ended, JSON.parse(said.info)['child-pid'], folders);
    }
    child.stdin.destroy();
    await ended;
    const overlay = setup.image ? ' An image needs overlays in user namespaces, which Linux has from 5.11.' : '';
    throw new SandboxError(
      `bubblewrap could not start an environment (${oneLine(said.errors || String(answer), 300).trim()}). It needs util-linux, and GNU's coreutils and tar.${overlay} Or use --sandbox podman.`,
    );
  }

  /** The start of a command line that runs a program of this machine in the holder, with all rights there. */
  enter(namespaces = ['--mount', '--pid', '--net', '--ipc', '--uts']): string[] {
    this.requireAlive();
    return [
      this.nsenter,
      '--target',
      String(this.pid),
      '--user',
      ...namespaces,
      ...(IS_ROOT ? [] : ['--preserve-credentials']),
    ];
  }

  /** Runs a script of ours there, and gives what it printed. `task` finishes the sentence "The environment could not …". */
  async runScript(task: string, script: string, args: string[] = []): Promise<string> {
    const argv = [...this.enter(), 'sh', '-c', script, 'sh', ...args];
    const { exitCode, output } = await runProcess({ argv, env: TOOL_VARIABLES, timeoutS: TOOL_TIMEOUT_S });
    if (exitCode === 0) return output;
    this.requireAlive();
    const cure = /No space left/.test(output)
      ? ' Raise its (limits (disk_mb N)).'
      : /Read-only file/.test(output)
        ? ' Mounts are read-only, and so is /usr without an (image …). Choose another path.'
        : '';
    throw new SandboxError(`The environment could not ${task} (${oneLine(output, 300).trim()}).${cure}`);
  }

  /** A path of the holder, as this machine reaches it. A link on the way would lead to this machine's own files. */
  reach(path: string): string {
    return `/proc/${this.pid}/root${path}`;
  }

  /** Where the holder has a folder of this machine. */
  locate(folder: string): string {
    return `/mounts/${this.folders.indexOf(folder)}`;
  }

  get isAlive(): boolean {
    return !this.hasEnded && findStats(this.reach(OWN)) !== undefined;
  }

  requireAlive(): void {
    if (!this.isAlive)
      throw new SandboxError('The environment was killed from outside, as happens when memory runs out. Free some.');
  }

  async close(): Promise<void> {
    this.child.stdin?.destroy();
    await this.ended;
  }
}

function makeCommandLine({ image, inbox, limits, mounts, network, hidden }: MachineSetup, folders: string[]): string[] {
  const size = (megabytes: number): string => `size=${megabytes}m,nr_inodes=${(megabytes + 4) * FILES_PER_MEGABYTE}`;
  const certificates = network && !image ? CERTIFICATES.filter(findStats) : [];
  const sources: [string, string][] = [
    [inbox, INBOX],
    ...folders.map((folder, at): [string, string] => [folder, `/mounts/${at}`]),
    ...certificates.map((folder, at): [string, string] => [folder, `/certificates/${at}`]),
  ];
  const jail = enterJail([
    ...['--bind', '/proc', '/proc', ...['/disk', OWN, '/mounts', '/certificates'].flatMap((path) => ['--dir', path])],
    ...sources.flatMap(([source, path]) => ['--ro-bind', source, path]),
    ...(image?.folder ? ['--ro-bind', image.folder, IMAGE] : []),
    ...listExposed(hidden).flatMap((folder) => [
      '--tmpfs',
      folder,
      ...folders.flatMap((each) => (isInside(folder, each) && findStats(each)?.isDirectory() ? ['--dir', each] : [])),
      '--remount-ro',
      folder,
    ]),
  ]);
  return [
    ...jail,
    ...['unshare', '--user', '--map-root-user', '--mount', 'sh', '-c', MOUNT_SCRIPT, 'sh'],
    ...[size(limits.diskMb), size(OWN_DISKS * limits.diskMb)],
    ...[BWRAP, '--die-with-parent', '--info-fd', '3', '--as-pid-1', '--hostname', HOST_NAME],
    ...['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', ...showSystem()],
    ...['/disk', OWN, INBOX, '/mounts', '/tools'].flatMap((path) => ['--bind', path, path]),
    ...['--proc', '/proc', '--dev', '/dev', '--dir', '/tmp'],
    ...(image ? ['--ro-bind', IMAGE, IMAGE] : showSystem(ROOT)),
    ...certificates.flatMap((folder, at) => ['--ro-bind', `/certificates/${at}`, ROOT + folder]),
    ...mounts.flatMap(({ source, target }) => ['--ro-bind', `/mounts/${folders.indexOf(source)}`, ROOT + target]),
    ...['--dir', `${ROOT}/proc`, '--dev', `${ROOT}/dev`, '--bind', SHARED_MEMORY, `${ROOT}/dev/shm`],
    ...['--remount-ro', `${ROOT}/dev`, '--remount-ro', '/dev', '--remount-ro', '/'],
    ...['unshare', '--pid', 'sh', '-c', HOLD_SCRIPT],
  ];
}

/** A study may lie in a folder like /usr/src/app, which an environment would see among this machine's programs. */
function listExposed(hidden: string[]): string[] {
  const real = hidden.filter((path) => findStats(path)?.isDirectory()).map((path) => realpathSync(path));
  const exposed = real.filter((path) => SYSTEM_FILES.some((folder) => folder !== path && isInside(folder, path)));
  return [...new Set(exposed)].filter((path) => !exposed.some((other) => other !== path && isInside(other, path)));
}
