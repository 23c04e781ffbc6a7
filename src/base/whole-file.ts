import { existsSync, renameSync, rmSync } from 'node:fs';
import { writeWithFolders } from './files.js';

const BATCH_CHARACTERS = 64 * 1024;

/** A file that is written under another name first, so that a kill or a full disk never leaves a part of it. */
export class WholeFile {
  private readonly partial: string;
  private batch = '';
  private flag = 'w';

  constructor(private readonly file: string) {
    this.partial = `${file}.partial`;
  }

  add(text: string): void {
    this.batch += text;
    if (this.batch.length > BATCH_CHARACTERS) this.write();
  }

  commit(): void {
    this.write();
    renameSync(this.partial, this.file);
  }

  /** After `commit`, this does nothing. */
  discard(): void {
    rmSync(this.partial, { force: true });
  }

  private write(): void {
    writeWithFolders(this.partial, this.batch, { flag: this.flag });
    [this.batch, this.flag] = ['', 'a'];
  }
}

/** The same in one step. With `flush` it is on the disk before it gets its name. Writers that may overlap each need their own `partial`. */
export function writeWhole(
  file: string,
  content: string | Uint8Array,
  { flush = false, partial = `${file}.partial` } = {},
): void {
  try {
    writeWithFolders(partial, content, { flush });
    renameSync(partial, file);
  } finally {
    if (existsSync(partial)) rmSync(partial, { force: true });
  }
}
