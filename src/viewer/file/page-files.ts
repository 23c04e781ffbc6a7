import { JournalError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { type FileRef, isImage } from '../../journal/files/file-ref.js';
import { FileStore } from '../../journal/files/file-store.js';

const MAX_PAGE_MEGABYTES = 64;

/** The images that a page shows, each once. Those that are damaged, or come when it is full, are only named. */
export class PageFiles {
  private readonly data = new Map<string, string>();
  private room = MAX_PAGE_MEGABYTES * MEGABYTE;

  add(address: string, files: FileRef[]): this {
    for (const file of files) {
      if (!isImage(file) || this.data.has(file.$file) || file.bytes > this.room) continue;
      try {
        const bytes = Buffer.from(FileStore.open(address).read(file));
        this.data.set(file.$file, bytes.toString('base64'));
        this.room -= bytes.length;
      } catch (error) {
        if (!(error instanceof JournalError)) throw error;
      }
    }
    return this;
  }

  /** A hash and base64 mean nothing to HTML. */
  toHtml(): string {
    return [...this.data]
      .map(([hash, data]) => `<script type="text/plain" id="file-${hash}">${data}</script>\n`)
      .join('');
  }
}
