// Finds the files among the cells of a row or of a run's input.

import type { Json } from '../../base/json.js';
import { isObject } from '../../base/json.js';
import { findInlineBytes, isInlineText } from './file-content.js';
import { type FileRef, isFileRef } from './file-ref.js';

const IMAGE_PATH = /^[^\n]{1,1000}\.(png|jpe?g|gif|webp|bmp|tiff?)$/i;
const IMAGE_LIST = /^\[.*\.(png|jpe?g|gif|webp|bmp|tiff?)["']\s*\]$/is;
const IMAGE_COLUMN = /(^|[\s_.-])(image|img|picture|photo|figure|screenshot)s?(\d|[\s_.-]|$|path|url|file)/i;

interface CellReader {
  /** For a file that some record, or a Parquet file, has already. */
  takeKnown(file: FileRef): FileRef;
  takeBytes(bytes: Buffer): FileRef;
  /** Gives nothing if the text is no path or address of a file. */
  takeNamed(text: string): FileRef | undefined | Promise<FileRef | undefined>;
}

export function looksLikeImagePath(text: string): boolean {
  return IMAGE_PATH.test(text.trim());
}

/** In a table, several paths are a list as JSON or pandas writes it. */
export function looksLikeImageList(text: string): boolean {
  return IMAGE_LIST.test(text.trim());
}

export function isImageColumn(name: string): boolean {
  return IMAGE_COLUMN.test(name);
}

/** Whether `readCell` could find anything, other than in a column that is known to hold paths. It is far cheaper. */
export function mayHoldFile(cell: Json): boolean {
  if (typeof cell === 'string')
    return /^https?:/i.test(cell) || isInlineText(cell) || looksLikeImagePath(cell) || looksLikeImageList(cell);
  if (typeof cell !== 'object' || cell === null) return false;
  return isFileRef(cell) || (isObject(cell) && cell.type === 'Buffer') || Object.values(cell).some(mayHoldFile);
}

/** The cell with each of its files as a `FileRef`. */
export async function readCell(cell: Json, reader: CellReader): Promise<Json> {
  if (isFileRef(cell)) return reader.takeKnown({ $file: cell.$file, mediaType: cell.mediaType, bytes: cell.bytes });
  const bytes = findInlineBytes(cell);
  if (bytes) return reader.takeBytes(bytes);
  if (typeof cell === 'string') return (cell.trim() !== '' && (await reader.takeNamed(cell.trim()))) || cell;
  if (typeof cell !== 'object' || cell === null) return cell;
  // Hugging Face's image column has the bytes, or else only a path.
  if (isObject(cell) && Object.keys(cell).sort().join() === 'bytes,path' && typeof cell.bytes !== 'number') {
    const inner = await readCell(cell.bytes ?? cell.path ?? null, reader);
    return inner === null || isFileRef(inner) ? inner : cell;
  }
  const entries: [string, Json][] = [];
  for (const [name, member] of Object.entries(cell)) entries.push([name, await readCell(member, reader)]);
  return Array.isArray(cell) ? entries.map(([, member]) => member) : Object.fromEntries(entries);
}
