import { SimAgentError } from '../base/errors.js';
import type { Bound } from '../compiler/bound.js';
import { grantHosts, listPlanReach, type Part, type Reach, reportRefusals, toPart } from '../compiler/reach.js';
import { review } from '../compiler/warnings.js';
import type { Model } from '../models/model.js';
import { modelString, retriesOf } from '../models/model.js';
import type { OptimizeBound } from '../optimize/schedule.js';
import type { Limits } from '../plan/limits.js';
import type { Plan } from '../plan/plan.js';
import type { Row } from '../records/rows/row.js';
import type { RunOptions } from '../runs/options.js';
import { readPlan } from '../runs/plan-text.js';
import { compileFor } from '../runs/start.js';
import type { SweepBound } from '../study/check.js';
import type { Study } from '../study/study.js';
import type { StudyOptions } from '../study/study-options.js';
import type { Diagnostic, Diagnostics } from '../syntax/diagnostics.js';
import { PlanError } from '../syntax/diagnostics.js';
import { isExperiment } from '../syntax/parse.js';

/** What the user trusts a file with. */
interface Trust {
  /** Hosts that keys and headers may go to, besides their own services' and this machine. */
  allowHosts?: string[];
  /** Runs a dataset's `(map-file …)`, to count and check the rows that it makes. Otherwise no code of the file runs. */
  runHooks?: boolean;
  /** Downloads a dataset that is an address, and is not on this machine yet. Otherwise no connection is made. */
  download?: boolean;
}

export type CheckOptions = Pick<RunOptions, 'plan' | 'source' | 'params' | 'model'> & Trust;
export type StudyCheckOptions = StudyOptions & Trust;

/** What `check` finds. With an error among its diagnostics, it has no limits and no bound. */
export type CheckReport = PlanCheck | ExperimentCheck;
export type ExperimentCheck = SweepCheck | FailedCheck;
/** It has `hosts` and `code` if the file is sound, but a host is refused. */
type FailedCheck = { diagnostics: Diagnostic[]; limits: null; bound: null } & Partial<Reach>;

/** How often each model's call may be tried again, which is outside the bound. */
type Retries = Record<string, number>;

export type PlanCheck = Reach & { diagnostics: Diagnostic[]; limits: Limits; bound: Bound; retries: Retries };

export type SweepCheck = Reach & {
  diagnostics: Diagnostic[];
  limits: { max_cost_usd: number };
  rows: number;
  /** Only if there are any: the rows besides those, which `(unreadable skip)` leaves out. */
  skippedRows?: number;
  trials: number;
  /** The dataset's hook has not run, so the figures are for the rows of its files. */
  isBeforeHook?: true;
  /** Only if there are any: the addresses that its rows come from. */
  addresses?: string[];
  /** They are not downloaded yet, so no row was read, and the figures are for none. */
  isBeforeDownload?: true;
  bound: SweepBound;
  /** Only with `(optimize …)`: the most that an optimisation can do. */
  optimize?: OptimizeBound;
  retries: Retries;
};

/** A report, with the diagnostics that can show their lines, and the plan if it was one. */
type CheckedFile<Report = PlanCheck | SweepCheck> = {
  report: Report;
  diagnostics: Diagnostics;
  plan?: Plan;
  study?: Study;
};

/** The file is sound, but a variable would go to a host that may not have it. */
export class RefusedHosts extends PlanError {
  constructor(
    diagnostics: Diagnostics,
    readonly reach: Reach,
  ) {
    super(diagnostics);
  }
}

export function check(options: CheckOptions): Promise<CheckReport> {
  return reportOrErrors(checkFile(options));
}

export function checkStudy(options: StudyCheckOptions): Promise<ExperimentCheck> {
  return reportOrErrors(checkExperiment(options));
}

async function reportOrErrors<Report>(checking: Promise<CheckedFile<Report>>): Promise<Report | FailedCheck> {
  try {
    return (await checking).report;
  } catch (error) {
    if (!(error instanceof PlanError)) throw error;
    return {
      diagnostics: error.diagnostics,
      limits: null,
      bound: null,
      ...(error instanceof RefusedHosts && error.reach),
    };
  }
}

/** Checks a plan or an experiment, and throws a `PlanError` if it has errors. */
export async function checkFile(options: CheckOptions): Promise<CheckedFile> {
  const text = readPlan(options);
  if (isExperiment(text.document)) {
    if (options.params)
      throw new SimAgentError('--set is for a plan. In an experiment, give a variant (set (NAME VALUE)).');
    return checkExperiment({ ...options, file: options.plan });
  }
  const compiled = compileFor(options);
  const bound = review(compiled);
  const { plan, diagnostics } = compiled;
  const reach = checkReach([toPart(compiled)], () => listPlanReach(compiled), diagnostics, options);
  return {
    report: {
      diagnostics: diagnostics.list(),
      limits: plan.limits,
      bound,
      retries: retriesFor(plan.models, false),
      ...reach,
    },
    diagnostics,
    plan,
  };
}

async function checkExperiment(options: StudyCheckOptions): Promise<CheckedFile<SweepCheck>> {
  const [{ readStudy }, { listModels }, { checkedRows }, { reviewStudy }, { listParts, listStudyReach }] =
    await Promise.all([
      import('../study/study-options.js'),
      import('../study/study.js'),
      import('../study/checked-rows.js'),
      import('../study/check.js'),
      import('../study/study-reach.js'),
    ]);
  const { study } = readStudy(options);
  if (study.optimize) (await import('../optimize/settings.js')).readSettings(study);
  const reach = checkReach(listParts(study), () => listStudyReach(study), study.diagnostics, options);
  const addresses = (await import('../dataset/dataset.js')).listAddresses(study.dataset);
  const isBeforeDownload = !(await tryDownloading(study, options));
  const isBeforeHook = study.dataset.map !== undefined && !options.runHooks && !isBeforeDownload;
  const readsRows = !isBeforeDownload && !isBeforeHook;
  const unmapped = isBeforeHook
    ? await (await import('../dataset/unmapped-rows.js')).countUnmappedRows(study.dataset)
    : 0;
  const tally = new (await import('../study/row-tally.js')).RowTally(study.scorers, unmapped);
  const kept: Row[] = [];
  let skippedRows = 0;
  const onSkipped = (count: number): void => {
    skippedRows = count;
  };
  for await (const row of readsRows ? checkedRows(study, { onSkipped }) : []) {
    tally.add(row);
    if (study.optimize) kept.push(row);
  }
  const optimize =
    study.optimize && readsRows && (await import('../optimize/optimization.js')).checkOptimization(study, kept);
  await (await import('../labelling/label-file.js')).checkLabelFiles(study.scorers);
  const bound = await reviewStudy(study, tally);
  const { rows } = tally;
  const { diagnostics, repeats, variants, maxCostUsd } = study;
  const retries = retriesFor([...listModels(study), ...study.scorers.models], true);
  const trials = rows * repeats * variants.length;
  return {
    report: {
      diagnostics: diagnostics.list(),
      limits: { max_cost_usd: maxCostUsd },
      rows,
      ...(skippedRows > 0 && { skippedRows }),
      trials,
      bound,
      retries,
      ...(optimize && { optimize }),
      ...(isBeforeHook && { isBeforeHook }),
      ...(addresses.length > 0 && { addresses }),
      ...(isBeforeDownload && { isBeforeDownload }),
      ...reach,
    },
    diagnostics,
    study,
  };
}

/** Whether the files are on this machine now. */
async function tryDownloading(study: Study, { download }: Trust): Promise<boolean> {
  const { downloadFiles } = await import('../study/study.js');
  try {
    await downloadFiles(study, { isOffline: !download });
    return true;
  } catch (error) {
    if (error instanceof (await import('../dataset/remote/downloader.js')).NotDownloaded) return false;
    throw error;
  }
}

function checkReach(parts: Part[], list: () => Reach, diagnostics: Diagnostics, { allowHosts }: Trust): Reach {
  grantHosts(parts, allowHosts);
  reportRefusals(parts, diagnostics);
  if (diagnostics.errorCount > 0) throw new RefusedHosts(diagnostics, list());
  return list();
}

function retriesFor(models: Model[], isInSweep: boolean): Retries {
  const most: Retries = {};
  for (const model of models)
    most[modelString(model)] = Math.max(most[modelString(model)] ?? 0, retriesOf(model, isInSweep));
  return most;
}
