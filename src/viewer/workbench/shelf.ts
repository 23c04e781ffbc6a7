// The records that the workbench may serve. A request names one of these, and is never taken for a path.

import { existsSync, realpathSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { parseTrialAddress } from '../../journal/address.js';
import { hasRecordName, isJournal } from '../../journal/folders.js';
import { EVENTS_FILE, TRIALS_FOLDER } from '../../journal/format.js';
import { readFrom } from '../../journal/lines.js';
import { nameFromHere } from '../provenance.js';
import { Watched } from './watched.js';

const FIRST_EVENT = /^\s*\{\s*"seq":\s*1,/;
const TRIAL_ADDRESS = new RegExp(`^(.+)/${TRIALS_FOLDER}/[^/\\\\]+/\\d+-\\d+$`);
/** These hold other people's files. So does any whose name starts with a dot. */
const PASSED_OVER = ['node_modules', '__pycache__', 'site-packages'];

export class NoSuchRecord extends SimAgentError {}

export class Shelf {
  private readonly walk: Watched<Set<string>>;
  private known = new Set<string>();

  /** `journalDir` may lie outside the working folder, or be a link. No other link is followed. */
  constructor(private readonly journalDir: string) {
    this.walk = new Watched(
      () => ({ writers: '', files: String(performance.now()) }),
      () => this.findAll(),
    );
  }

  /** Each by its path from the working folder. */
  async list(): Promise<string[]> {
    return [...(await this.walk.get().value)].filter(isJournal);
  }

  /** Gives the name back, if it is that of a record or of one of a sweep's trials. */
  async admit(name: string | null): Promise<string> {
    if (name !== null && (this.holds(name) || ((await this.findAll()) && this.holds(name)))) return name;
    throw new NoSuchRecord(
      `There is no record "${name ?? ''}" below the workbench's folder. Choose one from all studies.`,
    );
  }

  private holds(name: string): boolean {
    if (this.known.has(name)) return isJournal(name);
    const sweep = TRIAL_ADDRESS.exec(name)?.[1] ?? '';
    if (!this.known.has(sweep) || nameFromHere(name) !== name || !parseTrialAddress(name)) return false;
    // In a stranger's sweep, a trial's folder could be a link.
    const nearest = existsSync(name) ? name : join(sweep, TRIALS_FOLDER);
    return existsSync(nearest) && realpathSync(nearest).startsWith(realpathSync(sweep) + sep);
  }

  private async findAll(): Promise<Set<string>> {
    const found = new Set<string>();
    const visit = async (folder: string, isInRecord: boolean): Promise<void> => {
      const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
      const isRecord = entries.some((entry) => entry.name === EVENTS_FILE && entry.isFile()) && looksLikeRecord(folder);
      if (isRecord) found.add(folder);
      // A sweep's rescorings lie right inside it.
      if (isInRecord) return;
      for (const entry of entries) {
        if (!entry.isDirectory() || entry.name.startsWith('.') || PASSED_OVER.includes(entry.name)) continue;
        await visit(folder === '.' ? entry.name : `${folder}/${entry.name}`, isRecord);
      }
    };
    await visit('.', false);
    const journalDir = nameFromHere(this.journalDir);
    if (![...found].some((name) => name.startsWith(`${journalDir}/`))) await visit(journalDir, false);
    this.known = found;
    return found;
  }
}

/** Other programs write files of that name too. */
function looksLikeRecord(folder: string): boolean {
  try {
    return hasRecordName(folder) || FIRST_EVENT.test(readFrom(join(folder, EVENTS_FILE), 0, 64).toString());
  } catch {
    // It has just gone, or is not ours to read.
    return false;
  }
}
