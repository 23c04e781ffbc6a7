import { existsSync, lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { damageError, JournalError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { sha256 } from '../../base/hash.js';
import { writeWhole } from '../../base/whole-file.js';
import { isBelowTrials, isSweep } from '../folders.js';
import { FILES_FOLDER } from '../format.js';
import { identifyFile, MAX_FILE_MEGABYTES } from './file-content.js';
import { EXTENSIONS, type FileRef } from './file-ref.js';

/** The bytes of a record's files, each once, as `files/HASH.png` and its like. */
export class FileStore {
  /** `folders` are those of records. It writes to the first, and reads from any. */
  constructor(private readonly folders: string[]) {}

  /** That of a run, a sweep, a trial or a rescoring. The last two read their sweep's. */
  static open(address: string): FileStore {
    const sweep = join(address, isBelowTrials(address) ? '../../..' : '..');
    return new FileStore(isSweep(sweep) ? [address, sweep] : [address]);
  }

  has(file: FileRef): boolean {
    return this.find(file) !== undefined;
  }

  /** A file gets its name only once it is on the disk, so no event names one that a crash has cut. */
  put(bytes: Uint8Array, file = identifyFile(bytes)): FileRef {
    if (this.has(file)) return file;
    // A record has one writer, and its resume writes over what a kill left here.
    writeWhole(locate(this.folders[0] as string, file), bytes, { flush: true });
    return file;
  }

  /** Throws a `JournalError` if the file is missing or was changed. */
  read(file: FileRef): Uint8Array {
    const path = this.find(file);
    if (path === undefined) throw damageError(locate(this.folders.at(-1) as string, file), 'this file is missing');
    const bytes = lstatSync(path).size > MAX_FILE_MEGABYTES * MEGABYTE ? undefined : readFileSync(path);
    if (bytes && sha256(bytes) === file.$file) return bytes;
    throw new JournalError(
      `${path} was changed after the run: it does not match its hash. Restore it from an intact copy.`,
    );
  }

  /** Those that it has written. */
  listPaths(): string[] {
    const folder = join(this.folders[0] as string, FILES_FOLDER);
    return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
  }

  withData<File extends FileRef>(file: File): File & { data: string } {
    return { ...file, data: Buffer.from(this.read(file)).toString('base64') };
  }

  copyFrom(source: FileStore, files: FileRef[]): void {
    for (const file of files) if (!this.has(file)) this.put(source.read(file), file);
  }

  /** A link does not count, since a stranger's record must not lead a reader out of its folder. */
  private find(file: FileRef): string | undefined {
    const isPlain = (folder: string): boolean | undefined =>
      lstatSync(join(folder, FILES_FOLDER), { throwIfNoEntry: false })?.isDirectory() &&
      lstatSync(locate(folder, file), { throwIfNoEntry: false })?.isFile();
    const folder = this.folders.find(isPlain);
    return folder === undefined ? undefined : locate(folder, file);
  }
}

function locate(folder: string, { $file, mediaType }: FileRef): string {
  return join(folder, FILES_FOLDER, `${$file}.${EXTENSIONS[mediaType]}`);
}
