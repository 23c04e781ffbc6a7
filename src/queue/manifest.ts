// All that a coordinator tells a worker. It names code by path and hash. The only text is that of an optimisation's child.

import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve, sep } from 'node:path';
import * as z from 'zod';
import { sha256 } from '../base/hash.js';
import { VERSION } from '../base/package.js';
import { EVENT_SCHEMAS } from '../journal/events.js';
import { type FileRef, isFileRef } from '../journal/files/file-ref.js';
import { PRIORITIES, type Priority } from '../journal/format.js';
import { count, json, runFields, text } from '../journal/schemas/event-fields.js';
import { planEdit } from '../journal/schemas/sweep-events.js';
import { placeOf } from '../runs/plan-text.js';
import type { Study } from '../study/study.js';
import type { Sweep } from '../sweep/sweep.js';

const file = z.object({ path: text, hash: text });

/** What all the trials of a sweep share. */
export const MANIFEST = z.object({
  name: text,
  version: text,

  /** Its whole path on the coordinator's machine. */
  experiment: file,
  /** These are relative to the experiment. */
  sources: z.array(file),
  archives: z.array(file.extend({ bytes: count })),
  model: text.nullable(),
  texts: z.record(text, text),
  sandbox: runFields.sandbox,
  image: runFields.image,
  stamps: runFields.stamps,
  /** In a fork: the models whose weights its ancestors knew, by `placeOfModel`. */
  listedModels: z.array(text),
  /** Where each variant's plan lies, for the journals of its trials. */
  places: z.array(runFields.plan.pick({ folder: true, relativeFolder: true })),
});

export const TRIAL_JOB = EVENT_SCHEMAS.start
  .pick({ input: true, seed: true, oracle: true, scenario: true, transcripts: true })
  .extend({
    sweep: z.uuid(),
    trial: z.int(),
    variant: z.int(),
    /** For an optimisation's child: how it differs from that variant. */
    edit: planEdit.optional(),
    retries: z.int().optional(),
    /** What its scorers see of its row, if they have commands in its environment. */
    scored: z.object({ gold: json, input: json }).optional(),
    /** Those that it needs of the files that Redis is offered. */
    files: z.array(z.custom<FileRef>(isFileRef)).optional(),
    /** In a fork, what the trials with its seed paid for before. */
    inherited: z.array(EVENT_SCHEMAS.outcome).optional(),
    /** The same of the sweep's relatives. */
    related: z.array(EVENT_SCHEMAS.outcome).optional(),
    /** Whether other trials have its seed, and may make the same requests. */
    shares: z.boolean().optional(),
    /** By Redis's clock, in seconds. A job that is added anew counts its attempts from 1 again, and this tells them apart. */
    addedAt: z.int(),
  });

export type SweepManifest = z.infer<typeof MANIFEST>;
export type TrialJob = z.infer<typeof TRIAL_JOB>;

export function manifestFor({ record, services }: Sweep, { sources, variants, document }: Study): SweepManifest {
  const { folder, start } = record;
  const { model, texts, sandbox, image, stamps } = start;
  return {
    name: basename(resolve(folder)),
    version: VERSION,
    experiment: {
      path: resolve(sources.folder, basename(document.file)).replaceAll(sep, '/'),
      hash: sha256(document.text),
    },
    sources: start.sources.map(({ path, hash }) => ({ path, hash })),
    archives: Object.entries(start.archives).map(([path, bytes]) => ({
      path,
      bytes,
      hash: archiveHash(resolve(sources.folder, path), bytes),
    })),
    model: model as string | null,
    texts,
    sandbox,
    image,
    stamps,
    listedModels: [...(services.knownModels?.listedBefore ?? [])],
    places: variants
      .filter(({ edit }) => !edit)
      .map(({ compiled }) => placeOf(compiled, join(folder, 'trials/variant/row')))
      .map(({ folder, relativeFolder }) => ({ folder, relativeFolder })),
  };
}

/** Covers the part of an archive that a sweep reads. */
export function archiveHash(file: string, bytes: number): string {
  return sha256(existsSync(file) ? readFileSync(file).subarray(0, bytes) : '');
}

/** BullMQ takes a lower number first. */
export function rankOf(priority: Priority): number {
  return PRIORITIES.indexOf(priority) + 1;
}
