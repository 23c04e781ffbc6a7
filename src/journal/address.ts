import { join, resolve, sep } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { isBelowTrials, isJournal } from './folders.js';
import { parseTrialPath } from './grid.js';
import { readSweepStart } from './reader.js';
import type { SweepEvent } from './schemas/sweep-events.js';
import type { JournalSource } from './source.js';
import { folderSource } from './source.js';
import { openTrials } from './trials/open-trials.js';

/** A trial's place in its sweep. */
export type TrialAddress = { sweep: string; start: SweepEvent; trial: number };

/** Nothing, unless this is the path of one of a sweep's trials. No folder need be there. */
export function parseTrialAddress(address: string): TrialAddress | undefined {
  const [name = '', variantFolder = ''] = resolve(address).split(sep).reverse();
  const sweep = join(address, '../../..');
  const start = isBelowTrials(address) ? readSweepStart(sweep) : undefined;
  const trial = start && parseTrialPath(start, variantFolder, name);
  return start && trial !== undefined ? { sweep, start, trial } : undefined;
}

/** The journal in a folder, or that of the trial with this path. */
export function openJournal(address: string): JournalSource {
  const place = parseTrialAddress(address);
  if (!place && (isJournal(address) || !isBelowTrials(address))) return folderSource(address);
  if (!place)
    throw new SimAgentError(
      `The sweep has no trial ${address}. The column "journal" of its trials.csv has their paths.`,
    );
  if (place.start.parent !== null)
    throw new SimAgentError(`${place.sweep} is a rescoring, which has no trials of its own. Name that of its sweep.`);
  const store = openTrials(place.sweep, place.start);
  if (store.has(place.trial)) return { ...store.journal(place.trial), address };
  throw new SimAgentError(`The trial ${address} has not run. Name another, or resume its sweep if that is unfinished.`);
}
