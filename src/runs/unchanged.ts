// A resume goes on only with all that decides its result as it was.

import { join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { Compiled } from '../compiler/compiled.js';
import type { SweepServices } from '../effects/services.js';
import type { RunFields, Stamps } from '../journal/schemas/event-fields.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import type { Sandbox, SandboxOptions } from '../sandbox/sandbox.js';
import { portablePath } from '../syntax/sources.js';

/** The record that is resumed. Only a `why` has a `basis`. */
type Resumed = { folder: string; what: 'run' | 'sweep'; basis?: SweepEvent['basis'] };

export function changedError(changed: string, { folder, what, basis }: Resumed): SimAgentError {
  if (basis) return changedSinceSweepError(changed, join(folder, basis.sweep));
  return new SimAgentError(
    `${changed} has changed since the ${what} began, so it cannot be resumed. Undo that, or run "sim-agent fork ${folder}", which pays only for the calls that differ.`,
  );
}

/** A `why` is never forked, and explains only the scores that its sweep gave. */
export function changedSinceSweepError(changed: string, sweep: string): SimAgentError {
  return new SimAgentError(
    `${changed} has changed since the sweep ran, so its trials cannot be run again as they were. Undo that, or run "sim-agent fork ${sweep}", which pays only for the calls that differ, and ask why about that fork.`,
  );
}

/** `ownFolders` are its journal directory and its cache. What an MCP server reads is the live world, and may change. */
export async function stampRun(
  { plan: { needs }, sources }: Compiled,
  ownFolders: string[],
): Promise<Stamps | undefined> {
  const named = needs.commands.flatMap(({ variables }) => variables);
  if (needs.mounts.length === 0 && needs.programFolders.length === 0 && named.length === 0) return undefined;
  const { FolderTooLarge, stampFolders, stampVariables } = await import('../sandbox/files/stamps.js');
  const mounts = [...sources.folders].filter((path) => needs.mounts.includes(resolve(sources.folder, path)));
  const withheld = ownFolders.map((folder) => portablePath(sources.folder, folder));
  const stamp = (programs: string[]): Stamps => ({
    ...stampFolders(sources.folder, { mounts, programs, withheld }),
    ...stampVariables(sources.folder, named),
  });
  try {
    return stamp(needs.programFolders);
  } catch (error) {
    // A run copies nothing, so it may lie in any folder. Only the files that its program declares are then watched.
    if (error instanceof FolderTooLarge) return stamp([]);
    throw error;
  }
}

/** `sinceMs` is when a single run last wrote to its journal. */
export async function requireSameStamps(
  base: string,
  { stamps }: Pick<RunFields, 'stamps'>,
  resumed: Resumed,
  sinceMs?: number,
): Promise<void> {
  if (!stamps) return;
  const { findChangedMount, findChangedProgramFile, findChangedVariable } = await import('../sandbox/files/stamps.js');
  const variable = findChangedVariable(stamps);
  if (variable) throw changedError(`The variable ${variable}, which an (env …) names,`, resumed);
  const changed =
    findChangedMount(base, stamps) ??
    findChangedProgramFile(base, stamps, sinceMs) ??
    (stamps.copies && (await import('../sandbox/environment/staging.js')).findChangedCopy(base, stamps.copies));
  if (changed) throw changedError(changed, resumed);
}

/** Another sandbox has other programs. `sandbox` is absent if no command needs one. */
export function requireSameSandbox(
  sandbox: Sandbox | undefined,
  recorded: Pick<RunFields, 'sandbox' | 'image'>,
  resumed: Resumed,
): void {
  const began: SandboxOptions = { sandbox: recorded.sandbox ?? undefined, image: recorded.image ?? undefined };
  const flags = sandbox?.findFlagsToMatch(began);
  if (flags) throw changedError(`The sandbox, which was that of "${flags}",`, resumed);
}

/** What a sweep's trials need of its stamps. */
export async function loadStampedFiles(base: string, stamps?: Stamps): Promise<SweepServices> {
  if (!stamps) return {};
  const ofEnvironments = {
    copies: new Map(Object.entries(stamps.copies ?? {}).map(([path, stamp]) => [resolve(base, path), stamp])),
    images: new Map(Object.entries(stamps.images ?? {})),
    withheld: ['.', ...stamps.withheld].map((path) => resolve(base, path)),
  };
  if (Object.keys(stamps.programs).length === 0) return ofEnvironments;
  const { ProgramFiles } = await import('../sandbox/programs/program-files.js');
  return { ...ofEnvironments, programFiles: new ProgramFiles(base, stamps) };
}
