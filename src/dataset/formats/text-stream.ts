import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { SimAgentError } from '../../base/errors.js';
import { fileError, MEGABYTE } from '../../base/files.js';
import type { Json } from '../../base/json.js';
import type { ClassNames } from '../class-labels.js';

const MAX_ROW_MEGABYTES = 16;
export const MAX_ROW_LENGTH = MAX_ROW_MEGABYTES * MEGABYTE;
export const ROW_TOO_LONG = `this row is larger than the limit of ${MAX_ROW_MEGABYTES} MB.`;

/** A row as the file has it, and the line on which it starts, if that is known. */
export interface RawRow {
  line?: number;
  value: Json;
  classes?: ClassNames;
}

export function rowError(name: string, line: number, message: string): SimAgentError {
  return new SimAgentError(`${name}:${line}: ${message}`);
}

export function rowTooLong(name: string, line: number): SimAgentError {
  return rowError(name, line, `${ROW_TOO_LONG} Shorten it, or close the quote or bracket that is open.`);
}

/** A file's text in pieces, unzipped if its name says so, with plain line ends and no byte-order mark. */
export async function* streamText(file: string, name: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  const bytes = /\.gz$/i.test(name)
    ? pipeline(createReadStream(file), createGunzip(), () => {})
    : createReadStream(file);
  let endedInReturn = false;
  try {
    for await (const chunk of bytes) {
      const text = decoder.decode(chunk, { stream: true });
      if (text.includes('\0'))
        throw new SimAgentError(`Cannot read ${name}: it has a zero byte, so it is not UTF-8 text. Save it as UTF-8.`);
      yield text.slice(endedInReturn && text.startsWith('\n') ? 1 : 0).replace(/\r\n?/g, '\n');
      endedInReturn = text.endsWith('\r');
    }
    decoder.decode();
  } catch (error) {
    throw fileError('read', name, error);
  }
}
