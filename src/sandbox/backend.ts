import { win32 } from 'node:path';

export const BACKENDS = ['bubblewrap', 'docker', 'podman', 'none'] as const;
export const WORK_FOLDER = '/workspace';
export const USER_NAME = 'agent';
export const HOME_FOLDER = `/home/${USER_NAME}`;

// The system refuses a longer argument.
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

export const AUTONOMY = {
  planning: { megabytes: 256, cpus: 0.5, processes: 32, writable: false },
  supervised: { megabytes: 512, cpus: 1, processes: 64, writable: true },
  autonomous: { megabytes: 1024, cpus: 2, processes: 128, writable: true },
};

export type BackendName = (typeof BACKENDS)[number];
export type Autonomy = keyof typeof AUTONOMY;

/** A folder or file of the host, and where a command sees it, read-only. */
export type Mount = { source: string; target: string };

/** How to start a process. */
export type Launch = { argv: string[]; cwd: string; env: Record<string, string | undefined> };

/** One command, in a folder that is ready for it. */
export interface Job {
  argv: string[];
  folder: string;
  /** Where a back end may keep files of its own until the run ends. */
  scratch: string;
  mounts: Mount[];
  autonomy: Autonomy;
  timeoutS: number;
}

export type CommandResult = {
  /** Null if it was stopped. */
  exitCode: number | null;
  /** The end of what it printed, on both streams. */
  output: string;
  stopped?: 'timeout' | 'output';
};

/** A way of isolating commands. Its methods throw a `SandboxError` that names the cure. */
export interface Backend {
  /** Checks that it works, and says what a command's result depends on. */
  identify(): Promise<string>;
  /** Checks that a program is there, without running it. */
  find(program: string, mounts: Mount[]): Promise<void>;
  run(job: Job, signal: AbortSignal): Promise<CommandResult>;
}

/** The sandbox failed, which says nothing of the command. */
export class SandboxError extends Error {}

/** A folder is seen at its own path, if a Linux system could have that path, and at `/mnt/NAME`. */
export function mountsOf(folders: string[]): Mount[] {
  return folders.flatMap((source) => {
    const targets = [...(source.startsWith('/') ? [source] : []), `/mnt/${win32.basename(source)}`];
    return targets.map((target) => ({ source, target }));
  });
}

export function noSuchProgram(program: string, cure: string): SandboxError {
  return new SandboxError(`The sandbox has no program "${program}". ${cure}`);
}

/** The result of a command that cannot be started with these. An argument may be a model's text, and then this is its fault. */
export function refuseArguments(argv: string[]): Promise<CommandResult> | undefined {
  return argv.every((word) => !word.includes('\0') && Buffer.byteLength(word) <= MAX_ARGUMENT_BYTES)
    ? undefined
    : Promise.resolve({ exitCode: 126, output: 'An argument is longer than 128 KB, or has a zero byte.' });
}
