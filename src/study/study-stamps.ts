import { isAbsolute, resolve, sep } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { hasWholeRows, listAddresses } from '../dataset/dataset.js';
import { findPaths } from '../dataset/files.js';
import type { Stamps } from '../journal/schemas/event-fields.js';
import { listLabelSources } from '../scoring/score-trial.js';
import { portablePath } from '../syntax/sources.js';
import { hasEnvironment, listNeeds, type Study } from './study.js';

/** Stamps a study's mounts and workspaces, and its programs' folders and variables. `ownFolders` are its journal directory and its cache. */
export async function stampStudy(study: Study, ownFolders: string[]): Promise<Stamps | undefined> {
  const base = study.sources.folder;
  const mounts = [study, ...study.variants.map(({ compiled }) => compiled)].flatMap(({ sources }) =>
    [...sources.folders].map((path) =>
      isAbsolute(path) ? path : portablePath(base, resolve(sources.folder, path)) || '.',
    ),
  );
  const programs = listNeeds(study).flatMap((needs) => [...needs.programFolders, ...needs.serverFolders]);
  // A program below the study's folder may import from any part of that, or write there.
  if (programs.some((folder) => folder.startsWith(base + sep))) programs.push(base);
  const named = listNeeds(study).flatMap(({ commands }) => commands.flatMap(({ variables }) => variables));
  if (mounts.length === 0 && programs.length === 0 && named.length === 0 && !hasEnvironment(study)) return undefined;
  const withheld = [...(await listDataFiles(study)), ...ownFolders.map((folder) => portablePath(base, folder))];
  const { stampFolders, stampVariables } = await import('../sandbox/files/stamps.js');
  return {
    ...stampFolders(base, { mounts: [...new Set(mounts)], programs, withheld }),
    ...stampVariables(base, named),
  };
}

/** The files that hold gold or labels. */
export async function listDataFiles({ dataset, overridesPath, scorers }: Study): Promise<string[]> {
  const { folder, name, given, shots } = dataset;
  const paths = listLabelSources(scorers).flatMap(({ file }) => file?.name ?? []);
  if (hasWholeRows(dataset)) return [name, ...paths];
  for (const each of [given ? undefined : name, shots?.name, overridesPath].filter((path) => path !== undefined)) {
    try {
      paths.push(...(await findPaths({ folder, name: each })).paths);
    } catch (error) {
      // A sweep has its own copy of the rows, and may be continued after the dataset has gone.
      if (!(error instanceof SimAgentError)) throw error;
    }
  }
  return listAddresses(dataset).length > 0 ? [...paths, ...(await listDownloadFolders(folder))] : paths;
}

/** The mirror and the cache of downloads, either of which may lie in a folder that a program sees. */
async function listDownloadFolders(base: string): Promise<string[]> {
  const { findMirrorFolder } = await import('../dataset/remote/servers.js');
  const { findCacheFolder } = await import('../dataset/remote/download-cache.js');
  return [findMirrorFolder() ?? [], findCacheFolder()].flat().map((folder) => portablePath(base, folder));
}
