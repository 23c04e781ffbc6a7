import { lstatSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import PQueue from 'p-queue';
import { walk } from '../base/folder.js';
import { hashJson } from '../base/hash.js';
import { type Backend, type BackendName, type CommandResult, type Job, mountsOf, noSuchProgram } from './backend.js';
import { Bubblewrap } from './bubblewrap.js';
import { Container } from './container.js';
import { findProgram, runProcess } from './process.js';

const DEFAULT_IMAGE = 'python:3.12-slim';

// A command's timeout runs by the clock, so commands that shared a core could fail for that alone.
const cores = new PQueue({ concurrency: availableParallelism() });

export interface SandboxOptions {
  /** The default is `bubblewrap` on Linux, and elsewhere `docker` or `podman`. `none` isolates nothing. */
  sandbox?: BackendName;
  /** For a container. The default is `python:3.12-slim`. */
  image?: string;
}

const unisolated: Backend = {
  identify: async () => 'none',
  async find(program) {
    if (!program.includes('/') && !findProgram(program)) throw noSuchProgram(program, 'Put it on PATH.');
  },
  async run({ argv, folder, timeoutS }, signal) {
    const [program = ''] = argv;
    await this.find(program, []);
    if (program.startsWith('./') && !findProgram(program, folder))
      return { exitCode: 127, output: `${program}: no such file` };
    const { status: _, ...result } = await runProcess({
      argv,
      cwd: folder,
      env: { PATH: process.env.PATH, HOME: folder, LANG: 'C.UTF-8' },
      timeoutS,
      signal,
    });
    return result;
  },
};

/** Where the commands of one run or sweep go. */
export class Sandbox {
  readonly name: BackendName;
  private readonly backend: Backend;
  private identity: Promise<string> | undefined;
  private readonly mountStates = new Map<string, string>();

  constructor({ sandbox = defaultBackend(), image = DEFAULT_IMAGE }: SandboxOptions) {
    this.name = sandbox;
    this.backend =
      sandbox === 'none' ? unisolated : sandbox === 'bubblewrap' ? new Bubblewrap() : new Container(sandbox, image);
  }

  /** Covers what a command depends on besides its request: the back end, its image, and the files in its mounts. */
  async origin(mounted: string[]): Promise<string> {
    this.identity ??= this.backend.identify();
    return hashJson([await this.identity, ...mounted.map((folder) => this.stateOf(folder))]);
  }

  /** Checks that a command with these folders mounted would find its program. */
  find(program: string, mounted: string[]): Promise<void> {
    return this.backend.find(program, mountsOf(mounted));
  }

  /** What stopped a command is said at the end of its output, where a model will read it. */
  async run(job: Job, signal: AbortSignal): Promise<CommandResult> {
    const result = await cores.add(() => {
      signal.throwIfAborted();
      return this.backend.run(job, signal);
    });
    const { exitCode, output, stopped } = result;
    const why =
      stopped === 'timeout'
        ? `stopped after ${job.timeoutS} s`
        : stopped
          ? 'stopped for printing too much'
          : `ended with ${exitCode ?? 'a signal'}`;
    return stopped || (exitCode !== 0 && output.trim() === '')
      ? { ...result, output: `${output}\n[${why}]`.trimStart() }
      : result;
  }

  /** Sizes and times, since a mount may be far too large to read. */
  private stateOf(folder: string): string {
    const stamps = (): unknown[] =>
      [...walk(folder)].map((path) => [path, (({ size, mtimeMs }) => [size, mtimeMs])(lstatSync(join(folder, path)))]);
    const state = this.mountStates.get(folder) ?? hashJson(stamps());
    this.mountStates.set(folder, state);
    return state;
  }
}

function defaultBackend(): BackendName {
  if (process.platform === 'linux') return 'bubblewrap';
  return !findProgram('docker') && findProgram('podman') ? 'podman' : 'docker';
}
