import { readFileSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { findStats } from '../../base/files.js';
import { checkSize, FileProblem } from './file-content.js';

/** A row or a model may have supplied the path, so only one that stays below these folders is looked at. */
export function findFile(path: string, folders: string[]): string | undefined {
  return listCandidates(path, folders).find((file) => findStats(file)?.isFile());
}

export function readFileAt(path: string, folders: string[], cureIfOutside = 'Put it there.'): Buffer {
  const file = findFile(path, folders);
  const places = [...new Set(folders)].join(' or ');
  if (file === undefined)
    throw new FileProblem(
      listCandidates(path, folders).length > 0
        ? `is no file in ${places}. Check the path.`
        : `is outside ${places}, so it is not read. ${cureIfOutside}`,
    );
  checkSize(statSync(file).size);
  return readFileSync(file);
}

function listCandidates(path: string, folders: string[]): string[] {
  const files = folders.map((folder) => resolve(folder, path.trim().replaceAll('\\', '/')));
  return files.filter((file) => folders.some((folder) => file.startsWith(resolve(folder) + sep)));
}
