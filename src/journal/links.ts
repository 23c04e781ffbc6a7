// A link in a record's folder would lead what is written there to any file of the user's.

import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { printable } from '../base/text.js';
import { DEFAULT_JOURNAL_DIR } from './folders.js';
import { LEDGER_FILE } from './format.js';

/** A run's private copies are removed unread, and the links to an optimisation's mounts are made anew. */
const MAY_BE_LINK = /^(scratch|best|baseline)[\\/]/;

export function listLinks(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    return entry.isDirectory() ? listLinks(path) : entry.isSymbolicLink() ? [path] : [];
  });
}

/** For a record that is about to be written to. */
export function refuseLinks(folder: string): void {
  const link = listLinks(folder).find((path) => !MAY_BE_LINK.test(relative(folder, path)));
  if (link !== undefined) throw linkError(link);
}

/** For the directory of a stranger's record, which may have come with it. */
export function refuseLinkedLedger(journalDir = DEFAULT_JOURNAL_DIR): void {
  const ledger = join(journalDir, LEDGER_FILE);
  if (lstatSync(ledger, { throwIfNoEntry: false })?.isSymbolicLink()) throw linkError(ledger);
}

function linkError(path: string): SimAgentError {
  return new SimAgentError(
    `${printable(path)} is a link, so writing to it could change a file elsewhere. Remove it, or put a copy in its place.`,
  );
}
