// Begins a `why` that makes calls. Its record is a fork of its sweep, with a part of the study.

import { dirname, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { tell } from '../base/listener.js';
import { suggest } from '../base/text.js';
import { checkServers } from '../effects/check-servers.js';
import type { CallChange } from '../journal/branch.js';
import { isSweep, listJournals } from '../journal/folders.js';
import { MAX_TRIALS } from '../journal/format.js';
import { readSweepStart } from '../journal/reader.js';
import type { Basis } from '../journal/sweep-events.js';
import { withQueue } from '../queue/placement.js';
import { makeRowTest } from '../records/race-report.js';
import type { SweepOutcome, SweepReport } from '../records/report-types.js';
import type { Row } from '../records/row.js';
import { computeRunDigest } from '../records/run-digest.js';
import { readRows, type SweepPlace } from '../records/sweep-rows.js';
import type { WhyReport } from '../records/why-report.js';
import { inheritBranch, listCallKeys } from '../runs/branch.js';
import { isSigned } from '../runs/signature.js';
import { reviewStudy } from '../study/check.js';
import { tallyRecordedRows } from '../study/row-tally.js';
import { listModels, type Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { startFork } from '../sweep/fork-sweep.js';
import { readFirstTrial } from '../sweep/live-trials.js';
import type { StartSweepOptions } from '../sweep/start-sweep.js';
import type { SweepWatcher } from '../sweep/sweep.js';
import type { SweepKind, SweepStrategy } from '../sweep/sweep-kind.js';
import { portablePath } from '../syntax/sources.js';
import { warnOfOutsideEffects, warnOfRepeats } from './cautions.js';
import { narrowStudy, requireSamePlan, takeRows } from './narrowed-study.js';
import { makeRerunKind } from './reruns.js';
import type { FailedRun, Target } from './subjects.js';
import { addUpgrades, listUpgradeChanges, makeUpgradeKind } from './upgrade.js';

export interface RerunOptions extends Omit<StartSweepOptions, 'rows' | 'limitRows' | 'transcripts'> {
  /** The most for each trial. The default is 100. */
  reruns?: number;
  /** A cap on its cost, in place of the experiment's. */
  limits?: { max_cost_usd?: number };
  /** Is told, before any call, of what may make reruns misleading or harmful. */
  onNotice?: (text: string) => void;
}

const DEFAULT_RERUNS = 100;
const MAX_RERUNS = 10_000;

export function explainFailures(
  target: Target,
  failures: FailedRun[],
  options: RerunOptions,
  watcher?: SweepWatcher,
): Promise<WhyReport> {
  const { reruns = DEFAULT_RERUNS } = options;
  if (reruns > MAX_RERUNS || reruns * failures.length > MAX_TRIALS)
    throw new SimAgentError(`The limit is ${MAX_RERUNS} reruns of one trial, and ${MAX_TRIALS} in all. Ask for fewer.`);
  const names = nameTarget(target);
  let changes: CallChange[][] = [];
  return startWhy(target, options, watcher, {
    ...makeRerunKind({ ...names, changes: [] }, reruns),
    adapt(declared) {
      const variant = narrowStudy(declared, names).variants[0] as Variant;
      for (const { run } of failures) requireSamePlan(variant, run.start, run.folder);
      changes = failures.map(({ run }) => inheritBranch(run, variant.compiled)?.changes ?? []);
      return makeRerunKind({ ...names, changes: changes.flat() }, reruns).adapt?.(declared) as Study;
    },
    listRows: () => failures.map(({ row }) => row),
    listCautions: (compiled) => [...warnOfRepeats(compiled), ...warnOfOutsideEffects(compiled)],
    async open(study, record, cautions) {
      const subjects = failures.map(({ run, score }, at) => ({
        path: portablePath(record.folder, run.folder),
        seed: run.start.seed,
        digest: computeRunDigest(run),
        score,
        calls: listCallKeys(run),
        changes: changes[at] ?? [],
      }));
      const { calls: mostCalls } = await reviewStudy(study, tallyRecordedRows(study, record));
      return { changes: changes.flat(), why: { subjects, mostCalls, cautions } };
    },
  });
}

export function upgradeAgents(
  target: Target,
  model: string,
  options: RerunOptions,
  watcher?: SweepWatcher,
): Promise<SweepReport> {
  const { record, variant } = target;
  const names = nameTarget(target);
  const hasPart = makeRowTest(record);
  let changes: CallChange[] = [];
  return startWhy(target, options, watcher, {
    ...makeUpgradeKind({ ...names, changes }),
    adapt(declared) {
      const study = narrowStudy(declared, names);
      const run = readFirstTrial(record, variant);
      if (run) requireSamePlan(study.variants[0] as Variant, run.start, run.folder);
      changes = listUpgradeChanges(study, model);
      return addUpgrades({ ...study, repeats: record.start.repeats }, changes);
    },
    listRows: () => [...readRows(record)].filter((_, row) => hasPart(row, variant)),
    listCautions: warnOfOutsideEffects,
    open: async () => ({ changes }),
  });
}

/** A kind, with what only its first stretch needs. */
interface NewKind<Report extends SweepOutcome> extends SweepKind<Report> {
  adapt(study: Study): Study;
  listRows(): Row[];
  listCautions(compiled: Variant['compiled']): string[];
  open(
    study: Study,
    record: SweepPlace,
    cautions: string[],
  ): Promise<Pick<Basis, 'changes'> & Pick<SweepPlace['start'], 'why'>>;
}

function startWhy<Report extends SweepOutcome>(
  target: Target,
  options: RerunOptions,
  watcher: SweepWatcher | undefined,
  kind: NewKind<Report>,
): Promise<Report> {
  const { record: sweep } = target;
  const { start } = sweep;
  const { journalDir = dirname(sweep.folder), seed = start.seed } = options;
  const capUsd = readCap(options.limits);
  const strategy = (study: Study): SweepStrategy => ({
    ...kind.strategy(study),
    async rows(choice) {
      await checkServers(listModels(study), { ...sweep, what: 'branched' }, options.serverMoved);
      return takeRows(sweep, kind.listRows(), choice);
    },
    async opening(record) {
      const cautions = kind.listCautions((study.variants[0] as Variant).compiled);
      for (const text of cautions) tell(options.onNotice, text);
      const { changes, why } = await kind.open(study, record, cautions);
      const basis = { sweep: portablePath(record.folder, sweep.folder), ...nameTarget(target), changes };
      return { ...record.start, basis, why };
    },
  });
  const adapt = (declared: Study): Study => ({ ...kind.adapt(declared), maxCostUsd: capUsd ?? declared.maxCostUsd });
  // The sweep has its own copy of the rows.
  const settings = { ...options, journalDir, seed, transcripts: false, rows: start.hasGivenRows && [] };
  const parent = findLatestWhy(sweep.folder, journalDir) ?? sweep.folder;
  return withQueue({}, (place) => startFork({ ...kind, adapt, strategy }, parent, settings, place, watcher));
}

/** Each `why` of a sweep is a fork of the one before it, so that none pays for what another did. */
function findLatestWhy(sweep: string, journalDir: string): string | undefined {
  return listJournals(journalDir).findLast((folder) => {
    const start = isSweep(folder) ? readSweepStart(folder) : undefined;
    return start?.basis && resolve(folder, start.basis.sweep) === resolve(sweep) && isSigned(start);
  });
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
