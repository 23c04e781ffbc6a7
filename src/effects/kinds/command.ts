import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { removeFolder, writeInside } from '../../base/folder.js';
import { hashJson } from '../../base/hash.js';
import { clip } from '../../base/text.js';
import {
  type Autonomy,
  type CommandResult,
  type Job,
  type Mount,
  mountsOf,
  noSuchProgram,
  refuseArguments,
  SandboxError,
} from '../../sandbox/backend.js';
import { maskEnvFiles } from '../../sandbox/files/env-masks.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { EffectEnvironment } from '../effect.js';
import type { Effects } from '../effects.js';
import { orStop } from '../local-effect.js';
import { untilInterrupted } from '../until-interrupted.js';

/** The files that a command starts with. */
export interface Tree {
  /** Covers them all. */
  hash: string;
  writeTo(folder: string, outside: EffectEnvironment): void;
}

export interface CommandCall {
  argv: string[];
  files: [path: string, content: string][];
  timeoutS: number;
  autonomy: Autonomy;
  /** Each as the plan names it, and where that is. */
  mounts: { path: string; folder: string }[];
  tree?: Tree;
  /** The command's words as the plan has them, before any model's text is put in. */
  planned?: string[];
}

/** What else a role needs from around a command, while its folder is there. */
interface CommandExtras<Extra> {
  mounts?(folder: string): Mount[];
  collect(folder: string, result: CommandResult): Extra;
}

export function callCommand<Extra extends object = object>(
  effects: Effects,
  call: CommandCall,
  extras?: CommandExtras<Extra>,
): Promise<CommandResult & Extra> {
  const { argv, autonomy, files, mounts, timeoutS, tree } = call;
  const origin = (outside: EffectEnvironment): Promise<string> =>
    orStop(effects, 'sandbox_error', () =>
      requireSandbox(outside).origin(
        mounts.map(({ folder }) => folder),
        outside.sweep !== undefined,
      ),
    );
  return effects.perform({
    kind: 'command',
    label: clip(argv.join(' '), 80),
    request: {
      argv,
      autonomy,
      files: hashJson(files),
      mounts: mounts.map(({ path }) => path),
      timeoutS,
      workspace: tree?.hash ?? null,
    },
    origin,
    perform: async (outside) => ({
      origin: await origin(outside),
      value: await orStop(effects, 'sandbox_error', () => runInScratch(outside, call, extras)),
    }),
  }) as Promise<CommandResult & Extra>;
}

/** Where a run keeps its private copies. It goes when the run ends, or else when that is resumed. */
export function scratchOf({ scratch }: EffectEnvironment): string {
  mkdirSync(scratch, { recursive: true });
  return scratch;
}

export function requireSandbox({ sandbox }: EffectEnvironment): Sandbox {
  if (!sandbox) throw new SandboxError('This run has no sandbox.');
  return sandbox;
}

async function runInScratch<Extra>(
  outside: EffectEnvironment,
  { argv, autonomy, files, mounts, timeoutS, tree, planned = [] }: CommandCall,
  extras?: CommandExtras<Extra>,
): Promise<CommandResult> {
  const scratch = scratchOf(outside);
  const folder = mkdtempSync(join(scratch, 'command-'));
  try {
    tree?.writeTo(folder, outside);
    for (const [path, content] of files) writeInside(folder, path, content);
    const job: Job = {
      argv,
      folder,
      scratch,
      autonomy,
      timeoutS,
      mounts: [
        ...maskEnvFiles(mountsOf(mounts.map((mount) => mount.folder)), scratch),
        ...(extras?.mounts?.(scratch) ?? []),
      ],
    };
    const result = await untilInterrupted(
      outside,
      (signal) => refuseArguments(argv) ?? requireSandbox(outside).run(job, signal),
    );
    const missing = findMissingTool(planned, result, tree !== undefined);
    if (missing) throw noSuchProgram(missing, 'Install it, or (mount "DIR") a folder that has it.');
    return { ...result, ...extras?.collect(folder, result) };
  } finally {
    removeFolder(folder);
  }
}

/** A tool that the plan itself starts, through a shell or `python -m`, and that is not there. Every output would fail. */
function findMissingTool(
  planned: string[],
  { exitCode, output }: CommandResult,
  hasWorkspace: boolean,
): string | undefined {
  const words = planned.flatMap((word) => word.split(/[\s;&|()]+/));
  const program = exitCode === 127 ? /: ([\w.+-]+): (?:command )?not found$/m.exec(output)?.[1] : undefined;
  if (program !== undefined && words.includes(program)) return program;
  // In a workspace, the module may be the one that a model has to write.
  const module =
    exitCode === 1 && !hasWorkspace ? /^\S*python[\d.]*: No module named (\w+)$/m.exec(output)?.[1] : undefined;
  return module !== undefined && words[words.indexOf(module) - 1] === '-m' ? module : undefined;
}
