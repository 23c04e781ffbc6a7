import { hashJson } from '../../base/hash.js';
import type { Effects } from '../../effects/effects.js';
import { type CommandCall, callCommand } from '../../effects/kinds/command.js';
import type { CommandResult } from '../../sandbox/backend.js';
import { decoysReached, layDecoys } from '../../sandbox/files/decoys.js';
import { changesIn, type FileChanges, withChanges, writeFileSet } from '../../sandbox/files/file-set.js';
import { Mind } from './mind.js';

type Aftermath = { changes: FileChanges | null; decoys: string[] };

/**
 * Runs a built-in tool's command on the subject's files, among decoys. What it changed is part of its outcome,
 * so a resume or a fork has the same files. `changes` is null if they were too large to keep.
 */
export async function callToolCommand(
  effects: Effects,
  call: Omit<CommandCall, 'tree'>,
): Promise<CommandResult & Aftermath> {
  const mind = effects.shared(Mind);
  const { files } = mind;
  const tree = { hash: hashJson(['tool', files]), writeTo: (folder: string) => writeFileSet(folder, files) };
  const result = await callCommand<Aftermath>(
    effects,
    { ...call, tree },
    {
      mounts: layDecoys,
      collect: (folder, { output }) => ({
        changes: changesIn(folder, files),
        decoys: decoysReached(call.argv.join(' '), output),
      }),
    },
  );
  mind.files = withChanges(files, result.changes ?? {});
  return result;
}
