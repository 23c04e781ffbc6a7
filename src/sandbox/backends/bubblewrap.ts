import { lstatSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { MEGABYTE } from '../../base/files.js';
import { parentsOf } from '../../base/folder.js';
import { oneLine } from '../../base/text.js';
import type { Mount } from '../backend.js';
import {
  AUTONOMY,
  type Backend,
  type CommandResult,
  HOME_FOLDER,
  type Job,
  SandboxError,
  WORK_FOLDER,
} from '../backend.js';
import { findProgram, runProcess } from '../processes/process.js';
import { etcFiles, HOST_NAME, NODE_RESERVE_MEGABYTES, nodeWrapper, WRAPPER_FOLDER } from './system-files.js';
import { sizeRuntimes } from './threads.js';
import { checkProgram, pathFor, SYSTEM_FILES, SYSTEM_PATH } from './view.js';

const OTHER_WAYS = 'Or use --sandbox docker, or --sandbox none for no isolation.';

const FORBIDDEN_BY_APPARMOR = /setting up uid map: Permission denied|RTM_NEWADDR: Operation not permitted/;
const APPARMOR_CURE =
  'AppArmor forbids user namespaces, as it does on Ubuntu 24.04. Give bwrap the profile in docs/sandbox.md, or allow them for all with "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0".';

export class Bubblewrap implements Backend {
  private readonly program = findProgram('bwrap');
  private readonly system = [
    ...'--unshare-all --die-with-parent --new-session --cap-drop ALL --proc /proc --dev /dev'.split(' '),
    ...['--hostname', HOST_NAME, ...showSystem()],
  ];

  /** Before 0.7, and when it is setuid, bubblewrap cannot limit the size of a tmpfs. */
  private limitsSize = true;

  async identify(): Promise<string> {
    if (!this.program)
      throw new SandboxError(
        `Commands need a sandbox, and bubblewrap is not installed. Get it with "apt install bubblewrap". ${OTHER_WAYS}`,
      );
    const probe = (): Promise<CommandResult> =>
      runProcess({
        argv: [this.program as string, ...this.system, ...this.tmpfs('/tmp', MEGABYTE), 'prlimit', 'true'],
        env: { PATH: SYSTEM_PATH },
        timeoutS: 30,
      });
    let { exitCode, output } = await probe();
    this.limitsSize = !output.includes('--size');
    if (!this.limitsSize) ({ exitCode, output } = await probe());
    if (exitCode === 0) return 'bubblewrap';
    const cure = FORBIDDEN_BY_APPARMOR.test(output)
      ? APPARMOR_CURE
      : 'It needs user namespaces, and prlimit from util-linux.';
    throw new SandboxError(`bubblewrap does not work here (${oneLine(output, 200).trim()}). ${cure} ${OTHER_WAYS}`);
  }

  async find(program: string, mounts: Mount[]): Promise<void> {
    checkProgram(program, mounts);
  }

  async run({ argv, folder, scratch, mounts, autonomy, timeoutS }: Job, signal: AbortSignal): Promise<CommandResult> {
    const { megabytes, processes, writable } = AUTONOMY[autonomy];
    const [program = ''] = argv;
    checkProgram(program, mounts);
    const node = findProgram('node', pathFor(mounts));
    const PATH = node ? `${WRAPPER_FOLDER}:${pathFor(mounts)}` : pathFor(mounts);
    const ownFiles = [...etcFiles(scratch), ...(node ? [nodeWrapper(scratch, node)] : [])];
    const isolation = [
      ...this.system,
      ...['/tmp', '/dev/shm', HOME_FOLDER].flatMap((path) => this.tmpfs(path, megabytes * MEGABYTE)),
      ...[...mounts, ...ownFiles].flatMap(({ source, target }) => ['--ro-bind', source, target]),
      ...[
        writable ? '--bind' : '--ro-bind',
        folder,
        WORK_FOLDER,
        '--chdir',
        WORK_FOLDER,
        '--remount-ro',
        '/dev',
        '--remount-ro',
        '/',
      ],
    ];
    // A cap on the address space would stop Node from starting, so this one is on data.
    const [bytes, withReserve] = [megabytes * MEGABYTE, (megabytes + NODE_RESERVE_MEGABYTES) * MEGABYTE];
    const data = `--data=${basename(program) === 'node' ? withReserve : bytes}:${withReserve}`;
    const limits = ['prlimit', data, `--fsize=${bytes}`, `--nproc=${processes}`, '--core=0', '--'];
    // bubblewrap itself gets this environment, since a command can read that of its first process.
    const env = { PATH, HOME: HOME_FOLDER, LANG: 'C.UTF-8', ...sizeRuntimes(megabytes) };
    const { status, ...result } = await runProcess({
      argv: [this.program ?? 'bwrap', '--json-status-fd', '3', ...isolation, ...limits, ...argv],
      env,
      timeoutS,
      signal,
    });
    if (result.stopped || signal.aborted || status.includes('exit-code')) return result;
    if (result.exitCode === null)
      throw new SandboxError('The sandbox was killed from outside, as happens when memory runs out. Free some.');
    throw new SandboxError(
      `The sandbox could not be set up (${oneLine(result.output, 300).trim()}). Check the plan's mounts.`,
    );
  }

  private tmpfs(path: string, bytes: number): string[] {
    return [...(this.limitsSize ? ['--size', String(bytes)] : []), '--tmpfs', path];
  }
}

/** The flags that show this machine's programs, read-only, below a folder. */
export function showSystem(below = ''): string[] {
  return SYSTEM_FILES.flatMap((path) => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats) return [];
    // A folder that bubblewrap makes on the way to a mount would be closed to other users.
    const parents = parentsOf(path).flatMap((parent) => (parent === '' ? [] : ['--dir', below + parent]));
    return [
      ...parents,
      ...(stats.isSymbolicLink() ? ['--symlink', readlinkSync(path)] : ['--ro-bind', path]),
      below + path,
    ];
  });
}
