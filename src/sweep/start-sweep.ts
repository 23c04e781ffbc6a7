import { resolve } from 'node:path';
import { archiveSize } from '../effects/kinds/archive.js';
import type { RunServices } from '../effects/services.js';
import { Cache } from '../effects/stores/cache.js';
import { FileStore } from '../journal/files/file-store.js';
import { createFolder, DEFAULT_JOURNAL_DIR } from '../journal/folders.js';
import { SCRATCH_FOLDER } from '../journal/format.js';
import { Ledger } from '../journal/ledger.js';
import type { RunFields } from '../journal/schemas/event-fields.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { addLabelLines } from '../labelling/label-lines.js';
import type { ModelOverride } from '../models/declaration.js';
import { modelString } from '../models/model.js';
import type { Plan } from '../plan/plan.js';
import type { SweepOutcome } from '../records/reports/report-types.js';
import { readRows, type SweepPlace, writeRows } from '../records/rows/sweep-rows.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import { SweepRecord } from '../records/sweeps/sweep-record.js';
import { withJournal } from '../runs/life-cycle.js';
import { meetNeeds } from '../runs/needs.js';
import type { Annotations } from '../runs/options.js';
import { makeRunFields } from '../runs/start-event.js';
import { signStart } from '../runs/trust/signature.js';
import { loadStampedFiles } from '../runs/unchanged.js';
import type { SandboxOptions } from '../sandbox/sandbox.js';
import type { Scorers } from '../scoring/score-trial.js';
import { countWholeRows } from '../study/checked-rows.js';
import type { Preparation } from '../study/row-environments.js';
import type { Study } from '../study/study.js';
import { downloadFiles, hasEnvironment, listNeeds } from '../study/study.js';
import type { StudyOptions } from '../study/study-options.js';
import { planTextsOf, readStudy, refuseGivenTexts } from '../study/study-options.js';
import { admitStudyHosts } from '../study/study-reach.js';
import { stampStudy } from '../study/study-stamps.js';
import { childOf, formsOf } from '../syntax/edit.js';
import { portablePath } from '../syntax/sources.js';
import { SweepBudget } from './engine/sweep-budget.js';
import { Inheritance } from './inheritance.js';
import { prepareStudy } from './study-work.js';
import type { PlaceTrials, SweepControl, SweepWatcher } from './sweep.js';
import type { SweepKind, SweepStrategy } from './sweep-kind.js';

export interface StartSweepOptions extends StudyOptions, SweepControl, SandboxOptions, Annotations {
  /** The default is the experiment's `(seed N)`, or else 0. */
  seed?: number;
  /** Takes at most this many of the dataset's rows. */
  limitRows?: number;
  /** A folder of replies that runs share. */
  cache?: string;
  /** The default is `journal`. */
  journalDir?: string;
  /** Whether each trial's journal gets an `agents/` folder. The default is false. */
  transcripts?: boolean;
  /** Hosts that keys and headers may go to, besides their own services' and this machine. */
  allowHosts?: string[];
}

export interface ForkedSweep extends SweepPlace {
  /** Refuses the study if it has more from this record than it may. Gives whether the fork is the user's own. */
  requireHandOver(study: Study, strategy: SweepStrategy, model: ModelOverride | undefined): boolean;
}

/** Checks everything, the dataset to its last row, and then runs every trial in a new folder. */
export async function startSweep<Report extends SweepOutcome>(
  kind: SweepKind<Report>,
  options: StartSweepOptions,
  place: PlaceTrials,
  watcher?: SweepWatcher,
  parent?: ForkedSweep,
): Promise<Report> {
  const { transcripts = false, journalDir = DEFAULT_JOURNAL_DIR, cache, sandbox, image, tags, note } = options;
  const { study: declared, model } = readStudy(options);
  const study = kind.adapt?.(declared) ?? declared;
  const strategy = kind.strategy(study);
  const isSigned = parent?.requireHandOver(study, strategy, model) ?? true;
  const placement = await place();
  admitStudyHosts(study, options.allowHosts, placement);
  const seed = options.seed ?? study.seed;
  if (parent?.start.seed === seed) study.dataset.parentRows = () => readRows(parent);
  if (!placement.isLocal) refuseGivenTexts(options);
  const services: RunServices = {
    stores: cache === undefined ? [] : [new Cache(cache)],
    sandbox: await meetNeeds(listNeeds(study, placement), options),
    ledger: new Ledger(journalDir),
  };
  await downloadFiles(study, { signal: options.signal, onDownload: watcher?.onDownload });
  const ofFolders = await stampStudy(study, [journalDir, cache ?? []].flat());
  const inheritance = new Inheritance(parent?.folder);
  if (parent) inheritance.addRelatives(parent.folder, journalDir);
  const folder = createFolder(journalDir, kind.prefix);

  return withJournal(folder, 'new', async () => {
    const { limitRows } = options;
    let skippedRows = 0;
    const onSkipped = (count: number): void => {
      skippedRows = count;
    };
    const preparation: Preparation = {
      sandbox: services.sandbox,
      scratch: resolve(folder, SCRATCH_FOLDER),
      signal: options.signal,
      onPrepare: watcher?.onPrepare,
      stamps: { copies: {}, images: {} },
      badTasks: [],
    };
    const sweep = { files: new FileStore([folder]), isLocal: placement.isLocal, preparation };
    const rows = await writeRows(folder, await strategy.rows({ seed, limitRows, onSkipped, sweep }));
    const { badTasks } = preparation;
    const stamps = ofFolders && hasEnvironment(study) ? { ...ofFolders, ...preparation.stamps } : ofFolders;
    if (placement.isLocal) services.sweep = await loadStampedFiles(study.sources.folder, stamps);
    const wholeRows =
      limitRows === rows.rows + skippedRows + badTasks.length ? await countWholeRows(study, seed) : undefined;
    const inputs = {
      seed,
      transcripts,
      sandbox,
      image,
      stamps,
      tags,
      note,
      cache: cache && portablePath(folder, cache),
    };
    const plain: SweepEvent = {
      type: 'sweep',
      ...makeRunFields({ ...study, model }, folder, inputs),
      ...(parent !== undefined && { forkedFrom: portablePath(folder, parent.folder) }),
      ...rows,
      ...(skippedRows > 0 && { skippedRows }),
      ...(badTasks.length > 0 && { badTasks }),
      ...designOf(study),
      ...(wholeRows !== undefined && wholeRows > rows.rows && { wholeRows }),
      plans: planTextsOf(options),
      ...(options.rows && { hasGivenRows: true }),
    };
    const forked = parent && { read: () => readSweep(parent.folder), isParent: true };
    plain.scorers = await addLabelLines({ folder, start: plain }, study.scorers, forked);
    const start = (await strategy.opening?.({ folder, start: plain })) ?? plain;
    if (isSigned) start.signature = signStart(start);
    const record = new SweepRecord(folder, start);
    const control = { ...options, ...(await watcher?.({ study, record, maxCostUsd: study.maxCostUsd })) };
    const budget = new SweepBudget(study.maxCostUsd);
    return prepareStudy(
      { start, text: study },
      { kind, study, strategy, record, budget, inheritance, placement, services, control },
    );
  });
}

/** What a sweep's first event says of its study. */
function designOf(study: Study): Omit<SweepEvent, keyof RunFields | 'type' | 'rows' | 'rowsHash'> {
  const downloads = [...(study.dataset.downloads?.values() ?? [])].flat();
  return {
    maxCostUsd: study.maxCostUsd,
    archives: Object.fromEntries(
      listNeeds(study)
        .flatMap(({ archives }) => archives)
        .map((file) => [portablePath(study.sources.folder, file), archiveSize(file)]),
    ),
    ...(downloads.length > 0 && {
      downloads: downloads.map(({ address, sha256, bytes }) => ({ address, sha256, bytes })),
    }),
    goldColumns: study.dataset.gold,
    repeats: study.repeats,
    variants: study.variants.map(({ name, base, model, oracles, compiled: { plan, variantLimits } }, at) => ({
      name,
      folder: `${at + 1}-${name.replace(/[^\w=.,-]+/g, '_').slice(0, 60)}`.replace(/[_.]+$/, ''),
      agents: [...plan.agents.keys()],
      oracles: oracles.map(({ text }) => text),
      models: [...new Set(plan.models.map(modelString))],
      params: plan.params,
      base,
      model,
      budget: findBudget(plan, variantLimits),
    })),
    ...describeScorers(study.scorers),
    ...study.analysis,
  };
}

/** A limit of the plan's own that stops it is a guard, and no budget. */
function findBudget({ limits, finishesOnLimit }: Plan, variantLimits = ''): SweepEvent['variants'][number]['budget'] {
  const read = (name: 'max_calls' | 'max_total_tokens'): number | undefined =>
    finishesOnLimit || childOf(formsOf(variantLimits)[0], name) ? (limits[name] ?? undefined) : undefined;
  const [calls, tokens] = [read('max_calls'), read('max_total_tokens')];
  if (calls === undefined && tokens === undefined) return undefined;
  return { ...(calls !== undefined && { calls }), ...(tokens !== undefined && { tokens }) };
}

export function describeScorers({ list, metrics }: Scorers): Pick<SweepEvent, 'scorers' | 'metrics'> {
  const scorers = list.map(
    ({ name, each, of, labels, method: { against, pairs, criteria, classes, isJudge, inEnvironment, runs } }) => ({
      name,
      each: each?.text ?? null,
      of: of?.text,
      classes,
      labels: labels?.column,
      labelsOf: labels?.variant,
      against,
      pairs,
      criteria,
      ...(isJudge && { isJudge: true as const }),
      ...(runs === 'command' && { isCommand: true as const }),
      ...(inEnvironment && { inEnvironment: true as const }),
    }),
  );
  return { scorers, ...(metrics.length > 0 && { metrics: metrics.map(({ described }) => described) }) };
}
