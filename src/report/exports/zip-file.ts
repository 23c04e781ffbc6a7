import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { joinPieces } from './export-file.js';

export type ZipEntry = { name: string; pieces: Iterable<string> };

/** Asks for an entry only once the one before it has been read. */
export async function writeZip(file: string, entries: Iterable<ZipEntry>, mtime: Date): Promise<void> {
  const zip = new (await import('yazl')).default.ZipFile();
  const output = zip.outputStream as Readable;
  zip.on('error', (error: Error) => output.destroy(error));
  const addEntries = async (): Promise<void> => {
    for (const { name, pieces } of entries) {
      const content = Readable.from(joinPieces(pieces), { objectMode: false });
      zip.addReadStream(content, name, { mtime });
      await finished(content);
    }
    zip.end();
  };
  const written = pipeline(output, createWriteStream(file));
  addEntries().catch((error: Error) => output.destroy(error));
  await written;
}
