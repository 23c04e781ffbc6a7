import { spawn } from 'node:child_process';
import { lstatSync } from 'node:fs';
import { constants } from 'node:os';
import { basename, join, posix } from 'node:path';
import { messageOf } from '../../../base/errors.js';
import type { CommandVerdict } from '../../../journal/schemas/environment-event.js';
import { type CommandResult, type Launch, SandboxError } from '../../backend.js';
import { handOver, requireOpenMounts } from '../../backends/container-user.js';
import { OutputTail } from '../../processes/output-tail.js';
import { findInImage, listNames } from '../changes.js';
import { type Layer, type Machine, type MachineCommand, type MachineSetup, type OwnFiles, RIGHTS } from '../machine.js';
import { FILE_TIME } from '../staging.js';
import { Holder, INBOX, OWN, ROOT, SHARED_MEMORY, UPPER } from './holder.js';
import { BWRAP, TOOL_VARIABLES } from './jail.js';
import { forwardPort, openNetwork } from './network.js';
import { OutputPipes } from './output-pipes.js';
import { layOutView } from './own-view.js';
import { listAgentsProcesses, MemoryWatch } from './processes.js';

/** The holder's own, and the two that start each command. */
const OWN_PROCESSES = 4;
const MAX_READ_BYTES = 8192;
const AMONG_AGENTS = ['--pidns', '3', '--dev-bind', ROOT, '/'];

const PUT_SCRIPT = `tar -c -C "$1" --sort=name --format=posix . | tar -x -C ${ROOT} --no-same-owner --same-permissions --no-overwrite-dir --keep-directory-symlink &&
touch -c -d "$2" ${ROOT} "${ROOT}$3" "${ROOT}$3/.."`;

/** An environment in namespaces of its own. Each command enters them, and drops its rights, through a bubblewrap of its own. */
export class BubblewrapMachine implements Machine {
  private readonly pipes: OutputPipes;
  private readonly memory: MemoryWatch;
  private closeNetwork: (() => Promise<unknown>) | undefined;
  private layers = 0;

  private constructor(
    private readonly setup: MachineSetup,
    private readonly holder: Holder,
  ) {
    this.pipes = new OutputPipes(holder);
    this.memory = new MemoryWatch(holder, setup.limits.memoryMb);
  }

  static async start(setup: MachineSetup): Promise<Machine> {
    requireOpenMounts([...setup.mounts, ...setup.apartFolders.map((source) => ({ source, target: source }))]);
    handOver(setup.inbox);
    const machine = new BubblewrapMachine(setup, await Holder.start(setup));
    try {
      if (setup.network) machine.closeNetwork = await openNetwork(machine.holder);
    } catch (error) {
      await machine.close();
      throw error;
    }
    return machine;
  }

  get isAlive(): boolean {
    return this.holder.isAlive;
  }

  run(command: MachineCommand, signal: AbortSignal): Promise<CommandResult> {
    return this.execute(this.makeCommandLine(command, AMONG_AGENTS, 1), command, signal, false);
  }

  async runApart(command: MachineCommand, own: OwnFiles, signal: AbortSignal): Promise<CommandVerdict> {
    const { holder } = this;
    handOver(own.staged);
    const { folder, flags } = await layOutView(holder, own, this.setup);
    // It can start however many processes the agents have left.
    const result = await this.execute(this.makeCommandLine(command, flags, 2), command, signal, true);
    // The agents may have put a file where the working folder was. Any other failure to start says nothing of them.
    const failure = result.exitCode === 1 && /^bwrap: (Can't .*)\n$/.exec(result.output)?.[1];
    if (failure && !failure.includes(this.setup.workdir))
      throw new SandboxError(`A command could not be started in the environment (${failure}). Check its mounts.`);
    const read: Record<string, string> = {};
    for (const path of own.read) {
      const script = `[ ! -f "$1" ] || { echo; head -c ${MAX_READ_BYTES} -- "$1"; }`;
      const text = await holder.runScript(`read ${path}`, script, [folder + path]);
      if (text !== '') read[path] = text.slice(1);
    }
    await holder.runScript('tidy up', 'rm -rf -- "$1" || :', [folder]);
    return own.read.length > 0 ? { ...result, read } : result;
  }

  async put(staged: string): Promise<void> {
    handOver(staged);
    const args = [`${INBOX}/${basename(staged)}`, FILE_TIME.toISOString(), this.setup.workdir];
    await this.holder.runScript('take its files', PUT_SCRIPT, args);
  }

  async takeLayer(): Promise<Layer> {
    const copy = `${OWN}/layer-${this.layers++}`;
    // A process in the background may remove a file as it is copied.
    const errors = await this.holder.runScript('copy its changes', `cp -a ${UPPER} "$1" 2>&1 || :`, [copy]);
    const folder = this.holder.reach(copy);
    const isWhole =
      !/No space left|name too long/.test(errors) && listNames(this.holder.reach(SHARED_MEMORY))?.length === 0;
    return { folder, deleted: this.listDeleted(folder, '/'), isWhole };
  }

  async listRunning(): Promise<string[]> {
    return listAgentsProcesses(this.holder);
  }

  async connect(
    command: Pick<MachineCommand, 'argv' | 'variables'>,
    secrets: NodeJS.ProcessEnv,
    port: number,
  ): Promise<Launch & { close(): void }> {
    // In a session of its own, what it starts in the background outlives it, as after any command.
    const flags = [...AMONG_AGENTS, '--new-session', '--die-with-parent'];
    const close = await forwardPort(this.holder, port);
    return {
      argv: this.makeCommandLine(command, flags, 1, Object.keys(secrets)),
      cwd: '/',
      env: { ...secrets, ...TOOL_VARIABLES },
      close,
    };
  }

  async close(): Promise<void> {
    this.memory.close();
    await Promise.all([this.closeNetwork?.(), this.holder.close()]);
  }

  /** The variables go by flags, since an image's own, like LD_PRELOAD, must not reach this machine's programs. */
  private makeCommandLine(
    { argv, variables }: Pick<MachineCommand, 'argv' | 'variables'>,
    flags: string[],
    shares: number,
    inherited: string[] = [],
  ): string[] {
    const { limits, workdir } = this.setup;
    return [
      ...this.holder.enter(),
      ...['prlimit', `--nproc=${shares * (limits.processes + OWN_PROCESSES)}`, '--core=0'],
      ...(flags.includes('--pidns') ? ['sh', '-c', 'exec "$@" 3</proc/1/ns/pid_for_children', 'sh'] : []),
      ...[BWRAP, ...flags, '--cap-drop', 'ALL', ...RIGHTS.flatMap((right) => ['--cap-add', `CAP_${right}`])],
      ...Object.entries({ ...this.setup.variables, ...variables }).flatMap(([name, value]) =>
        inherited.includes(name) && name !== 'PATH' ? [] : ['--setenv', name, value],
      ),
      ...['--dir', workdir, '--chdir', workdir, '--', ...argv],
    ];
  }

  private async execute(
    [program = '', ...args]: string[],
    { timeoutS, input, keptBytes }: MachineCommand,
    signal: AbortSignal,
    endsItsGroup: boolean,
  ): Promise<CommandResult> {
    const kills = this.memory.kills;
    const tail = new OutputTail(() => killGroup(), keptBytes);
    const pipe = await this.pipes.open(tail.add);
    const child = spawn(program, args, {
      env: TOOL_VARIABLES,
      detached: true,
      stdio: [input === undefined ? 'ignore' : 'pipe', pipe.descriptor, pipe.descriptor],
    });
    OutputPipes.release(pipe);
    child.stdin?.on('error', () => {}).end(input);
    const killGroup = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, 'SIGKILL');
      } catch {
        // It has no process left.
      }
    };
    const timer = setTimeout(() => tail.stop('timeout'), timeoutS * 1000);
    signal.addEventListener('abort', killGroup);
    if (signal.aborted) killGroup();
    try {
      const code = await new Promise<number>((resolve, reject) => {
        child.on('error', (error) => reject(new SandboxError(`Cannot start ${program}: ${messageOf(error)}.`)));
        child.on('exit', (exitCode, ender) => resolve(exitCode ?? 128 + constants.signals[ender ?? 'SIGKILL']));
      });
      if (endsItsGroup) killGroup();
      pipe.finish();
      if (code !== 0) this.holder.requireAlive();
      return this.explain(tail.toResult(code), this.memory.kills > kills);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', killGroup);
    }
  }

  /** Says in plain words what went wrong before the command began, or beside it. */
  private explain(result: CommandResult, wasOverMemory: boolean): CommandResult {
    const { output, exitCode } = result;
    const { processes, memoryMb } = this.setup.limits;
    const missing = exitCode === 1 && /^bwrap: execvp (.*): No such file or directory\n$/.exec(output)?.[1];
    if (missing) return { exitCode: 127, output: `${missing}: not found\n` };
    if (exitCode === 1 && /^bwrap: .*: Resource temporarily unavailable\n$/.test(output))
      return { exitCode: 126, output: `[the limit of ${processes} processes is reached]` };
    return wasOverMemory
      ? { ...result, output: `${output}\n[a process was killed at the limit of ${memoryMb} MB of memory]`.trimStart() }
      : result;
  }

  /** What the image has, and the root has no longer. Only a folder that the layer has can have lost anything. */
  private listDeleted(layer: string, path: string): string[] {
    const original = path === '/' ? this.setup.image?.folder : findInImage(this.setup.image?.folder, path)?.file;
    if (!original || !lstatSync(original).isDirectory()) return [];
    const names = listNames(original) ?? [];
    const present = new Set(listNames(this.holder.reach(ROOT + path)) ?? names);
    const folders = (listNames(join(layer, path)) ?? []).filter((name) =>
      lstatSync(join(layer, path, name), { throwIfNoEntry: false })?.isDirectory(),
    );
    return [
      ...names.flatMap((name) => (present.has(name) ? [] : posix.join(path, name))),
      ...folders.flatMap((name) => this.listDeleted(layer, posix.join(path, name))),
    ];
  }
}
