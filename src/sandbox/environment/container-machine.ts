import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { lstatSync, mkdtempSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { MEGABYTE } from '../../base/files.js';
import { isPlainPath, parentsOf } from '../../base/folder.js';
import { oneLine } from '../../base/text.js';
import type { CommandVerdict } from '../../journal/schemas/environment-event.js';
import { type CommandResult, type Mount, SandboxError } from '../backend.js';
import { BLANK_PROXIES, bind } from '../backends/container.js';
import { runProcess, waitForEnd } from '../processes/process.js';
import type { Engine } from './engine.js';
import { type Layer, type Machine, type MachineCommand, type MachineSetup, type OwnFiles, RIGHTS } from './machine.js';
import { makeFolder } from './staging.js';

/** How long the engine may take to start a command. */
const ENGINE_SECONDS = 30;
const KILLED = 137;
/** Each takes a call of the engine. A new folder is one, with all that it holds. */
const MOST_COPIES = 200;
const LIST_SCRIPT =
  'for p in /proc/[0-9]*; do read -r name <"$p/comm" && [ "$p" != "/proc/$$" ] && echo "$p $name"; done 2>/dev/null; :';

/** An environment as a container of Docker or Podman. It ends when its input closes, however sim-agent dies. */
export class ContainerMachine implements Machine {
  /** The processes that hold it open. */
  private holders: string[] = [];

  private constructor(
    private readonly setup: MachineSetup,
    private readonly engine: Engine,
    private readonly name: string,
    private readonly client: ChildProcess,
  ) {}

  static async start(setup: MachineSetup, engine: Engine, network?: string): Promise<ContainerMachine> {
    const { image, limits, mounts } = setup;
    const name = `sim-agent-${randomUUID()}`;
    const flags = [
      ...['--rm', '--interactive', '--init', '--name', name, '--pull', 'never', '--user', '0:0', ...BLANK_PROXIES],
      ...(network ? ['--network', network] : setup.network ? [] : ['--network', 'none']),
      ...[
        '--security-opt',
        'no-new-privileges',
        '--cap-drop',
        'ALL',
        ...RIGHTS.flatMap((right) => ['--cap-add', right]),
      ],
      ...['--memory', `${limits.memoryMb}m`, '--memory-swap', `${limits.memoryMb}m`],
      ...['--pids-limit', String(limits.processes), '--ulimit', `fsize=${limits.diskMb * MEGABYTE}`],
      ...mounts.flatMap(({ source, target }: Mount) => bind(source, target, true)),
    ];
    const hold = ['--entrypoint', 'sh', '--', image?.digest ?? '', '-c', 'echo ready; read _'];
    const client = spawn(engine.name, ['run', ...flags, ...hold], { detached: true });
    const said = text(client.stderr);
    const ended = waitForEnd(client);
    if (!Array.isArray(await Promise.race([once(client.stdout, 'data'), ended])))
      throw new SandboxError(
        `${engine.name} could not start the environment (${oneLine(await said, 300).trim()}). Check its engine.`,
      );
    const machine = new ContainerMachine(setup, engine, name, client);
    machine.holders = await machine.listProcesses();
    return machine;
  }

  get isAlive(): boolean {
    return this.client.exitCode === null && this.client.signalCode === null;
  }

  async run(
    { argv, timeoutS, input, variables, keptBytes }: MachineCommand,
    signal: AbortSignal,
  ): Promise<CommandResult> {
    const { engine, name, setup } = this;
    const flags = Object.entries({ ...setup.variables, ...variables }).flatMap((pair) => ['--env', pair.join('=')]);
    // The engine would wait for every process that holds the output, so it goes by way of a file.
    const script =
      'f=$(mktemp -p /dev/shm) && cd "$0"; timeout -s KILL "$@" >>"$f" 2>&1; c=$?; cat "$f"; rm "$f"; exit $c';
    const began = performance.now();
    const { exitCode, output, stopped } = await runProcess({
      argv: [engine.name, 'exec', '-i', ...flags, name, 'sh', '-c', script, setup.workdir, String(timeoutS), ...argv],
      env: process.env,
      timeoutS: timeoutS + ENGINE_SECONDS,
      signal,
      input: input ?? '',
      keptBytes,
    });
    if (exitCode !== 0 && /^(Error response from daemon|Error: (no container|can only create exec))/m.test(output))
      await engine.call('reach the environment', ['exec', name, 'true']);
    if (exitCode === KILLED && performance.now() - began >= timeoutS * 1000)
      return { exitCode: null, output: output.replace(/Killed\n$/, ''), stopped: 'timeout' };
    return { exitCode, output, ...(stopped && { stopped }) };
  }

  /** It runs in a copy of the container, which shares only the network. */
  async runApart(command: MachineCommand, own: OwnFiles, signal: AbortSignal): Promise<CommandVerdict> {
    const { engine, name, setup } = this;
    const digest = await engine.call('copy the environment', ['commit', name]).then(findLastLine);
    const image = setup.image && { ...setup.image, digest };
    let copy: ContainerMachine | undefined;
    try {
      const mounts = [
        ...setup.mounts,
        ...own.mounts.filter((each) => !setup.mounts.some(({ target }) => target === each.target)),
      ];
      copy = await ContainerMachine.start({ ...setup, image, mounts }, engine, `container:${name}`);
      await engine.call('make room for files', ['exec', copy.name, 'rm', '-rf', '--', ...own.replaced]);
      await copy.put(own.staged);
      const result = await copy.run(command, signal);
      const folder = mkdtempSync(join(setup.inbox, 'read-'));
      const read: Record<string, string> = {};
      for (const path of own.read)
        if ((await copy.fetch(path, folder)) && isPlainPath(folder, path.slice(1)))
          read[path] = readFileSync(join(folder, path), 'utf8');
      return own.read.length > 0 ? { ...result, read } : result;
    } finally {
      await copy?.close();
      await engine.call('remove a copy of the environment', ['rmi', '--force', digest]);
    }
  }

  async put(staged: string): Promise<void> {
    await this.engine.call('copy files into the environment', ['cp', `${staged}/.`, `${this.name}:/`]);
  }

  async takeLayer(): Promise<Layer> {
    const lines = (await this.engine.call('list the changes', ['diff', this.name])).split('\n').filter(Boolean);
    const changes = new Map(lines.map((line) => [line.slice(2), line[0]]));
    const parents = new Set([...changes.keys()].flatMap(parentsOf));
    const isInNew = (path: string): boolean => parentsOf(path).some((parent) => changes.get(parent) === 'A');
    const wanted = [...changes].filter(
      ([path, how]) => !isInNew(path) && (how === 'A' || (how === 'C' && !parents.has(path))),
    );
    const folder = mkdtempSync(join(this.setup.inbox, 'layer-'));
    let isWhole = wanted.length <= MOST_COPIES;
    for (const [path] of wanted.slice(0, MOST_COPIES)) isWhole = (await this.fetch(path, folder)) && isWhole;
    return { folder, deleted: [...changes].flatMap(([path, how]) => (how === 'D' ? path : [])), isWhole };
  }

  async listRunning(): Promise<string[]> {
    const others = (await this.listProcesses()).filter((line) => !this.holders.includes(line));
    return others.map((line) => line.replace(/^\S+ /, ''));
  }

  async connect(): Promise<never> {
    throw new SandboxError('A program runs in an environment only under bubblewrap. Use Linux, or an actor.');
  }

  async close(): Promise<void> {
    this.client.stdin?.destroy();
    await this.engine.call('remove the environment', ['rm', '--force', this.name]).catch(() => {});
  }

  private async listProcesses(): Promise<string[]> {
    const listed = await this.engine.call('list the processes', ['exec', this.name, 'sh', '-c', LIST_SCRIPT]);
    return listed.split('\n').filter(Boolean);
  }

  /** Says whether it is there now. */
  private async fetch(path: string, folder: string): Promise<boolean> {
    makeFolder(folder, dirname(path).slice(1));
    const file = join(folder, path);
    await this.engine.call('copy a file', ['cp', `${this.name}:${path}`, file]).catch(() => {});
    return lstatSync(file, { throwIfNoEntry: false }) !== undefined;
  }
}

function findLastLine(output: string): string {
  return output.split('\n').at(-1) ?? '';
}
