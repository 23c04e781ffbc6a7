import { mkdirSync, mkdtempSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { removeFolder, writeInside } from '../base/folder.js';
import { hashJson } from '../base/hash.js';
import { clip } from '../base/text.js';
import { SCRATCH_FOLDER } from '../journal/format.js';
import { type Autonomy, type CommandResult, type Job, type Mount, SandboxError } from '../sandbox/backend.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import type { Effects } from './effects.js';
import { orStop } from './outside.js';
import type { Setup } from './setup.js';

/** The files that a command starts with. */
export interface Tree {
  /** Covers them all. */
  hash: string;
  writeTo(folder: string, setup: Setup): void;
}

export interface CommandCall {
  argv: string[];
  files: [path: string, content: string][];
  timeoutS: number;
  autonomy: Autonomy;
  /** Each as the plan names it, and where that is. */
  mounts: { path: string; folder: string }[];
  tree?: Tree;
}

/** What else a role needs from around a command, while its folder is there. */
export interface CommandExtras<Extra> {
  mounts?(folder: string): Mount[];
  collect(folder: string, result: CommandResult): Extra;
}

// The system refuses a longer argument.
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

export function callCommand<Extra extends object = object>(
  effects: Effects,
  call: CommandCall,
  extras?: CommandExtras<Extra>,
): Promise<CommandResult & Extra> {
  const { argv, autonomy, files, mounts, timeoutS, tree } = call;
  const { setup } = effects.site.gateway;
  const origin = (): Promise<string> =>
    orStop(effects, 'sandbox_error', () => sandboxOf(setup).origin(mounts.map(({ folder }) => folder)));
  return effects.perform('command', () => ({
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
    reuse: { origin },
    perform: async () => ({
      origin: await origin(),
      value: await orStop(effects, 'sandbox_error', () => runInScratch(effects, call, extras)),
    }),
  })) as Promise<CommandResult & Extra>;
}

/** Where a run keeps its private copies. It goes when the run ends, or else when that is resumed. */
export function scratchOf({ journal }: Setup): string {
  const scratch = resolve(journal?.folder ?? '', SCRATCH_FOLDER);
  mkdirSync(scratch, { recursive: true });
  return scratch;
}

function sandboxOf({ isolation }: Setup): Sandbox {
  if (!isolation) throw new SandboxError('This run has no sandbox.');
  return isolation;
}

async function runInScratch<Extra>(
  effects: Effects,
  { argv, autonomy, files, mounts, timeoutS, tree }: CommandCall,
  extras?: CommandExtras<Extra>,
): Promise<CommandResult> {
  const { setup, interrupts } = effects.site.gateway;
  const folder = mkdtempSync(join(scratchOf(setup), 'command-'));
  const control = new AbortController();
  let running: Promise<CommandResult> | undefined;
  try {
    tree?.writeTo(folder, setup);
    for (const [path, content] of files) writeInside(folder, path, content);
    const seen = mounts.flatMap(({ folder: source }) =>
      [source, `/mnt/${basename(source)}`].map((target) => ({ source, target })),
    );
    const job: Job = {
      argv,
      folder,
      autonomy,
      timeoutS,
      mounts: [...seen, ...(extras?.mounts?.(scratchOf(setup)) ?? [])],
    };
    // An argument may be a model's text, and then this is the model's fault.
    const isPassable = argv.every((word) => !word.includes('\0') && Buffer.byteLength(word) <= MAX_ARGUMENT_BYTES);
    running = isPassable
      ? sandboxOf(setup).run(job, control.signal)
      : Promise.resolve({ exitCode: 126, output: 'An argument is longer than 128 KB, or has a zero byte.' });
    const result = await interrupts.race(running, control);
    return { ...result, ...extras?.collect(folder, result) };
  } finally {
    await running?.catch(() => {});
    removeFolder(folder);
  }
}
