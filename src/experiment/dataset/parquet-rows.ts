import {
  asyncBufferFromFile,
  type FileMetaData,
  type ParquetReadOptions,
  parquetMetadataAsync,
  parquetRead,
  parquetReadObjects,
  parquetSchema,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { codeOf, messageOf, SimAgentError } from '../../base/errors.js';
import { fileError, MEGABYTE } from '../../base/files.js';
import type { Json } from '../../base/json.js';
import type { RawRow } from './text-stream.js';

/** Rows are decoded in batches of about this size, so that memory does not grow with the file. */
const BATCH_BYTES = 8 * MEGABYTE;
const MOST_BATCH_ROWS = 25_000;

type Group = Omit<ParquetReadOptions, 'onComplete' | 'rowFormat'> & {
  metadata: FileMetaData;
  rowStart: number;
  rowEnd: number;
};

export async function* parquetRows(path: string, name: string): AsyncGenerator<RawRow> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      const rows = Number(group.num_rows);
      const batch = Math.min(
        MOST_BATCH_ROWS,
        Math.ceil((rows * BATCH_BYTES) / Math.max(1, Number(group.total_byte_size))),
      );
      yield* groupRows({ file, metadata, compressors, rowStart, rowEnd: rowStart + rows, useOffsetIndex: true }, batch);
      rowStart += rows;
    }
  } catch (error) {
    if (codeOf(error) !== undefined) throw fileError('read', name, error);
    throw new SimAgentError(
      `Cannot read ${name} as Parquet (${messageOf(error)}). If it is cut off, or only a pointer of Git LFS, download it again.`,
    );
  }
}

async function* groupRows(group: Group, batch: number): AsyncGenerator<RawRow> {
  const { children } = parquetSchema(group.metadata);
  const nested = new Map<string, Buffer[]>();
  for (const { element, children: inner } of children)
    if (inner.length > 0) nested.set(element.name, await packedColumn(group, element.name, batch));
  const names = children.map(({ element }) => element.name);
  const columns = names.filter((name) => !nested.has(name));
  for (let rowStart = group.rowStart; rowStart < group.rowEnd; rowStart += batch) {
    const rowEnd = Math.min(rowStart + batch, group.rowEnd);
    const flat = columns.length > 0 ? await parquetReadObjects({ ...group, columns, rowStart, rowEnd }) : [];
    const cells = new Map(
      [...nested].map(([name, batches]): [string, Json[]] => [name, JSON.parse(String(batches.shift()))]),
    );
    for (let at = 0; at < rowEnd - rowStart; at++)
      yield {
        value: Object.fromEntries(names.map((name) => [name, cells.get(name)?.[at] ?? asJson(flat[at]?.[name])])),
      };
  }
}

/** The library decodes the whole of a nested column for any part of it, so that is done once, and kept as JSON by batch. */
async function packedColumn(group: Group, name: string, batch: number): Promise<Buffer[]> {
  const batches: Buffer[] = [];
  await parquetRead({
    ...group,
    columns: [name],
    onChunk({ columnData }) {
      for (let at = 0; at < columnData.length; at += batch)
        batches.push(Buffer.from(JSON.stringify(asJson(columnData.slice(at, at + batch)))));
    },
  });
  return batches;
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
