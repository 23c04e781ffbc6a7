// The files that the filters `image` and `question` attach while a template is rendered.

import { isObject } from '../../base/json.js';
import { oneLine } from '../../base/text.js';
import { FileProblem, findInlineBytes, identifyWithData } from '../../journal/files/file-content.js';
import { type FilePart, type FileRef, listFiles, makePart } from '../../journal/files/file-ref.js';

/** Files never pass through the text, so no text of a row or a model can stand for one. */
export class Attachments {
  readonly parts: FilePart[] = [];
  /** What the template has written so far. */
  private written = { buffer: '' };
  private readonly attached = new Set<FileRef>();

  watch(written: { buffer: string }): void {
    this.written = written;
  }

  addRow(row: unknown): void {
    if (isObject(row)) this.addAll(listOwn(row));
  }

  /** A file, a data address, or a list or a row of them. A blank attaches nothing. */
  addValue(value: unknown): void {
    if (Array.isArray(value)) for (const member of value) this.addValue(member);
    else if (typeof value === 'string' && value.trim() !== '') this.addAll([readDataAddress(value.trim())]);
    else if (isObject(value)) this.addAll(listOwn(value).length > 0 ? listOwn(value) : refuse(value));
  }

  /** A cell that two filters name is attached once. */
  private addAll(files: FileRef[]): void {
    for (const file of files) {
      if (!this.attached.has(file)) this.parts.push(makePart(file, this.written.buffer.length));
      this.attached.add(file);
    }
  }
}

/** A row's shots are shown by themselves. */
function listOwn(value: object): FileRef[] {
  return listFiles('shots' in value ? { ...value, shots: null } : value);
}

function readDataAddress(text: string): FileRef {
  const bytes = findInlineBytes(text) ?? refuse(text);
  try {
    return identifyWithData(bytes);
  } catch (error) {
    throw error instanceof FileProblem ? new Error(`what "image" was given ${error.message.slice(0, -1)}`) : error;
  }
}

function refuse(value: unknown): never {
  throw new Error(
    `"image" takes a file of the input or a data address, and got ${oneLine(JSON.stringify(value), 80)}. No other path is read, and no address is fetched`,
  );
}
