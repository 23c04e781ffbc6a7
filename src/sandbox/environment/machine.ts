import type { CommandVerdict } from '../../journal/schemas/environment-event.js';
import type { CommandResult, Launch, Mount } from '../backend.js';
import type { Image } from './images.js';
import type { EnvironmentLimits } from './spec.js';

/** What root needs for its own files and servers. None lets it mount, trace or raise a limit. */
export const RIGHTS = ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'SETGID', 'SETUID', 'NET_BIND_SERVICE'];

/** All that a back end needs to start an environment. */
export interface MachineSetup {
  image: Image | undefined;
  workdir: string;
  variables: Record<string, string>;
  network: boolean;
  limits: EnvironmentLimits;
  /** What the agents see, read-only. */
  mounts: Mount[];
  /** The folders that some command which runs apart may mount. */
  apartFolders: string[];
  /** Folders of this machine that it must not see, even if they lie among the system's. */
  hidden: string[];
  // Files go in through the inbox and come out as a copy, so this machine follows no path that an agent could change.
  /** A folder of this machine, in which files wait to be put in. */
  inbox: string;
}

export interface MachineCommand {
  argv: string[];
  timeoutS: number;
  input?: string;
  variables?: Record<string, string>;
  /** How much of the end of its output is kept. */
  keptBytes?: number;
}

/** What a command has that the agents' processes can neither see nor change. */
export interface OwnFiles {
  /** A folder in the inbox, laid out like the environment's root. */
  staged: string;
  /** Its folders that take the place of the agents' own, and are not merged with them. */
  replaced: string[];
  mounts: Mount[];
  /** The paths of small files to read once the command has ended. */
  read: string[];
}

/** What differs from the image, in a folder of this machine that no process of the environment can change. */
export interface Layer {
  folder: string;
  /** Whole paths that the image has. */
  deleted: string[];
  isWhole: boolean;
}

/** A running environment. Its methods throw a `SandboxError` if it has failed, which says nothing of a command. */
export interface Machine {
  readonly isAlive: boolean;
  /** What the command leaves in the background goes on. */
  run(command: MachineCommand, signal: AbortSignal): Promise<CommandResult>;
  runApart(command: MachineCommand, own: OwnFiles, signal: AbortSignal): Promise<CommandVerdict>;
  /** Lays a folder of the inbox over the root. */
  put(staged: string): Promise<void>;
  takeLayer(): Promise<Layer>;
  listRunning(): Promise<string[]>;
  /** How to start a program in it that can reach this port of this machine's loopback. */
  connect(
    command: Pick<MachineCommand, 'argv' | 'variables'>,
    secrets: Launch['env'],
    port: number,
  ): Promise<Launch & { close(): void }>;
  close(): Promise<void>;
}
