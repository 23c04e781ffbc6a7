import { posix } from 'node:path';

/** `timeoutS` is for all the agents' commands together. */
export type EnvironmentLimits = { timeoutS: number; memoryMb: number; processes: number; diskMb: number };

export const DEFAULT_ENVIRONMENT_LIMITS: EnvironmentLimits = {
  timeoutS: 1800,
  memoryMb: 2048,
  processes: 256,
  diskMb: 1024,
};

/** A file or folder of this machine, and its path in the environment, which may be from the working folder. */
export type Copy = {
  source: string;
  target: string;
  /** A folder's `.env` files are copied too. */
  isWhole?: boolean;
};

/** What is put into an environment. */
export type Placed = { copies: Copy[]; files: [path: string, text: string][] };

/** With neither of these, an environment has this machine's programs. */
export type ImageSource = { image?: string; dockerfile?: string };

/** One environment, with its templates filled in. Each path of this machine is whole. */
export interface EnvironmentSpec extends Placed, ImageSource {
  setup: string[][];
  network: boolean;
  limits: EnvironmentLimits;
  workdir?: string;
  variables?: Record<string, string>;
  /** It follows Harbor's rules: the image's entry point is started, and its user must be root. */
  isTask?: boolean;
}

/** An environment as a file declares it for one input. Paths of this machine are from that file's folder. */
export type EnvironmentRequest = Placed &
  ImageSource & {
    setup: string[][];
    network: boolean;
    limits: Partial<EnvironmentLimits>;
    workdir?: string;
    /** The folder of a task in Harbor's format, to which the rest is added. */
    task?: string;
  };

/** A critic's or a scorer's command. Its files are its own, and no process of the agents can see or change them. */
export type ApartCommand = Placed & {
  argv: string[];
  timeoutS: number;
  /** The folders that it mounts. */
  mounted: string[];
  variables?: Record<string, string>;
  /** Folders that it finds empty. */
  emptied?: string[];
  /** Small files to read once it has ended. */
  read?: string[];
};

/** That, or the tests of a task. Paths of this machine are from the declaring file's folder. */
export type ApartRequest = ApartCommand | { task: string };

/** The script that such a command starts, and the files that it brings. Each source is a whole path. */
export type OwnScript = { script: string; copies: Copy[]; written: string[] };

/** The files and folders of this machine that decide what a request does. */
export function listSources(request: EnvironmentRequest | ApartRequest): string[] {
  return [
    ...('copies' in request ? request.copies.map(({ source }) => source) : []),
    ...('dockerfile' in request && request.dockerfile ? [posix.dirname(request.dockerfile)] : []),
    ...('task' in request && request.task ? [request.task] : []),
  ];
}
