import {
  asyncBufferFromFile,
  type FileMetaData,
  type ParquetReadOptions,
  parquetMetadataAsync,
  parquetRead,
  parquetReadObjects,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { messageOf, SimAgentError } from '../../base/errors.js';
import { fileError, MEGABYTE } from '../../base/files.js';
import type { Json } from '../../base/json.js';
import { parseClassNames } from '../class-labels.js';
import { checkFooter, checkPages } from './parquet-checks.js';
import { convertValue, formatDate, type OnFile, withRawDecimals } from './parquet-values.js';
import { MAX_ROW_LENGTH, type RawRow, ROW_TOO_LONG } from './text-stream.js';

/** Rows are decoded in batches of about this size, so that memory does not grow with the file. */
const BATCH_BYTES = 8 * MEGABYTE;
const MOST_BATCH_ROWS = 25_000;

/** The index that pandas saves with a table. In a CSV file it has no name, and is left out too. */
const PANDAS_INDEX = /^__index_level_\d+__$/;

/** With `utf8`, the library would decode an image as text. */
const DECODING = { compressors, useOffsetIndex: true, utf8: false, parsers: { dateFromDays: formatDate } };

type Group = Omit<ParquetReadOptions, 'onComplete' | 'rowFormat'> & {
  metadata: FileMetaData;
  rowStart: number;
  rowEnd: number;
  onFile: OnFile | undefined;
};

export async function* parquetRows(path: string, name: string, onFile?: OnFile): AsyncGenerator<RawRow> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    checkFooter(metadata, file.byteLength);
    const schema = parquetSchema(metadata);
    const classes = parseClassNames(metadata.key_value_metadata?.find(({ key }) => key === 'huggingface')?.value);
    const options = { ...DECODING, file, onFile, metadata: withRawDecimals(metadata) };
    let position = 0;
    for (const group of metadata.row_groups) {
      await checkPages(file, group);
      const rows = Number(group.num_rows);
      const batch = Math.min(
        MOST_BATCH_ROWS,
        Math.ceil((rows * BATCH_BYTES) / Math.max(1, Number(group.total_byte_size))),
      );
      for await (const value of groupRows({ ...options, rowStart: position, rowEnd: position + rows }, schema, batch)) {
        position += 1;
        if (Buffer.byteLength(JSON.stringify(value)) > MAX_ROW_LENGTH)
          throw new SimAgentError(`${name}, row ${position}: ${ROW_TOO_LONG} Shorten it, or leave it out of the file.`);
        yield { value, classes };
      }
    }
  } catch (error) {
    if (error instanceof SimAgentError || (error as NodeJS.ErrnoException).syscall)
      throw fileError('read', name, error);
    throw new SimAgentError(
      `Cannot read ${name} as Parquet (${messageOf(error)}). If it is damaged, cut off, or only a pointer of Git LFS, download it again.`,
    );
  }
}

async function* groupRows(group: Group, schema: SchemaTree, batch: number): AsyncGenerator<Json> {
  const nodes = schema.children.filter(({ element }) => !PANDAS_INDEX.test(element.name));
  const nested = new Map<string, Buffer[]>();
  for (const node of nodes)
    if (node.children.length > 0) nested.set(node.element.name, await packedColumn(group, node, batch));
  const columns = nodes.map(({ element }) => element.name).filter((name) => !nested.has(name));
  for (let rowStart = group.rowStart; rowStart < group.rowEnd; rowStart += batch) {
    const rowEnd = Math.min(rowStart + batch, group.rowEnd);
    const flat = columns.length > 0 ? await parquetReadObjects({ ...group, columns, rowStart, rowEnd }) : [];
    const cells = new Map(
      [...nested].map(([name, batches]): [string, Json[]] => [name, JSON.parse(String(batches.shift()))]),
    );
    if ([...cells.values(), ...(columns.length > 0 ? [flat] : [])].some(({ length }) => length !== rowEnd - rowStart))
      throw new Error('a column has fewer rows than the file says');
    for (let at = 0; at < rowEnd - rowStart; at++)
      yield Object.fromEntries(
        nodes.map((node) => {
          const { name } = node.element;
          return [name, cells.get(name)?.[at] ?? convertValue(flat[at]?.[name], node, group.onFile)];
        }),
      );
  }
}

/** The library decodes the whole of a nested column for any part of it, so that is done once, and kept as JSON by batch. */
async function packedColumn(group: Group, node: SchemaTree, batch: number): Promise<Buffer[]> {
  const batches: Buffer[] = [];
  await parquetRead({
    ...group,
    columns: [node.element.name],
    onChunk({ columnData }) {
      for (let at = 0; at < columnData.length; at += batch)
        batches.push(Buffer.from(JSON.stringify(convertValue(columnData.slice(at, at + batch), node, group.onFile))));
    },
  });
  return batches;
}
