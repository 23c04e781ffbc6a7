import { randomUUID } from 'node:crypto';
import { oneLine } from '../../base/text.js';
import {
  AUTONOMY,
  type Backend,
  type CommandResult,
  HOME_FOLDER,
  type Job,
  noSuchProgram,
  SandboxError,
  WORK_FOLDER,
} from '../backend.js';
import { findProgram, runProcess } from '../processes/process.js';
import { type ContainerUser, handOver, listUsers, requireOpenMounts } from './container-user.js';
import { sizeRuntimes } from './threads.js';

/** Goes up when a command would fare otherwise in a container, so that no earlier outcome is reused. */
const EDITION = 2;
/** How long the engine may take to start and to remove a container. */
const ENGINE_SECONDS = 30;
const [ENGINE_FAILED, CANNOT_RUN, NOT_FOUND, KILLED] = [125, 126, 127, 137];

const CONFINED = '--pull never --network none --cap-drop ALL --security-opt no-new-privileges --read-only'.split(' ');
/** Podman passes on the host's proxies and Docker those of its settings, with their passwords, unless these are given. */
export const BLANK_PROXIES = ['http', 'https', 'ftp', 'all']
  .flatMap((scheme) => [`${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`])
  .flatMap((name) => ['--env', `${name}=`]);

/** Docker or Podman, whose command lines are the same. */
export class Container implements Backend {
  private limitsCpus = true;
  private user: Promise<ContainerUser> | undefined;

  constructor(
    private readonly engine: 'docker' | 'podman',
    private readonly image: string,
  ) {}

  async identify(): Promise<string> {
    const { engine, image } = this;
    if (!findProgram(engine))
      throw new SandboxError(
        `Commands need a sandbox, and ${engine} is not installed. Install it, or use --sandbox none for no isolation.`,
      );
    const { exitCode, output } = await this.call(['image', 'inspect', '--format', '{{.Id}}', '--', image]);
    if (exitCode === 0) this.limitsCpus = await this.hasCpuController();
    if (exitCode === 0) return `${engine} ${output.trim()} ${EDITION}`;
    throw new SandboxError(
      `${engine} cannot use the image ${image} (${oneLine(output, 200).trim()}). Start its engine, and run "${engine} pull ${image}".`,
    );
  }

  async find(program: string): Promise<void> {
    if (program.includes('/')) return;
    const lookup = ['--entrypoint', 'sh', '--', this.image, '-c', 'command -v "$0"', program];
    const { exitCode } = await this.call(['run', '--rm', '--pull', 'never', '--network', 'none', ...lookup]);
    if (exitCode !== 0) throw noSuchProgram(program, 'Give an --image that has it.');
  }

  async run(job: Job, signal: AbortSignal): Promise<CommandResult> {
    requireOpenMounts(job.mounts);
    handOver(job.folder);
    this.user ??= this.findUser(job.folder).catch((error: unknown) => {
      this.user = undefined;
      throw error;
    });
    const user = await this.user;
    signal.throwIfAborted();
    const name = `sim-agent-${randomUUID()}`;
    const began = performance.now();
    // The limit on time is inside the container, so that it holds even if this process is killed.
    const timed = ['--entrypoint', 'timeout', '--', this.image, '-s', 'KILL', String(job.timeoutS), ...job.argv];
    const { exitCode, output, stopped } = await this.call(
      ['run', '--rm', '--name', name, ...this.isolation(job, user), ...timed],
      job.timeoutS,
      signal,
    );
    if (exitCode === null) await this.call(['rm', '--force', name]);
    // Podman reports a failure of its runtime with the codes of a command that cannot be run.
    const complaint = exitCode === ENGINE_FAILED ? /^(docker|Error):/m : /^(docker|Error):.*OCI runtime/m;
    if ([ENGINE_FAILED, CANNOT_RUN, NOT_FOUND].includes(exitCode ?? 0) && complaint.test(output))
      throw this.makeEngineError(output);
    const [program = ''] = job.argv;
    if (exitCode === NOT_FOUND && output.startsWith('timeout:') && !program.includes('/'))
      throw noSuchProgram(program, 'Give an --image that has it.');
    if (exitCode === KILLED && performance.now() - began >= job.timeoutS * 1000)
      return { exitCode: null, output, stopped: 'timeout' };
    return { exitCode, output, ...(stopped && { stopped }) };
  }

  /** Engines differ in whom they take for a file's owner, and not all tell. So each user tries a folder of mode 0700. */
  private async findUser(folder: string): Promise<ContainerUser> {
    const { engine, image } = this;
    const trial = [...bind(folder, WORK_FOLDER, true), '--entrypoint', 'test', '--', image, '-r', WORK_FOLDER];
    for (const user of listUsers(engine)) {
      const { exitCode, output } = await this.call(['run', '--rm', ...CONFINED, ...user.flags, ...trial]);
      if (exitCode === 0) return user;
      if (exitCode !== 1) throw this.makeEngineError(output);
    }
    throw new SandboxError(
      `A container of ${engine} may not read ${folder}. Use an engine that you run on this machine, or another --sandbox.`,
    );
  }

  private makeEngineError(output: string): SandboxError {
    return new SandboxError(
      `${this.engine} could not run the container (${oneLine(output, 300).trim()}). Check its engine.`,
    );
  }

  private isolation({ folder, mounts, autonomy }: Job, user: ContainerUser): string[] {
    const { megabytes, cpus, processes, writable } = AUTONOMY[autonomy];
    return [
      ...CONFINED,
      ...['--init', '--tmpfs', '/tmp:exec,mode=1777'],
      ...user.flags,
      ...BLANK_PROXIES,
      ...[
        '--tmpfs',
        `${HOME_FOLDER}:exec,mode=1777`,
        '--env',
        `HOME=${HOME_FOLDER}`,
        ...(user.name ? ['--env', `USER=${user.name}`] : []),
        ...Object.entries(sizeRuntimes(megabytes)).flatMap(([name, value]) => ['--env', `${name}=${value}`]),
        '--workdir',
        WORK_FOLDER,
      ],
      ...[
        '--memory',
        `${megabytes}m`,
        '--memory-swap',
        `${megabytes}m`,
        ...(this.limitsCpus ? ['--cpus', String(cpus)] : []),
        '--pids-limit',
        String(processes),
      ],
      ...bind(folder, WORK_FOLDER, !writable),
      ...mounts.flatMap(({ source, target }) => bind(source, target, true)),
    ];
  }

  /** A rootless engine refuses `--cpus` unless the system has delegated that controller to the user. */
  private async hasCpuController(): Promise<boolean> {
    const isPodman = this.engine === 'podman';
    const format = isPodman ? '{{.Host.CgroupControllers}}' : '{{.CPUCfsQuota}}';
    const { exitCode, output } = await this.call(['info', '--format', format]);
    return exitCode !== 0 || (isPodman ? /\bcpu\b/.test(output) : !/^false$/m.test(output));
  }

  private call(args: string[], seconds = 0, signal?: AbortSignal): Promise<CommandResult> {
    return runProcess({ argv: [this.engine, ...args], env: process.env, timeoutS: seconds + ENGINE_SECONDS, signal });
  }
}

export function bind(source: string, target: string, readOnly: boolean): string[] {
  // Podman 3 reads no quotes, so only a field that needs them gets them.
  const quoted = (field: string): string => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field);
  return ['--mount', `type=bind,${quoted(`src=${source}`)},${quoted(`dst=${target}`)}${readOnly ? ',readonly' : ''}`];
}
