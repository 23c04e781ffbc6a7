import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf, SimAgentError } from '../base/errors.js';
import { fileError } from '../base/files.js';
import { isObject, type JsonObject, jsonOrText } from '../base/json.js';
import { clip } from '../base/text.js';
import {
  EVENTS_FILE,
  LEDGER_FILE,
  LOG_FILE,
  MAIN_COPY,
  RESULT_FILE,
  ROWS_FILE,
  SWEEP_VIEWS,
  TRIALS_FOLDER,
} from './format.js';
import { firstLine, folderSource } from './source.js';

export const DEFAULT_JOURNAL_DIR = 'journal';

const PREFIXES = ['run', 'sweep', 'optimize', 'why', 'rescore'];
const RECORD_NAME = new RegExp(`^(${PREFIXES.join('|')})_\\d{8}_\\d{6}(_\\d+)?$`);

/** Makes `PREFIX_YYYYMMDD_HHMMSS`, in UTC. Making the folder is what claims its name among several processes. */
export function createFolder(journalDir: string, prefix: string): string {
  const stamp = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '_');
  try {
    mkdirSync(journalDir, { recursive: true });
    for (let suffix = 1; ; suffix++) {
      const named = (kind: string): string => join(journalDir, `${kind}_${stamp}${suffix > 1 ? `_${suffix}` : ''}`);
      const folder = named(prefix);
      try {
        // Runs and sweeps share the suffixes, so that `latest` can tell which came last.
        if (PREFIXES.some((kind) => existsSync(named(kind)))) continue;
        mkdirSync(folder);
        return folder;
      } catch (error) {
        if (codeOf(error) !== 'EEXIST') throw error;
      }
    }
  } catch (error) {
    throw fileError('make a journal in', journalDir, error);
  }
}

export function isJournal(folder: string): boolean {
  return existsSync(join(folder, EVENTS_FILE));
}

/** A record that is just being begun has only its name to show for it. */
export function hasRecordName(folder: string): boolean {
  return RECORD_NAME.test(basename(folder));
}

/** Records hold the gold, and they and their ledger change as a run goes on. So no agent is given either. */
export function isRecordOrLedger(path: string, isFolder: boolean): boolean {
  if (isFolder) return isRecord(path);
  return (
    basename(path) === LEDGER_FILE && readdirSync(dirname(path)).some((name) => isRecord(join(dirname(path), name)))
  );
}

function isRecord(folder: string): boolean {
  const hasMainCopy = (): boolean => Object.values(MAIN_COPY).some((name) => existsSync(join(folder, name)));
  return hasRecordName(folder) || (isJournal(folder) && hasMainCopy());
}

/** Goes by the first event alone. */
export function isSweep(folder: string): boolean {
  return peekSweepStart(folder) !== undefined;
}

function isWhy(folder: string): boolean {
  return isObject(peekSweepStart(folder)?.basis);
}

function peekSweepStart(folder: string): JsonObject | undefined {
  const [first] = isJournal(folder) ? firstLine(folderSource(folder)) : [];
  const event = first && jsonOrText(first.text.trim());
  return isObject(event) && event.type === 'sweep' ? event : undefined;
}

/** Whether two records to compare are sweeps, and not runs. Refuses one of each. */
export function areSweeps(first: string, second: string): boolean {
  const isFirst = isSweep(first);
  if (isFirst === isSweep(second)) return isFirst;
  throw new SimAgentError(`Of ${first} and ${second}, one is a sweep and one a run. Name two of a kind.`);
}

/** Whether a path stands where those of a sweep's trials do. */
export function isBelowTrials(path: string): boolean {
  return basename(resolve(path, '../..')) === TRIALS_FOLDER && isSweep(join(path, '../../..'));
}

/** The journals in a directory, oldest first. A folder that was renamed has no time, and comes before the rest. */
export function listJournals(journalDir: string): string[] {
  if (!existsSync(journalDir) || !statSync(journalDir).isDirectory()) return [];
  const order = (name: string): string => {
    const [, stamp = '', suffix = ''] = /_(\d{8}_\d{6})(?:_(\d+))?$/.exec(name) ?? [];
    return `${stamp.padEnd(15)} ${suffix.padStart(9)} ${name}`;
  };
  const names = readdirSync(journalDir).sort((left, right) => (order(left) < order(right) ? -1 : 1));
  return names.map((name) => join(journalDir, name)).filter(isJournal);
}

/**
 * The folder for a path, for `latest`, or for the start of a run's name. With a kind, `latest` passes over whys
 * unless there is nothing else, so that asking about a sweep does not hide it.
 */
export function findJournal(run: string, journalDir = DEFAULT_JOURNAL_DIR, kind?: 'run' | 'sweep' | 'either'): string {
  if (typeof run !== 'string') throw new SimAgentError("Give the path of a journal's folder, such as result.journal.");
  if (isJournal(run) || isBelowTrials(run)) return run;
  if (basename(run) === EVENTS_FILE && existsSync(run)) return dirname(run);

  const only = kind === 'either' ? undefined : kind;
  const journals = listJournals(journalDir).filter((folder) => !only || isSweep(folder) === (only === 'sweep'));
  const findLatest = (): string | undefined =>
    journals.findLast((folder) => !kind || !isWhy(folder)) ?? journals.at(-1);
  const names = (folder: string): string[] => [basename(folder), basename(folder).replace(/^[a-z]+_/, '')];
  const exact = run === 'latest' ? findLatest() : journals.find((folder) => names(folder).includes(run));
  const matches = exact ? [exact] : journals.filter((folder) => names(folder).some((name) => name.startsWith(run)));
  if (matches.length === 1 && matches[0]) return matches[0];
  if (matches.length > 1) {
    throw new SimAgentError(
      `"${run}" could be any of ${clip(matches.map((folder) => basename(folder)).join(', '), 300)}. Give more of the name.`,
    );
  }
  if (journals.length === 0) {
    throw new SimAgentError(
      `"${run}" is no journal folder, and there are no ${only ?? 'run'}s in ${journalDir}. Give a run's folder, or --journal-dir.`,
    );
  }
  throw new SimAgentError(`There is no run "${run}" in ${journalDir}. "sim-agent list" shows those that there are.`);
}

/** A view can be made again. A record or a study's own file cannot. */
export function checkViewTarget(file: string): void {
  if (/\.(sexpr|m?[jt]s|ya?ml|[ct]sv)$/i.test(file) && existsSync(file))
    throw new SimAgentError(`${file} looks like a part of your study, and is never written over. Name another file.`);
  const isInStore = basename(dirname(resolve(file))) === TRIALS_FOLDER && isSweep(join(file, '../..'));
  const isOwn = [EVENTS_FILE, ROWS_FILE, RESULT_FILE, LOG_FILE, ...SWEEP_VIEWS].includes(basename(file));
  if (isInStore || (isOwn && isJournal(dirname(file)))) {
    throw new SimAgentError(`${file} is part of a journal's record, and is never written over. Name another file.`);
  }
}
