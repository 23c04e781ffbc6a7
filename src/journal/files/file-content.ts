import { createRequire } from 'node:module';
import { MEGABYTE } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { isObject } from '../../base/json.js';
import { EXTENSIONS, type FileRef, type MediaType } from './file-ref.js';

export const MAX_FILE_MEGABYTES = 20;
export const KINDS_IN_WORDS = 'a PNG, JPEG, GIF or WebP image, a PDF, or WAV or MP3 audio';

const DATA_ADDRESS = /^data:(?:image|audio|application)\/[\w.+-]+(?:;[\w-]+=[\w-]+)*;base64,/i;

/** How a PNG, a JPEG, a GIF and a WebP image start in base64, as tables like MMBench's have them. */
const BARE_BASE64 = /^(?:iVBORw0KGgo|\/9j\/|R0lGOD[dl]h|UklGR.{6}XRUJQ)[\w+/\s]{40}/;

/** What is wrong with a file, and the cure. Whoever catches it names the place. */
export class FileProblem extends Error {}

/** It goes by the bytes, since names and labels are often wrong, and services refuse a file whose label is. */
export function findMediaType(bytes: Uint8Array): MediaType | undefined {
  // The library is slow to load, and a template cannot wait for an import.
  const { filetypemime }: typeof import('magic-bytes.js') = createRequire(import.meta.url)('magic-bytes.js');
  const types = filetypemime(bytes).map((type) => type.replace('/x-', '/'));
  return types.find((type): type is MediaType => Object.hasOwn(EXTENSIONS, type));
}

export function checkSize(bytes: number): void {
  if (bytes > MAX_FILE_MEGABYTES * MEGABYTE)
    throw new FileProblem(`is larger than the limit of ${MAX_FILE_MEGABYTES} MB. Make it smaller.`);
}

export function identifyFile(bytes: Uint8Array, knownType?: MediaType): FileRef {
  checkSize(bytes.length);
  const mediaType = knownType ?? findMediaType(bytes);
  if (!mediaType) throw new FileProblem(`is not ${KINDS_IN_WORDS}. Save it as one.`);
  return { $file: sha256(bytes), mediaType, bytes: bytes.length };
}

/** The same, with its bytes, for a file that no record has yet. */
export function identifyWithData(bytes: Buffer): FileRef & { data: string } {
  return { ...identifyFile(bytes), data: bytes.toString('base64') };
}

export function isInlineText(text: string): boolean {
  return DATA_ADDRESS.test(text) || BARE_BASE64.test(text);
}

/** The bytes of a data address, of an image in base64, or of a Buffer, also in its JSON form. Nothing, for any other value. */
export function findInlineBytes(value: unknown): Buffer | undefined {
  if (value instanceof Uint8Array) return Buffer.from(value);
  if (isObject(value) && value.type === 'Buffer' && Array.isArray(value.data))
    return Buffer.from(value.data as number[]);
  if (typeof value !== 'string' || !isInlineText(value)) return undefined;
  return Buffer.from(value.replace(DATA_ADDRESS, ''), 'base64');
}
