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
import { messageOf, SimAgentError } from '../base/errors.js';
import { fileError, MEGABYTE } from '../base/files.js';
import type { Json } from '../base/json.js';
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
    checkFooter(metadata, file.byteLength);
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
    if ((error as NodeJS.ErrnoException).syscall) throw fileError('read', name, error);
    throw new SimAgentError(
      `Cannot read ${name} as Parquet (${messageOf(error)}). If it is cut off, or only a pointer of Git LFS, download it again.`,
    );
  }
}

/** The library trusts these numbers, and with damaged ones fails where no caller can catch it. */
function checkFooter({ row_groups: groups, num_rows: rows }: FileMetaData, bytes: number): void {
  const places = groups
    .flatMap(({ columns }) => columns)
    .flatMap(({ meta_data: column }) => [
      column?.data_page_offset,
      column?.dictionary_page_offset ?? 0n,
      column?.total_compressed_size,
    ]);
  const areInFile = places.every((place) => typeof place === 'bigint' && place >= 0 && place <= bytes);
  if (!areInFile || groups.reduce((sum, group) => sum + group.num_rows, 0n) !== rows)
    throw new Error('its footer is damaged');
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
    if ([...cells.values(), ...(columns.length > 0 ? [flat] : [])].some(({ length }) => length !== rowEnd - rowStart))
      throw new Error('a column has fewer rows than the file says');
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
