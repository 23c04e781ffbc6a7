import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { modelFor, readPlan } from '../api/plan-text.js';
import { openSandbox } from '../api/sandbox.js';
import { openJournal, runFieldsOf } from '../api/start.js';
import { createFolder, DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { Ledger } from '../journal/ledger.js';
import type { SweepEvent } from '../journal/sweep-events.js';
import type { JournalWriter } from '../journal/writer.js';
import type { ModelOverride } from '../models/declaration.js';
import { type FunctionModel, type Model, modelString } from '../models/model.js';
import { archiveSize } from '../runner/archive-effects.js';
import { Cache } from '../runner/cache.js';
import type { Needs } from '../runner/plan.js';
import type { Surroundings } from '../runner/setup.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import { portablePath } from '../syntax/sources.js';
import { Cap } from './cap.js';
import { checkedRows } from './check.js';
import { liveTrial } from './live-trials.js';
import type { QueueOptions } from './queue/options.js';
import type { Placement } from './queue/placement.js';
import { withQueue } from './queue/placement.js';
import type { SweepReport } from './report.js';
import type { Panel } from './scoring/score-trial.js';
import { compileStudy, type Study } from './study.js';
import type { Sweep } from './sweep.js';
import { carryOut, type SweepControl } from './sweep.js';
import type { SweepRecord } from './sweep-record.js';
import { writeRows } from './sweep-record.js';

export interface ExperimentOptions extends SweepControl, SandboxOptions, QueueOptions {
  /** The path of the experiment's file. */
  file: string;
  /** The default is 0. */
  seed?: number;
  /** Replaces every agent's model, in every variant. Judges keep theirs. */
  model?: string | FunctionModel;
  /** Takes at most this many of the dataset's rows. */
  limitRows?: number;
  /** A folder of replies that runs share. */
  cache?: string;
  /** The default is `journal`. */
  journalDir?: string;
  /** Whether each trial's journal gets an `agents/` folder. The default is false. */
  transcripts?: boolean;
}

/** A sweep that is ready to go. */
export interface PreparedSweep {
  study?: Study;
  record: SweepRecord;
  maxCostUsd: number;
  run(control: SweepControl): Promise<SweepReport>;
}

export function loadStudy(file: string, given?: ModelOverride): { study: Study; model: ModelOverride | undefined } {
  const text = readPlan({ plan: file });
  const model = modelFor(given, text);
  return { study: compileStudy(text, model), model };
}

/** Checks everything, the dataset to its last row, and then begins the sweep's journal. */
export function prepareSweep(options: ExperimentOptions): Promise<PreparedSweep> {
  return withQueue(options, undefined, (place) => begin(options, place));
}

async function begin(options: ExperimentOptions, place: Placement): Promise<PreparedSweep> {
  const { seed = 0, transcripts = false, journalDir = DEFAULT_JOURNAL_DIR, cache, sandbox, image } = options;
  const { study, model } = loadStudy(options.file, options.model);
  const stores = cache === undefined ? [] : [new Cache(cache)];
  const isolation = await openSandbox(needsOf(study, place), options);
  const folder = createFolder(journalDir, 'sweep');
  const rows = await writeRows(folder, checkedRows(study, options.limitRows)).catch((error: unknown) => {
    rmSync(folder, { recursive: true });
    throw error;
  });
  const start: SweepEvent = {
    type: 'sweep',
    ...runFieldsOf({ ...study, model }, folder, {
      seed,
      transcripts,
      sandbox,
      image,
      cache: cache && portablePath(folder, cache),
    }),
    ...rows,
    maxCostUsd: study.maxCostUsd,
    archives: Object.fromEntries(
      needsOf(study)
        .flatMap(({ archives }) => archives)
        .map((file) => [portablePath(study.sources.folder, file), archiveSize(file)]),
    ),
    goldColumns: study.dataset.gold,
    repeats: study.repeats,
    variants: study.variants.map(({ name, oracles, compiled: { plan } }, at) => ({
      name,
      folder: `${at + 1}-${name.replace(/[^\w=.,-]+/g, '_').slice(0, 60)}`.replace(/[_.]+$/, ''),
      agents: [...plan.agents.keys()],
      oracles: oracles.map(({ text }) => text),
      models: [...new Set(plan.models.map(modelString))],
      params: plan.params,
    })),
    scorers: scorersOf(study.panel),
    comparisons: study.comparisons,
  };
  const { journal, release } = openJournal(folder, study, start);
  const record = { folder, start, trials: [] };
  const sweep: Sweep = {
    record,
    journal,
    conductOf: (slot) => liveTrial(record, study, slot),
    panel: study.panel,
    models: modelsOf(study),
    cap: new Cap(start.maxCostUsd),
    surroundings: { ...sharedBy(journal, journalDir), stores, isolation, frozen: frozenFor(study, start) },
  };
  return {
    study,
    record,
    maxCostUsd: start.maxCostUsd,
    run: (control) => carryOut(place.apply(sweep, study), control).finally(release),
  };
}

export function modelsOf({ variants }: Study): Model[] {
  return variants.flatMap(({ compiled }) => compiled.plan.models);
}

/** With its trials on a queue, this machine needs only what the scorers do. */
export function needsOf({ panel, variants }: Study, { isLocal } = { isLocal: true }): Needs[] {
  return [panel.needs, ...(isLocal ? variants : []).map(({ compiled }) => compiled.plan.needs)];
}

export function frozenFor({ sources }: Study, { archives }: Pick<SweepEvent, 'archives'>): Surroundings['frozen'] {
  return { archives: new Map(Object.entries(archives).map(([path, bytes]) => [resolve(sources.folder, path), bytes])) };
}

export function scorersOf({ scorers }: Panel): SweepEvent['scorers'] {
  return scorers.map(({ name, each }) => ({ name, each: each?.text ?? null }));
}

/** What all the trials share. The sweep journals each model's digest, so that a resume can hold the model to it. */
export function sharedBy(
  journal: JournalWriter,
  journalDir: string,
  digests = new Map<string, string>(),
): Surroundings {
  return {
    ledger: new Ledger(journalDir),
    digests,
    identities: new Map(),
    onIdentified(event) {
      journal.append(event);
      journal.write();
    },
  };
}
