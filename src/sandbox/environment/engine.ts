import { execFile } from 'node:child_process';
import { MEGABYTE } from '../../base/files.js';
import { SandboxError } from '../backend.js';
import { findProgram } from '../processes/process.js';

const ENGINES = ['podman', 'buildah', 'docker'] as const;
type EngineName = (typeof ENGINES)[number];

const DEFAULT_TIMEOUT_S = 3600;
const SHOWN_CHARACTERS = 600;

/** The command line of Podman, Buildah or Docker. */
export class Engine {
  constructor(readonly name: EngineName) {}

  static find(): Engine {
    const name = ENGINES.find((each) => findProgram(each));
    if (name) return new Engine(name);
    throw new SandboxError(
      'An image is fetched or built with Podman, Buildah or Docker, and none is installed. Get one, as with "apt install podman".',
    );
  }

  /** Gives what it printed. `task` finishes the sentence "podman could not …". */
  call(task: string, args: string[], signal?: AbortSignal): Promise<string> {
    const options = { maxBuffer: 256 * MEGABYTE, timeout: DEFAULT_TIMEOUT_S * 1000, signal };
    return new Promise((resolve, reject) => {
      execFile(this.name, args, options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout.trim());
        const said = (stderr.trim() || stdout.trim() || error.message).slice(-SHOWN_CHARACTERS);
        reject(new SandboxError(`${this.name} could not ${task}. ${suggestCure(said)}It said:\n${said}`));
      }).stdin?.end();
    });
  }
}

function suggestCure(said: string): string {
  if (/did not get container create message|error running container/.test(said))
    return 'No container seems to start here. If you trust the Dockerfile, set BUILDAH_ISOLATION=chroot, which builds with less isolation. ';
  return /Cannot connect to|failed to connect to/.test(said) ? 'Start its engine. ' : '';
}
