import { isObject } from '../base/json.js';
import { oneLine } from '../base/text.js';
import { FileProblem, findInlineBytes } from '../journal/files/file-content.js';
import { readFileAt } from '../journal/files/file-paths.js';
import { type FilePart, type FileRef, isFileRef, makePart } from '../journal/files/file-ref.js';

/** What a hook may attach: a file of the input, a data address, bytes, or a path from the plan's folder. */
export type GivenPart = (FileRef & { at?: number }) | string | Uint8Array | null;

interface PartSetting {
  folder: string;
  keep(bytes: Uint8Array): FileRef;
}

/** Puts the `parts` of a hook's messages into the record, so that the journal holds only their hashes. */
export function storeParts(returned: unknown, setting: PartSetting): unknown {
  if (!Array.isArray(returned)) return returned;
  return returned.map((message: unknown) => {
    if (!isObject(message) || message.parts === undefined) return message;
    const { parts: given, ...rest } = message;
    const parts = [given]
      .flat()
      .filter((part) => part !== null && part !== undefined && part !== '')
      .map((part) => readPart(part, String(rest.content).length, setting))
      .sort((left, right) => left.at - right.at);
    return parts.length > 0 ? { ...rest, parts } : rest;
  });
}

function readPart(part: unknown, length: number, { folder, keep }: PartSetting): FilePart {
  if (isFileRef(part)) {
    const { at } = part as FilePart;
    return makePart({ ...part, data: undefined }, Number.isInteger(at) ? Math.min(Math.max(at, 0), length) : 0);
  }
  const bytes = findInlineBytes(part);
  try {
    if (bytes) return makePart(keep(bytes), 0);
    if (typeof part !== 'string')
      throw new FileProblem('is no file. Give one of the input, a path, a data address or a Buffer.');
    if (/^https?:/i.test(part)) throw new FileProblem('is an address, which is never fetched. Give its bytes.');
    return makePart(keep(readFileAt(part, [folder], 'Give its bytes.')), 0);
  } catch (error) {
    const shown = bytes ? 'that' : `${oneLine(JSON.stringify(part), 80)}, which`;
    throw error instanceof FileProblem ? new FileProblem(`a part ${shown} ${error.message}`) : error;
  }
}
