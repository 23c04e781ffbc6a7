import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { hashJson } from '../base/hash.js';
import { FatalStop } from '../base/stop.js';
import {
  type Backend,
  type BackendName,
  type CommandResult,
  type Job,
  mountsOf,
  noSuchProgram,
  SandboxError,
} from './backend.js';
import { Bubblewrap } from './backends/bubblewrap.js';
import { Container } from './backends/container.js';
import { Engine } from './environment/engine.js';
import type { Image, Images } from './environment/images.js';
import type { ImageSource } from './environment/spec.js';
import { walkWithoutRecords } from './files/folder-listing.js';
import { runOnCore } from './processes/cores.js';
import { findProgram, runProcess } from './processes/process.js';

/** Goes up when a command would see another sandbox, so that no earlier outcome is reused. */
const EDITION = 2;
/** A mount of up to so many files is looked at again for each command. */
const MAX_WATCHED_FILES = 200;
const DEFAULT_IMAGE = 'python:3.12-slim';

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
  /** Only if it is a container's. */
  readonly engine: Engine | undefined;
  private images: Promise<Images> | undefined;
  private readonly backend: Backend;
  private identity: Promise<string> | undefined;
  private readonly mountStates = new Map<string, { hash: string; files: number }>();
  private readonly image: string;

  constructor({ sandbox = defaultBackend(), image = DEFAULT_IMAGE }: SandboxOptions) {
    [this.name, this.image] = [sandbox, image];
    this.engine = sandbox === 'docker' || sandbox === 'podman' ? new Engine(sandbox) : undefined;
    this.backend =
      sandbox === 'none' ? unisolated : sandbox === 'bubblewrap' ? new Bubblewrap() : new Container(sandbox, image);
  }

  /** Covers what a command depends on besides its request: the back end, its image, and the files in its mounts. */
  async origin(mounted: string[], isInSweep = false): Promise<string> {
    this.identity ??= this.backend.identify();
    return hashJson([EDITION, await this.identity, ...mounted.map((folder) => this.stampMount(folder, isInSweep))]);
  }

  /** The flags for the sandbox of these options, unless it is this one. */
  findFlagsToMatch({ sandbox = defaultBackend(), image = DEFAULT_IMAGE }: SandboxOptions): string | undefined {
    const hasImage = sandbox === 'docker' || sandbox === 'podman';
    const isSame = hasImage ? this.backend instanceof Container && image === this.image : sandbox === this.name;
    return isSame ? undefined : `--sandbox ${sandbox}${hasImage ? ` --image ${image}` : ''}`;
  }

  /** Checks that a command with these folders mounted would find its program. */
  find(program: string, mounted: string[]): Promise<void> {
    return this.backend.find(program, mountsOf(mounted));
  }

  run(job: Job, signal: AbortSignal): Promise<CommandResult> {
    return runOnCore(() => this.backend.run(job, signal), job.timeoutS, signal);
  }

  /** The image of an environment. Under bubblewrap, one that names none has this machine's programs. */
  async prepareImage(source: ImageSource, signal?: AbortSignal): Promise<Image | undefined> {
    if (this.name === 'none')
      throw new SandboxError('An environment needs a sandbox. Use --sandbox bubblewrap, docker or podman.');
    this.images ??= import('./environment/images.js').then((loaded) => new loaded.Images(this.engine));
    return (await this.images).prepare({ ...source, image: source.image ?? (this.engine && this.image) }, signal);
  }

  /** Sizes and times, since a mount may be far too large to read. */
  private stampMount(folder: string, isInSweep: boolean): string {
    const known = this.mountStates.get(folder);
    if (known && known.files > MAX_WATCHED_FILES) return known.hash;
    const stamps = [...walkWithoutRecords(folder, (path) => !path.endsWith('__pycache__'))].map((path) => {
      const { size, mtimeMs } = lstatSync(join(folder, path));
      return [path, size, mtimeMs];
    });
    const hash = hashJson(stamps);
    if (isInSweep && known && known.hash !== hash)
      throw new FatalStop(
        'source_changed',
        `The mounted folder ${folder} has changed since the sweep began. Undo that and resume, or fork the sweep.`,
      );
    this.mountStates.set(folder, { hash, files: stamps.length });
    return hash;
  }
}

function defaultBackend(): BackendName {
  if (process.platform === 'linux') return 'bubblewrap';
  return !findProgram('docker') && findProgram('podman') ? 'podman' : 'docker';
}
