import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { isObject } from '../base/json.js';
import { isSameName } from '../records/rows/columns.js';
import type { ClassNames } from './class-labels.js';
import type { ColumnUses, Table, TableFormat } from './formats/table.js';
import type { RawRow } from './formats/text-stream.js';
import { streamText } from './formats/text-stream.js';
import { isAddress, namesSeveral, removeQuery } from './remote/address.js';
import type { Download } from './remote/downloader.js';

/** Where rows come from, and how its files are read. */
export interface RowSource extends TableFormat {
  /** A path, a glob or an address, as the experiment names it. */
  name: string;
  /** The experiment's folder. */
  folder: string;
  /** The files of each address, once they are on this machine. */
  downloads?: Map<string, Download[]>;
  /** Rows in memory, which take the place of the files. */
  given?: Json[];
  /** The names for a table that has no header. */
  columns?: string[];
  rowsAt?: string;
  onTotal?: Table['onTotal'];
}

/** A row as its file has it. */
export interface FileRow {
  /** For a message, like `problems.csv:12`. */
  place: string;
  /** Its position from 1, after its file's name if there are several files. */
  id: string | number;
  value: Json;
  /** Its file, from the experiment's folder. */
  path?: string;
  /** The names of the classes that `value` has as numbers. */
  classes?: ClassNames;
}

const FORMAT = /\.(?:(jsonl|ndjson|json|csv|tsv)(?:\.gz)?|(parquet))$/i;

/** What lies beside a dataset's files and holds no rows: notes, licences, checksums, and what programs leave behind. */
const NOT_DATA =
  /^(readme|licen[cs]e|notice|citation|changelog|~\$)|^(_success|thumbs\.db|desktop\.ini)$|\.(md|py|crc|md5|sha256)$/i;

export const FORMATS_IN_WORDS =
  'a .jsonl, .json, .csv or .tsv file, with .gz after that if it is zipped, or a .parquet file';

export function formatOf(name: string): string | undefined {
  const [, text, binary] = FORMAT.exec(removeQuery(name)) ?? [];
  return (text ?? binary)?.toLowerCase();
}

export function isTable(name: string): boolean {
  return /^[ct]sv$/.test(formatOf(name) ?? '');
}

export function removeExtension(path: string): string {
  return path.replace(FORMAT, '');
}

/** The paths that a source stands for, from the experiment's folder. A file whose name only looks like a glob is itself. */
export async function findPaths({ name, folder, downloads }: RowSource): Promise<{ paths: string[]; isGlob: boolean }> {
  if (isAddress(name))
    return { paths: downloads?.get(name)?.map(({ address }) => address) ?? [], isGlob: namesSeveral(name) };
  if (!/[*?[{]/.test(name) || existsSync(resolve(folder, name))) return { paths: [name], isGlob: false };
  const { glob } = await import('tinyglobby');
  const matches = await glob(name, { cwd: folder, expandDirectories: false });
  return {
    paths: chooseDataFiles(matches, name, ` in ${folder}. A path is relative to the file that names it`),
    isGlob: true,
  };
}

/** The file on this machine that a path of `findPaths` stands for. */
export function locateFile({ folder, downloads }: RowSource, path: string): string {
  return [...(downloads?.values() ?? [])].flat().find(({ address }) => address === path)?.file ?? resolve(folder, path);
}

/** Those of a glob's matches that hold rows, in order. */
export function chooseDataFiles(matches: string[], name: string, cure = '. Check the path'): string[] {
  const unreadable = matches.sort().find((path) => formatOf(path) === undefined && !NOT_DATA.test(basename(path)));
  if (unreadable !== undefined)
    throw new SimAgentError(
      `${name} also matches ${unreadable}, which cannot be read as rows. Save it as ${FORMATS_IN_WORDS}, or narrow the glob, as with *.csv.`,
    );
  const paths = matches.filter((path) => formatOf(path) !== undefined);
  if (paths.length > 0) return paths;
  throw new SimAgentError(`No file of rows matches ${name}${cure}.`);
}

export async function* streamFileRows(source: RowSource, uses: ColumnUses): AsyncGenerator<FileRow> {
  if (source.given) {
    for (const [at, value] of source.given.entries()) yield { place: `rows[${at}]`, id: at + 1, value };
    return;
  }
  const { paths, isGlob } = await findPaths(source);
  const stems = stemsOf(paths);
  const expected = uses.expected.filter((column) => !(isGlob && isSameName(column, 'file')));
  for (const [at, path] of paths.entries()) {
    let position = 0;
    for await (const { line, value, classes } of await rawRowsOf(path, source, { ...uses, expected })) {
      position += 1;
      const place = line === undefined ? `${path}, row ${position}` : `${path}:${line}`;
      const file = stems[at] as string;
      yield isGlob
        ? { place, id: `${file}/${position}`, value: withFile(value, file, place), path, classes }
        : { place, id: position, value, path, classes };
    }
  }
}

/** Files of one name in several folders keep as much of their paths as tells them apart. */
function stemsOf(paths: string[]): string[] {
  const longest = Math.max(...paths.map((path) => path.split('/').length));
  for (let parts = 1; parts <= longest; parts++) {
    const stems = paths.map((path) => removeExtension(path).split('/').slice(-parts).join('/'));
    if (new Set(stems).size === paths.length) return stems;
  }
  return paths;
}

function withFile(value: Json, file: string, place: string): Json {
  if (!isObject(value)) return value;
  if (!Object.hasOwn(value, 'file')) return { ...value, file };
  throw new SimAgentError(
    `${place}: this row has a column "file", which a glob fills with the file's name. Rename the column.`,
  );
}

async function rawRowsOf(path: string, source: RowSource, uses: ColumnUses): Promise<AsyncIterable<RawRow>> {
  const file = locateFile(source, path);
  const format = formatOf(path);
  if (format === 'parquet') return (await import('./formats/parquet-rows.js')).parquetRows(file, path);
  const open = (): AsyncGenerator<string> => streamText(file, path);
  if (format === 'csv' || format === 'tsv') {
    const { delimiter, decimal, isQuoted, columns, onTotal } = source;
    const usualDelimiter = format === 'csv' ? ',' : '\t';
    const { tableRows } = await import('./formats/table-rows.js');
    return tableRows({ name: path, open, usualDelimiter, delimiter, decimal, isQuoted, columns, uses, onTotal });
  }
  const { jsonRows, jsonLinesRows } = await import('./formats/json-rows.js');
  return format === 'json' ? jsonRows(open(), path, source.rowsAt) : jsonLinesRows(open(), path);
}
