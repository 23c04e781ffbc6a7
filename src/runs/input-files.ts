import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { isObject } from '../base/json.js';
import { oneLine } from '../base/text.js';
import type { Compiled } from '../compiler/compiled.js';
import { FileUses } from '../compiler/file-uses.js';
import { describeBlindness, findBlindModel } from '../effects/calls/call-files.js';
import { isImageColumn, looksLikeImagePath, mayHoldFile, readCell } from '../journal/files/file-cells.js';
import { FileProblem, identifyFile } from '../journal/files/file-content.js';
import { findFile, readFileAt } from '../journal/files/file-paths.js';
import { type FileRef, isImage, listFiles } from '../journal/files/file-ref.js';
import { FileStore } from '../journal/files/file-store.js';

/** A run's input with its files as references, and their bytes. */
type InputFiles = { input: Json; contents: Uint8Array[] };

/** Only a plan that can attach a field has its files read. Any other gets its input as it was given. */
export async function readInputFiles(
  given: Json,
  compiled: Compiled,
  { folders, parent }: { folders: string[]; parent?: string },
): Promise<InputFiles> {
  if (!isObject(given)) return { input: given, contents: [] };
  const uses = new FileUses(compiled);
  const contents: Uint8Array[] = [];
  const takeBytes = (bytes: Uint8Array): FileRef => {
    contents.push(bytes);
    return identifyFile(bytes);
  };
  const takeKnown = (file: FileRef): FileRef => {
    if (parent !== undefined) return takeBytes(FileStore.open(parent).read(file));
    throw new FileProblem('names a file of another record. Give its path.');
  };
  const input = { ...given };
  for (const [field, cell] of Object.entries(given)) {
    const isNamed = uses.attachedColumns.includes(field);
    if (!isNamed && !mayHoldFile(cell)) continue;
    let named = '';
    const takeNamed = (text: string): FileRef | undefined => {
      if (!isNamed && !(isImageColumn(field) && looksLikeImagePath(text))) return undefined;
      // A hook or a program may want just the name.
      if (!isNamed && !uses.shows(field) && !(uses.mayShow(field) && findFile(text, folders))) return undefined;
      named = `"${oneLine(text, 100)}" in `;
      if (/^https?:/i.test(text)) throw new FileProblem('is an address, which a run does not fetch. Give a path.');
      return takeBytes(readFileAt(text, folders));
    };
    if (isNamed || uses.mayShow(field) || listFiles(cell).length > 0)
      input[field] = await readCell(cell, { takeKnown, takeBytes, takeNamed }).catch((error: unknown) => {
        throw error instanceof FileProblem ? new SimAgentError(`${named}input.${field} ${error.message}`) : error;
      });
  }
  const shown = Object.keys(input).filter((field) => listFiles(input[field]).some(isImage));
  const blind = await findBlindModel(shown.flatMap((field) => uses.listModels(field)));
  if (blind) throw new SimAgentError(describeBlindness(blind));
  return { input, contents };
}
