// Begins a `why` that makes calls. Its record is a fork of its sweep, with a part of the study.

import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { tell } from '../base/listener.js';
import { suggest } from '../base/text.js';
import { checkServers } from '../effects/calls/check-servers.js';
import { MAX_TRIALS } from '../journal/format.js';
import type { RunRecord } from '../journal/record.js';
import type { Basis, Subject, SweepEvent } from '../journal/schemas/sweep-events.js';
import { withQueue } from '../queue/placement.js';
import { makeRowTest } from '../records/reports/race-report.js';
import type { SweepOutcome, SweepReport } from '../records/reports/report-types.js';
import type { WhyReport } from '../records/reports/why-report.js';
import type { Row } from '../records/rows/row.js';
import { readRows, type SweepPlace } from '../records/rows/sweep-rows.js';
import { computeRunDigest } from '../records/runs/run-digest.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { inheritBranch, listCallKeys } from '../runs/branch.js';
import { reviewStudy } from '../study/check.js';
import { tallyRecordedRows } from '../study/row-tally.js';
import { listModels, type Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { readFirstTrial } from '../sweep/engine/live-trials.js';
import { startFork } from '../sweep/fork-sweep.js';
import type { StartSweepOptions } from '../sweep/start-sweep.js';
import type { SweepWatcher } from '../sweep/sweep.js';
import type { SweepKind, SweepStrategy } from '../sweep/sweep-kind.js';
import { portablePath } from '../syntax/sources.js';
import { warnOfLabels, warnOfOutsideEffects, warnOfRepeats } from './cautions.js';
import { requireSameCopies, requireSamePlan, requireSameScorer, takeRows } from './narrowed-study.js';
import { makeRerunKind } from './reruns.js';
import type { FailedRun, Target } from './subjects.js';
import { listUpgradeChanges, makeUpgradeKind } from './upgrade.js';

export interface RerunOptions extends Omit<StartSweepOptions, 'rows' | 'limitRows' | 'transcripts' | 'tags' | 'note'> {
  /** The most for each trial. The default is 100. */
  reruns?: number;
  /** A cap on its cost, in place of the experiment's. */
  limits?: { max_cost_usd?: number };
  /** Is told, before any call, of what may make reruns misleading or harmful. */
  onNotice?: (text: string) => void;
}

const DEFAULT_RERUNS = 100;
const MAX_RERUNS = 10_000;

/** What a new `why` has besides its kind. */
interface Opening {
  basis: Omit<Basis, 'sweep'>;
  rows: Row[];
  /** Some runs of its variant, whose plan it has to have. */
  runs: RunRecord[];
  /** Only for reruns. Each has its whole path. */
  subjects?: Subject[];
}

export function explainFailures(
  target: Target,
  failures: FailedRun[],
  options: RerunOptions,
  watcher?: SweepWatcher,
): Promise<WhyReport> {
  const { reruns = DEFAULT_RERUNS } = options;
  if (reruns > MAX_RERUNS || reruns * failures.length > MAX_TRIALS)
    throw new SimAgentError(`The limit is ${MAX_RERUNS} reruns of one trial, and ${MAX_TRIALS} in all. Ask for fewer.`);
  const subjects = failures.map(({ run, score }) => ({
    path: resolve(run.folder),
    seed: run.start.seed,
    digest: computeRunDigest(run),
    score,
    calls: listCallKeys(run),
    changes: inheritBranch(run)?.changes ?? [],
  }));
  const basis = { ...nameTarget(target), changes: subjects.flatMap(({ changes }) => changes) };
  const opening = { basis, subjects, rows: failures.map(({ row }) => row), runs: failures.map(({ run }) => run) };
  return startWhy(makeRerunKind(basis, reruns), target.record, opening, options, watcher);
}

export function upgradeAgents(
  target: Target,
  model: string,
  options: RerunOptions,
  watcher?: SweepWatcher,
): Promise<SweepReport> {
  const { record, variant } = target;
  const run = readFirstTrial(record, variant);
  if (!run) throw new SimAgentError(`${record.folder} has not run that variant yet. Resume it first.`);
  const hasPart = makeRowTest(record);
  const basis = { ...nameTarget(target), changes: listUpgradeChanges(record, run, model) };
  const rows = [...readRows(record)].filter((_, row) => hasPart(row, variant));
  return startWhy(makeUpgradeKind(basis, record.start.repeats), record, { basis, rows, runs: [run] }, options, watcher);
}

function startWhy<Report extends SweepOutcome>(
  kind: SweepKind<Report>,
  sweep: SweepRecord,
  opening: Opening,
  options: RerunOptions,
  watcher: SweepWatcher | undefined,
): Promise<Report> {
  const { start, folder, digests } = sweep;
  const { journalDir = dirname(folder), seed = start.seed } = options;
  const capUsd = readCap(options.limits);
  const adapt = (declared: Study): Study => {
    const study = kind.adapt?.(declared) ?? declared;
    for (const run of opening.runs) requireSamePlan(study.variants[0] as Variant, run);
    requireSameScorer(study, sweep, opening.basis.scorer);
    return { ...study, maxCostUsd: capUsd ?? study.maxCostUsd };
  };
  const strategy = (study: Study): SweepStrategy => ({
    ...kind.strategy(study),
    async rows(choice) {
      await requireSameCopies(study, sweep, opening.rows);
      await checkServers(listModels(study), { folder, digests, what: 'branched' }, options.serverMoved);
      return takeRows(sweep, opening.rows, choice);
    },
    opening: (record) => completeStart(record, study, sweep, opening, options),
  });
  // The sweep has its own copy of the rows.
  const settings = { ...options, journalDir, seed, transcripts: false, rows: start.hasGivenRows && [] };
  return withQueue({}, (place) => startFork({ ...kind, adapt, strategy }, folder, settings, place, watcher));
}

async function completeStart(
  record: SweepPlace,
  study: Study,
  sweep: SweepPlace,
  { basis, subjects }: Opening,
  { onNotice }: RerunOptions,
): Promise<SweepEvent> {
  const { compiled } = study.variants[0] as Variant;
  const scorer = sweep.start.scorers.find(({ name }) => name === basis.scorer);
  const cautions = [
    ...warnOfLabels(scorer),
    ...(subjects ? warnOfRepeats(compiled) : []),
    ...warnOfOutsideEffects(compiled),
  ];
  for (const text of cautions) tell(onNotice, text);
  const why = subjects && {
    subjects: subjects.map((subject) => ({ ...subject, path: portablePath(record.folder, subject.path) })),
    mostCalls: (await reviewStudy(study, tallyRecordedRows(study, record))).calls,
    cautions,
  };
  // An archive may have grown since, and the trials have to see what the sweep's did.
  const archives = { ...record.start.archives, ...sweep.start.archives };
  return { ...record.start, archives, basis: { sweep: portablePath(record.folder, sweep.folder), ...basis }, why };
}

function nameTarget({ record: { start }, variant, scorer }: Target): Pick<Basis, 'variant' | 'scorer'> {
  return { variant: start.variants[variant]?.name ?? '', scorer: start.scorers[scorer]?.name ?? '' };
}

function readCap({ max_cost_usd: capUsd, ...others }: RerunOptions['limits'] = {}): number | undefined {
  const [other] = Object.keys(others);
  if (other !== undefined)
    throw new SimAgentError(
      `A why has no limit "${other}".${suggest(other, ['max_cost_usd'])} Its calls are bounded by --reruns.`,
    );
  if (capUsd === undefined || (Number.isFinite(capUsd) && capUsd >= 0)) return capUsd;
  throw new SimAgentError('max_cost_usd must be a number of at least 0, like 2.5.');
}
