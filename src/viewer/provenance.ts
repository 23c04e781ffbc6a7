import { relative, resolve } from 'node:path';
import type { EndEvent, StartEvent } from '../journal/events.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { scoresAlone } from '../journal/trial-scores.js';
import { findParent, findState, type Writer } from '../report/listing.js';
import type { Provenance } from './page-data.js';

/** Gives a record's path as a page shows it. */
export type NamePath = (path: string) => string;

/** From the working folder, with the slashes of an address. */
export const nameFromHere: NamePath = (path) => relative('', path).split(/[\\/]/).join('/') || '.';

/** A file may be mailed, so it has no path that leads out of the working folder. */
export const nameForFile: NamePath = (path) => {
  const name = nameFromHere(path);
  if (!/^(\.\.(\/|$)|\w:)/.test(name)) return name;
  return /[^/]+(\/trials\/[^/]+\/[^/]+|\/rescore_[^/]+)?$/.exec(resolve(path).split(/[\\/]/).join('/'))?.[0] ?? '';
};

export function describeProvenance(
  { folder, start, end }: { folder: string; start: StartEvent | SweepEvent; end: EndEvent | undefined },
  writer: Writer,
  namePath: NamePath,
): Provenance {
  const parent = findParent(folder, start);
  const title = (start.type === 'start' && start.scenario?.name) || start.plan.file;
  return {
    title: title ?? `${start.type === 'start' ? 'A plan' : 'A study'} given as text`,
    journal: namePath(folder),
    state: findState(end, writer),
    parent: parent && namePath(parent),
    tags: start.tags ?? [],
    note: start.note ?? null,
  };
}

/** Whether `why` takes a sweep's trials. */
export function canAskWhy({ optimize, basis, parent, scorers }: SweepEvent): boolean {
  return !optimize && !basis && parent === null && scorers.some(scoresAlone);
}
