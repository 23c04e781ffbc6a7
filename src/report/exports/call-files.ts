import { extname } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { readRows } from '../../records/rows/sweep-rows.js';
import type { SweepRecord } from '../../records/sweeps/sweep-record.js';
import { type CallLine, foldCallTable, listCallColumns } from '../../records/tables/call-table.js';
import { renderCsv } from '../../records/tables/csv.js';
import { checkExportTarget, renderStrictJson, writeExport, writePieces } from './export-file.js';

type TableFormat = {
  /** Whether a file with this start and this end is a table of calls. */
  isOwn(start: string, end: string): boolean;
  write(file: string, record: SweepRecord): Promise<void>;
};

const PARQUET_MARK = 'sim-agent calls';
/** The writer of CSV is slow to start. */
const CSV_BATCH_CHARACTERS = 32 * 1024;
/** A row group is in memory several times over while it is encoded. */
const GROUP_CHARACTERS = 2 * 1024 * 1024;
/** About what a line's other cells take. */
const LINE_CHARACTERS = 200;
const PARQUET_TYPES = {
  id: 'STRING',
  text: 'STRING',
  integer: 'INT64',
  number: 'DOUBLE',
  boolean: 'BOOLEAN',
  time: 'TIMESTAMP',
} as const;

const FORMATS: Partial<Record<string, TableFormat>> = {
  '.jsonl': {
    isOwn: (start) => start === '' || /^\{"variant":.*,"activation":\d+,"key":".*","kind":"/.test(start),
    write: (file, record) => writePieces(file, renderCallLines(record)),
  },
  '.csv': {
    isOwn: (start) => start.startsWith('variant,row,repeat,agent,activation,key,kind,'),
    write: (file, record) => writePieces(file, renderCallCsv(record)),
  },
  '.parquet': { isOwn: (_, end) => end.includes(PARQUET_MARK), write: writeParquet },
};

/** In the format that the file's extension names. */
export async function writeCallTable(record: SweepRecord, file: string): Promise<void> {
  const format = FORMATS[extname(file).toLowerCase()];
  if (!format)
    throw new SimAgentError(`The name ${file} does not say which format to write. End it in .jsonl, .csv or .parquet.`);
  checkExportTarget(file, 'a table of calls', format.isOwn);
  await writeExport(file, (partial) => format.write(partial, record));
}

export function* renderCallLines(record: SweepRecord): Generator<string> {
  for (const line of foldCallTable(record)) yield `${renderStrictJson(line)}\n`;
}

function* renderCallCsv(record: SweepRecord): Generator<string> {
  const names = listCallColumns(record).map(([name]) => name);
  yield renderCsv([names]);
  for (const lines of batchLines(record, CSV_BATCH_CHARACTERS))
    yield renderCsv(lines.map((line) => names.map((name) => line[name] ?? null)));
}

async function writeParquet(file: string, record: SweepRecord): Promise<void> {
  const { fileWriter, ParquetWriter, schemaFromColumnData } = await import('hyparquet-writer');
  const hasNumberedRows = areRowsNumbered(record);
  const columns = listCallColumns(record).map(([name, type]) => ({
    name,
    type: PARQUET_TYPES[type === 'id' && hasNumberedRows ? 'integer' : type],
  }));
  const schema = schemaFromColumnData({ columnData: columns.map((column) => ({ ...column, data: [] })) });
  // Statistics would keep some prompts of each group in memory until the end.
  const writer = new ParquetWriter({ writer: fileWriter(file), schema, statistics: false, createdBy: PARQUET_MARK });
  for (const lines of batchLines(record, GROUP_CHARACTERS)) {
    const columnData = columns.map(({ name, type }) => ({
      name,
      data: lines.map((line) => convertCell(line[name] ?? null, type)),
    }));
    await writer.write({ columnData, rowGroupSize: lines.length });
  }
  await writer.finish();
}

function areRowsNumbered(record: SweepRecord): boolean {
  for (const { id } of readRows(record)) if (!Number.isSafeInteger(id)) return false;
  return true;
}

function convertCell(cell: string | number | boolean | null, type: string): unknown {
  if (cell === null) return null;
  if (type === 'INT64') return BigInt(Math.round(Number(cell)));
  if (type === 'TIMESTAMP') return new Date(String(cell));
  return type === 'STRING' ? String(cell) : cell;
}

function* batchLines(record: SweepRecord, mostCharacters: number): Generator<CallLine[]> {
  let [lines, characters]: [CallLine[], number] = [[], 0];
  for (const line of foldCallTable(record)) {
    lines.push(line);
    characters += LINE_CHARACTERS + line.prompt.length + line.reply.length + (line.thinking?.length ?? 0);
    if (characters < mostCharacters) continue;
    yield lines;
    [lines, characters] = [[], 0];
  }
  if (lines.length > 0) yield lines;
}
