import { lstatSync, readlinkSync } from 'node:fs';
import { MEGABYTE } from '../base/files.js';
import { oneLine } from '../base/text.js';
import {
  AUTONOMY,
  type Backend,
  type CommandResult,
  HOME_FOLDER,
  type Job,
  noSuchProgram,
  SandboxError,
  WORK_FOLDER,
} from './backend.js';
import { findProgram, runProcess } from './process.js';

const SYSTEM_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const OTHER_WAYS = 'Or use --sandbox docker, or --sandbox none for no isolation.';

export class Bubblewrap implements Backend {
  private readonly program = findProgram('bwrap');
  // Binding all of / would leave the host's sockets and home folders within reach.
  private readonly system = [
    ...'--unshare-all --die-with-parent --new-session --cap-drop ALL --hostname sandbox --ro-bind /usr /usr --proc /proc --dev /dev'.split(
      ' ',
    ),
    ...['/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc/alternatives', '/etc/ld.so.cache'].flatMap(asOnHost),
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
    throw new SandboxError(
      `bubblewrap does not work here (${oneLine(output, 200).trim()}). It needs user namespaces, and prlimit from util-linux. ${OTHER_WAYS}`,
    );
  }

  async run({ argv, folder, mounts, autonomy, timeoutS }: Job, signal: AbortSignal): Promise<CommandResult> {
    const { megabytes, processes, writable } = AUTONOMY[autonomy];
    const bytes = String(megabytes * MEGABYTE);
    const PATH = [
      ...mounts.flatMap(({ source, target }) => (source === target ? `${source}/bin` : [])),
      SYSTEM_PATH,
    ].join(':');
    const [name = ''] = argv;
    if (!name.includes('/') && !findProgram(name, PATH))
      throw noSuchProgram(name, 'Install it under /usr, or (mount "DIR") a folder that has it in bin/.');
    const isolation = [
      ...this.system,
      ...['/tmp', '/dev/shm', HOME_FOLDER].flatMap((path) => this.tmpfs(path, megabytes * MEGABYTE)),
      ...mounts.flatMap(({ source, target }) => ['--ro-bind', source, target]),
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
    const limits = ['prlimit', `--data=${bytes}`, `--fsize=${bytes}`, `--nproc=${processes}`, '--core=0', '--'];
    // bubblewrap itself gets this environment, since a command can read that of its first process.
    const env = { PATH, HOME: HOME_FOLDER, LANG: 'C.UTF-8' };
    const { status, ...result } = await runProcess({
      argv: [this.program ?? 'bwrap', '--json-status-fd', '3', ...isolation, ...limits, ...argv],
      env,
      timeoutS,
      signal,
    });
    if (result.exitCode === null || status.includes('exit-code')) return result;
    throw new SandboxError(
      `The sandbox could not be set up (${oneLine(result.output, 300).trim()}). Check the plan's mounts.`,
    );
  }

  private tmpfs(path: string, bytes: number): string[] {
    return [...(this.limitsSize ? ['--size', String(bytes)] : []), '--tmpfs', path];
  }
}

function asOnHost(path: string): string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : stats ? ['--ro-bind', path, path] : [];
}
