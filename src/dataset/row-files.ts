import { readFileSync } from 'node:fs';
import { dirname, posix, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import type { Json } from '../base/json.js';
import { isObject } from '../base/json.js';
import { oneLine } from '../base/text.js';
import {
  isImageColumn,
  looksLikeImageList,
  looksLikeImagePath,
  mayHoldFile,
  readCell,
} from '../journal/files/file-cells.js';
import { checkSize, FileProblem, identifyFile } from '../journal/files/file-content.js';
import { findFile, readFileAt } from '../journal/files/file-paths.js';
import { type FileRef, listFiles, replaceFiles } from '../journal/files/file-ref.js';
import { FileStore } from '../journal/files/file-store.js';
import { isSameName } from '../records/rows/columns.js';
import type { Dataset } from './dataset.js';
import { hasWholeRows } from './dataset.js';
import { type FileRow, formatOf, locateFile } from './files.js';
import { parseListCell } from './formats/python-values.js';
import { findAddressProblem, isAddress, removeQuery } from './remote/address.js';

const MAX_ROW_FILES = 100;

/** Turns the files in a dataset's rows into references, and puts their bytes into a sweep's record, if there is one. */
export class RowFiles {
  /** The hashes that are still to be copied out of each Parquet file, by its path. */
  private readonly inParquet = new Map<string, Set<string>>();
  /** For each column that only looks as if it held paths: whether one of them was a file. */
  private readonly looksSoFar = new Map<string, { wasFile: boolean; text: string; place: string }>();

  constructor(
    private readonly dataset: Dataset,
    private readonly store?: FileStore,
  ) {}

  async read(row: FileRow): Promise<FileRow> {
    const { value } = row;
    if (hasWholeRows(this.dataset) || !isObject(value)) return row;
    const keepsText = this.dataset.files?.columns?.length === 0;
    const columns = Object.entries(value).flatMap(([name, cell]) =>
      !(keepsText && typeof cell === 'string') && (this.isDeclared(name) || mayHoldFile(cell)) ? name : [],
    );
    if (columns.length === 0) return row;
    const read = { ...value };
    for (const column of columns) read[column] = await this.readColumn(row, column, value[column] ?? null);
    if (listFiles(read).length > MAX_ROW_FILES)
      throw new SimAgentError(`${row.place}: this row has more than the limit of ${MAX_ROW_FILES} files. Split it.`);
    return { ...row, value: read };
  }

  /** A Parquet file is read once more for the bytes, so that no pass over its rows has to hold them. */
  async finish(): Promise<void> {
    for (const [path, wanted] of this.inParquet) {
      const { parquetRows } = await import('./formats/parquet-rows.js');
      const onFile = (bytes: Buffer, file: FileRef): void => {
        if (wanted.delete(file.$file)) this.keep(bytes, file);
      };
      for await (const _ of parquetRows(locateFile(this.dataset, path), path, onFile)) if (wanted.size === 0) break;
      if (wanted.size > 0)
        throw new SimAgentError(
          `A row names a file that ${path} does not hold. Have (map-file …) pass files on as they are.`,
        );
    }
  }

  private async readColumn(row: FileRow, column: string, cell: Json): Promise<Json> {
    let named = '';
    try {
      const unpacked = this.unpackList(column, cell);
      const read = await readCell(unpacked, {
        takeKnown: (file) => this.takeKnown(file, row),
        takeBytes: (bytes) => this.keep(bytes),
        takeNamed: (text) => {
          named = `"${oneLine(removeQuery(text), 100)}" in `;
          return this.takeNamed(text, column, row);
        },
      });
      return unpacked === cell || this.isDeclared(column) || listFiles(read).length > 0 ? read : cell;
    } catch (error) {
      if (!(error instanceof FileProblem)) throw error;
      // A column is often hidden just because its files cannot be had.
      if (this.dataset.hidden.some((name) => isSameName(name, column))) return replaceFiles(cell, () => null);
      const ifText = named && !this.isDeclared(column) ? ' If it is only text, add (files none) to the dataset.' : '';
      throw new SimAgentError(`${row.place}: ${named}the column "${column}" ${error.message}${ifText}`);
    }
  }

  private unpackList(column: string, cell: Json): Json {
    if (typeof cell !== 'string') return cell;
    return (this.isDeclared(column) ? cell.startsWith('[') : looksLikeImageList(cell)) ? parseListCell(cell) : cell;
  }

  private isDeclared(column: string): boolean {
    const { files, attachedColumns = [] } = this.dataset;
    return (files?.columns ?? attachedColumns).some((name) => isSameName(name, column));
  }

  private async takeNamed(text: string, column: string, row: FileRow): Promise<FileRef | undefined> {
    const { gold, id, choices, files, isRecorded } = this.dataset;
    const isText = [...gold, id ?? []].flat().some((name) => isSameName(name, column));
    const isDeclared = this.isDeclared(column);
    if (isRecorded || (!isDeclared && (isText || files?.columns))) return undefined;
    if (!isDeclared && choices?.columns.some((name) => isSameName(name, column))) {
      if (!looksLikeImagePath(text) || !findFile(text, this.listFolders(row))) return undefined;
      throw new FileProblem(
        'is an image, and a choice has to be text. Give the images a column of their own, and the choices texts like "The first".',
      );
    }
    if (isAddress(text)) return isDeclared || isImageColumn(column) ? this.fetch(text) : undefined;
    if (!isDeclared && !looksLikeImagePath(text)) return undefined;
    const isSure = isDeclared || isImageColumn(column);
    if (isAddress(row.path ?? '') && files?.from === undefined)
      return isSure ? this.download(locateBeside(row.path ?? '', text)) : undefined;
    const folders = this.listFolders(row);
    if (!isSure && !this.turnsOutToBeFile(text, column, row, folders)) return undefined;
    return this.keep(readFileAt(text, folders, `Name its folder with (files ${column} (from "FOLDER")).`));
  }

  /** A column in which some paths are files and others are not would run some rows blind. */
  private turnsOutToBeFile(text: string, column: string, { place }: FileRow, folders: string[]): boolean {
    const wasFile = findFile(text, folders) !== undefined;
    const first = this.looksSoFar.get(column) ?? { wasFile, text, place };
    this.looksSoFar.set(column, first);
    if (wasFile && !first.wasFile)
      throw new FileProblem(`is a file, but "${oneLine(first.text, 100)}" at ${first.place} is none. Check that path.`);
    return first.wasFile;
  }

  private listFolders({ path = '' }: FileRow): string[] {
    const { folder, files } = this.dataset;
    return files?.from === undefined ? [resolve(folder, dirname(path)), folder] : [resolve(folder, files.from)];
  }

  private fetch(address: string): Promise<FileRef> {
    const problem = /^https?:/i.test(address) ? findAddressProblem(address) : 'Give a path, or an https:// address.';
    if (problem !== undefined) throw new FileProblem(`cannot be fetched. ${problem}`);
    const { host } = new URL(address);
    if (this.dataset.files?.hosts.includes(host)) return this.download(address);
    throw new FileProblem(
      `is an address, and none is fetched unasked. If you trust that host, add (files (fetch "${host}")).`,
    );
  }

  private async download(address: string): Promise<FileRef> {
    const { downloader } = this.dataset;
    if (!downloader) throw new FileProblem('is not downloaded.');
    const { file, bytes } = await downloader.download(address);
    checkSize(bytes);
    return this.keep(readFileSync(file));
  }

  private takeKnown(file: FileRef, { path = '' }: FileRow): FileRef {
    if (formatOf(path) === 'parquet') {
      if (this.store) this.inParquet.set(path, (this.inParquet.get(path) ?? new Set()).add(file.$file));
      return file;
    }
    const beside = new FileStore([resolve(this.dataset.folder, dirname(path))]);
    if (beside.has(file)) return this.keep(beside.read(file));
    throw new FileProblem('names a file of a record. Copy the folder files/ of that record beside the dataset.');
  }

  private keep(bytes: Uint8Array, file = identifyFile(bytes)): FileRef {
    try {
      return this.store?.put(bytes, file) ?? file;
    } catch (error) {
      throw fileError('write', "a row's file", error);
    }
  }
}

/** A path in a downloaded dataset stays below that file's own address. */
function locateBeside(datasetAddress: string, path: string): string {
  const relative = posix.normalize(path.replaceAll('\\', '/'));
  if (/^(\.\.)?\/|[?#%]/.test(relative)) throw new FileProblem("leads out of the dataset's own address. Mend the row.");
  return datasetAddress.slice(0, datasetAddress.lastIndexOf('/') + 1) + relative;
}
