// A file, such as an image, stands in JSON as a small object that names its bytes by hash. The page uses this too.

import type { Json } from '../../base/json.js';
import { isObject } from '../../base/json.js';

/** The extension of each kind of file that a message may hold. */
export const EXTENSIONS = {
  'image/png': 'png',
  'image/jpeg': 'jpg',
  'image/gif': 'gif',
  'image/webp': 'webp',
  'application/pdf': 'pdf',
  'audio/wav': 'wav',
  'audio/mpeg': 'mp3',
} as const;

export type MediaType = keyof typeof EXTENSIONS;

/** `$file` is the SHA-256 of its bytes, and `bytes` is how many they are. */
export type FileRef = { $file: string; mediaType: MediaType; bytes: number };

/** A file in a message. `at` is its place in the message's `content`. A model is handed its bytes too, as base64 `data`. */
export type FilePart = FileRef & { at: number; data?: string };

export function isFileRef(value: unknown): value is FileRef {
  return (
    isObject(value) &&
    typeof value.$file === 'string' &&
    /^[\da-f]{64}$/.test(value.$file) &&
    typeof value.mediaType === 'string' &&
    Object.hasOwn(EXTENSIONS, value.mediaType) &&
    typeof value.bytes === 'number'
  );
}

export function isImage({ mediaType }: FileRef): boolean {
  return mediaType.startsWith('image/');
}

/** All that stand in a value, in their order. */
export function listFiles(value: unknown): FileRef[] {
  if (typeof value !== 'object' || value === null) return [];
  return isFileRef(value) ? [value] : Object.values(value).flatMap(listFiles);
}

export function replaceFiles(value: Json, replace: (file: FileRef) => Json): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (isFileRef(value)) return replace(value);
  if (Array.isArray(value)) return value.map((member) => replaceFiles(member, replace));
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, replaceFiles(member, replace)]));
}

export function makePart({ $file, mediaType, bytes, data }: FileRef & { data?: string }, at: number): FilePart {
  return { $file, at, bytes, mediaType, ...(data !== undefined && { data }) };
}

/** For a person to read. The digits are the start of the file's name in its record. */
export function describeFile({ $file, mediaType }: FileRef): string {
  return `[${mediaType} ${$file.slice(0, 12)}]`;
}

export function toDataAddress({ mediaType, data = '' }: FileRef & { data?: string }): string {
  return `data:${mediaType};base64,${data}`;
}

/** A message's texts and files, in their order. A text that is only white space beside a file is left out. */
export function interleave({ content, parts = [] }: { content: string; parts?: FilePart[] }): (string | FilePart)[] {
  const pieces = parts.flatMap((part, index) => [content.slice(parts[index - 1]?.at ?? 0, part.at), part]);
  const all = [...pieces, content.slice(parts.at(-1)?.at ?? 0)];
  return parts.length === 0 ? all : all.filter((piece) => typeof piece !== 'string' || piece.trim() !== '');
}
