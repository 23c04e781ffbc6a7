import { isObject } from '../base/json.js';
import type { Event } from '../journal/events.js';
import { type FileRef, listFiles } from '../journal/files/file-ref.js';
import { FileStore } from '../journal/files/file-store.js';
import type { Row } from './rows/row.js';

/** The files that an event says its record holds. A reply or an output may look like one, and is only text. */
function listNamedFiles(event: Event): FileRef[] {
  if (event.type === 'start') return listRowFiles(event);
  return event.type === 'message' ? listFiles(event.parts) : [];
}

/** Only an input that has fields can hold files. */
export function listRowFiles({ input, hidden }: Pick<Row, 'input' | 'hidden'>): FileRef[] {
  return isObject(input) ? listFiles([Object.values(input), hidden]) : [];
}

/** Holds each file that a record names to its hash, once. */
export class FileCheck {
  private readonly checked = new Set<string>();
  private store: FileStore | undefined;

  constructor(private readonly address: string) {}

  readonly add = (event: Event): void => this.addFiles(listNamedFiles(event));

  addFiles(files: FileRef[]): void {
    for (const file of files) {
      this.store ??= FileStore.open(this.address);
      if (!this.checked.has(file.$file)) this.store.read(file);
      this.checked.add(file.$file);
    }
  }
}
