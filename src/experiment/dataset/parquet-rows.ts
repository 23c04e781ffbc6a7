import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { codeOf, messageOf, SimAgentError } from '../../base/errors.js';
import { fileError, MEGABYTE } from '../../base/files.js';
import type { Json } from '../../base/json.js';
import type { RawRow } from './text-stream.js';

/** Rows are decoded in batches of about this size, so that memory does not grow with the file. */
const BATCH_BYTES = 8 * MEGABYTE;
const MOST_BATCH_ROWS = 50_000;

export async function* parquetRows(path: string, name: string): AsyncGenerator<RawRow> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    let groupStart = 0;
    for (const group of metadata.row_groups) {
      const [rows, bytes] = [Number(group.num_rows), Number(group.total_byte_size)];
      const batch = Math.min(MOST_BATCH_ROWS, Math.ceil((rows * BATCH_BYTES) / Math.max(1, bytes)));
      const groupEnd = groupStart + rows;
      for (let rowStart = groupStart; rowStart < groupEnd; rowStart += batch) {
        const rowEnd = Math.min(rowStart + batch, groupEnd);
        const read = { file, metadata, compressors, rowStart, rowEnd, useOffsetIndex: true };
        for (const row of await parquetReadObjects(read)) yield { value: asJson(row) };
      }
      groupStart = groupEnd;
    }
  } catch (error) {
    if (codeOf(error) !== undefined) throw fileError('read', name, error);
    throw new SimAgentError(
      `Cannot read ${name} as Parquet (${messageOf(error)}). If it is cut off, or only a pointer of Git LFS, download it again.`,
    );
  }
}

/** A whole number that JSON would round becomes text. */
function asJson(value: unknown): Json {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value + 0 : null;
  if (typeof value !== 'object' || value === null) return (value ?? null) as Json;
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');
  if (Array.isArray(value)) return value.map(asJson);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, asJson(member)]));
}
