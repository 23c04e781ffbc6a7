import { basename, join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { roundFloatNoise } from '../base/json.js';
import { randomStream } from '../base/random.js';
import { plural } from '../base/text.js';
import { countKeptRows } from '../journal/grid.js';
import type { DescribedScorer } from '../journal/schemas/score-shapes.js';
import { totalUsage } from '../journal/spending.js';
import { hasOutputLabels } from '../records/labels/label-book.js';
import type { Row } from '../records/rows/row.js';
import { readRows } from '../records/rows/sweep-rows.js';
import { averageCosts, COST_UNITS, type CostUnit, chooseUnit, identifyModel } from '../records/scores/pools.js';
import { ScoreTable } from '../records/scores/score-table.js';
import { readHome, readSweep } from '../records/sweeps/read-sweep.js';
import { findScorer, requireGrid, type SweepRecord } from '../records/sweeps/sweep-record.js';
import { checkCopies } from '../records/verify/verify-run.js';
import { ModelNames } from '../report/model-names.js';
import { SAVED_WIDTH } from '../report/plots/report-plots.js';
import { xyPlot } from '../report/plots/xy-plot.js';
import { labelOf } from '../report/sections/section.js';
import { isSigned } from '../runs/trust/signature.js';
import { estimate } from '../stats/summary.js';
import { drawRowUnits } from '../study/row-units.js';
import { compileVariant } from '../sweep/engine/live-trials.js';
import { chooseUnbeaten, drawInOwnOrder, type RowTrials } from './choose.js';
import { type Design, listDesigns, play } from './designs.js';
import { FIGURE_FILE, type FrontierFiles, findDatasetOption, STUDY_FILE, writeFrontierFiles } from './files.js';
import { type BasePlan, locateDesign, nameDesign, prepareBases } from './plans.js';
import {
  describeFrontierPlot,
  type FrontierDesign,
  type FrontierReport,
  type Measured,
  type Wanted,
} from './report.js';
import { findCascadeProblem, listSources, readRowTrials, requirePools, requireScoredPools } from './trials.js';

export interface FrontierOptions extends Wanted {
  /** The default is the first. */
  scorer?: string;
  /** Where its plans and its study go. The default is a folder beside the sweep's. */
  out?: string;
}

type ScoredRow = { position: number; row: Row; trials: RowTrials };

/** Works a frontier out, and writes its plans and its study. */
export function findFrontier(folder: string, options: FrontierOptions = {}): FrontierReport {
  const { report, out, files } = computeFrontier(readSweep(folder), options);
  writeFrontierFiles(out, files);
  return isSigned(files.home.start) ? report : { ...report, warnings: [...report.warnings, NOT_OWN] };
}

/** Chooses among all the designs that a sweep's pools allow on half of its rows, and measures those on the other half. */
export function computeFrontier(
  record: SweepRecord,
  options: FrontierOptions,
): { report: FrontierReport; out: string; files: FrontierFiles } {
  const { folder } = record;
  requireGrid(record);
  requirePools(record);
  const { start } = record;
  const scorer = findScorer(record, options.scorer);
  requireScoredPools(record, scorer);
  const home = readHome(record);
  for (const each of new Set([home, record])) checkCopies(each.folder, each.start);
  const { choosing, heldOut } = splitScoredRows(record, home, scorer);
  const plans = start.variants.flatMap((_, variant) => compileVariant(home, variant) ?? []);
  const bases = prepareBases(record, home, plans);

  const unit = chooseUnit([totalUsage(record.trials.map((trial) => trial?.usage))]);
  const rows = choosing.map(({ trials }) => trials);
  const all = listDesigns(listSources(record, bases, rows, unit));
  if (all.length === 0)
    throw new SimAgentError(`Every variant of ${folder} is an oracle, and so no real design. Add one.`);
  const chosen = chooseUnbeaten(all, rows, unit, randomStream(start.seed, 'frontier'));

  const measure = makeMeasure(record, heldOut, scorer);
  const out = options.out ?? nameFolder(record, home, scorer);
  const designs = chosen.map(
    ({ design }): FrontierDesign => ({
      name: nameDesign(design, bases),
      plan: join(out, locateDesign(design, bases)),
      ...measure(design),
    }),
  );
  const { budget = Number.POSITIVE_INFINITY, atLeast = Number.NEGATIVE_INFINITY } = options;
  const fitting = designs.filter((_, at) => {
    const { outcome } = chosen[at] as (typeof chosen)[number];
    return outcome[COST_UNITS[unit]] <= budget && outcome.score >= atLeast;
  });
  const names = new ModelNames(start.variants);
  const leftOut = countKeptRows(start) - choosing.length - heldOut.length;
  const report: FrontierReport = {
    journal: folder,
    scorer: start.scorers[scorer]?.name ?? '',
    unit,
    rows: { choosing: choosing.length, heldOut: heldOut.length, leftOut },
    tried: all.length,
    designs,
    variants: start.variants.map(({ name, oracles }, variant) => ({
      name: names.shortenWithin(labelOf({ name, oracle: oracles.length > 0 })),
      ...measure({ kind: 'own', variant }),
    })),
    ...((options.budget ?? options.atLeast) !== undefined && {
      picked: fitting.at(options.atLeast === undefined ? -1 : 0) ?? null,
    }),
    study: join(out, STUDY_FILE),
    figure: join(out, FIGURE_FILE),
    warnings: [
      ...listWarnings(home, bases, unit, leftOut),
      ...(hasOutputLabels(start.scorers[scorer] as DescribedScorer) ? [UNCORRECTED] : []),
    ],
  };
  const files = {
    record,
    home,
    bases,
    designs: chosen.map(({ design }) => design),
    rows: heldOut.map(({ row }) => row),
    figure: xyPlot(describeFrontierPlot(report, start.variants), SAVED_WIDTH),
  };
  return { report, out, files };
}

const NOT_OWN = 'This sweep was not made by you on this machine. Read the files that it gave before you run its study.';
const UNCORRECTED =
  'These figures are by the scorer alone, since its labels are for other outputs than these designs give.';

/** Each half keeps the order of the rows. */
function splitScoredRows(
  record: SweepRecord,
  home: SweepRecord,
  scorer: number,
): Record<'choosing' | 'heldOut', ScoredRow[]> {
  const { seed, goldColumns: gold, cluster } = record.start;
  const scored = [...readRows(record)].flatMap((row, position) => {
    const trials = readRowTrials(record, position, scorer);
    return trials ? { position, row, trials } : [];
  });
  const columns = { id: findDatasetOption(home, 'id')?.items[1]?.text, gold, cluster };
  const units = drawRowUnits(
    scored.map(({ row }) => row),
    columns,
    seed,
    'frontier',
  );
  if (units.length < 2)
    throw new SimAgentError(
      `A frontier needs rows to choose on and others to measure on, and ${record.folder} has ${plural(units.length, cluster === undefined ? 'question' : 'cluster')} with every score. Resume it, or run more rows.`,
    );
  const choosing = new Set<number>();
  for (const places of units.slice(0, -1))
    if (choosing.size === 0 || 2 * choosing.size + places.length < scored.length)
      for (const place of places) choosing.add(place);
  return {
    choosing: scored.filter((_, place) => choosing.has(place)),
    heldOut: scored.filter((_, place) => !choosing.has(place)),
  };
}

function makeMeasure(
  record: SweepRecord,
  rows: ScoredRow[],
  scorer: number,
): (design: Design) => Omit<Measured, 'name'> {
  const options = new ScoreTable(record).inferenceOptions(scorer);
  const clusters = options.clusters && rows.map(({ position }) => options.clusters?.[position] ?? '');
  const draws = rows.map(({ trials }) => trials.map(drawInOwnOrder));
  return (design) => {
    const outcomes = draws.map((repeats) => repeats.map((draw) => play(design, draw)));
    const column = outcomes.map((repeats) => repeats.map(({ score }) => ({ score, unextracted: false })));
    const { mean, interval } = estimate(column, { ...options, clusters });
    const { calls, tokens, costUsd } = averageCosts(outcomes.flat());
    return {
      mean,
      interval,
      calls: roundFloatNoise(calls),
      tokens: roundFloatNoise(tokens),
      costUsd: roundFloatNoise(costUsd),
    };
  };
}

/** Beside the sweep's, so that the record stays as it is. */
function nameFolder(record: SweepRecord, home: SweepRecord, scorer: number): string {
  const parts = [
    basename(resolve(home.folder)),
    'frontier',
    record !== home && basename(resolve(record.folder)),
    scorer !== findScorer(record, undefined) && record.start.scorers[scorer]?.name.replace(/[^\p{L}\p{N}-]/gu, '_'),
  ];
  return join(home.folder, '..', parts.filter(Boolean).join('_'));
}

function listWarnings(home: SweepRecord, bases: BasePlan[], unit: CostUnit, leftOut: number): string[] {
  const { start } = home;
  const models = new Set(start.variants.flatMap((variant) => variant.models.map(identifyModel)));
  const warnings = [
    leftOut > 0 &&
      `This leaves out ${plural(leftOut, 'row')}, where a trial is unfinished or has an overridden score, or one of a pool failed or hit a limit. The figures may not hold for such rows.`,
    unit !== 'dollars' &&
      models.size > 1 &&
      `The ${unit} of different models count alike here. To weigh them, give each model a (price IN OUT), and have a function report its tokens.`,
    ...bases.map((base, at) => {
      const problem = bases.length > 1 && findCascadeProblem(home, base, at);
      return problem && `${start.variants[at]?.name} is in no cascade, since ${problem}.`;
    }),
  ];
  return warnings.filter((text) => typeof text === 'string');
}
