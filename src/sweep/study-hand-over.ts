import { resolve } from 'node:path';
import { cleanText, MAX_SOURCE_MEGABYTES, readText } from '../base/files.js';
import { listAddresses } from '../dataset/dataset.js';
import type { QueueEvent } from '../journal/schemas/sweep-events.js';
import { makeChoice } from '../runs/trust/choices.js';
import type { Demand } from '../runs/trust/hand-over.js';
import { listCodeAndKeys, listStrangersRisks } from '../runs/trust/risks.js';
import type { Study } from '../study/study.js';
import { listModels, listNeeds } from '../study/study.js';
import { listStudyReach } from '../study/study-reach.js';
import type { Sources } from '../syntax/sources.js';
import type { SweepStrategy } from './sweep-kind.js';

export function listStudyRisks(study: Study, { models }: SweepStrategy, isOwn: boolean): string[] {
  const all = [...listModels(study), ...study.scorers.models, ...models];
  const sources = [study.sources, ...study.variants.map(({ compiled }) => compiled.sources)];
  return [
    ...listCodeAndKeys(listStudyReach(study)),
    ...(isOwn ? [] : listStrangersRisks(all, listNeeds(study), sources)),
    ...(isOwn ? [] : listAddresses(study.dataset).map((address) => `the download of ${address}`)),
  ];
}

/** The queue that a stranger's record names would be sent REDIS_PASSWORD, and the rows. */
export function demandQueue(recorded: QueueEvent | undefined, given: string | undefined): Demand[] {
  if (given !== undefined) return [];
  return makeChoice('queue', '--queue', recorded?.url).map((choice) => ({
    risk: `the queue at ${recorded?.url}, which gets REDIS_PASSWORD ("--queue none" runs the trials here)`,
    choice,
  }));
}

/** Of the plans that a script gave as text, those that the user has neither given again nor saved as files. */
export function listCarriedPlans(
  recorded: Record<string, string> = {},
  sources: Sources,
  given: Record<string, string> = {},
): Record<string, string> {
  const isSaved = (path: string, text: string): boolean =>
    sources.hasFile(path) && readText(resolve(sources.folder, path), MAX_SOURCE_MEGABYTES) === cleanText(text);
  return Object.fromEntries(
    Object.entries(recorded).filter(([path, text]) => !Object.hasOwn(given, path) && !isSaved(path, text)),
  );
}
