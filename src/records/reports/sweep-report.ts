import { roundFloatNoise } from '../../base/json.js';
import type { Stop } from '../../base/stop.js';
import { plural } from '../../base/text.js';
import { countKeptRows, listRepeats } from '../../journal/grid.js';
import type { SweepEvent, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { type SweepUsage, totalUsage } from '../../journal/spending.js';
import { listEntries, listScores } from '../../journal/trial-scores.js';
import { mean } from '../../stats/statistics.js';
import { LabelledScores } from '../labels/labelled-scores.js';
import { collectWarnings, warnOfQueue } from '../runs/trial-notes.js';
import { computeClassShares } from '../scores/class-shares.js';
import { makeCurves, type ScoreCurve } from '../scores/curves.js';
import { compareTogether } from '../scores/doubts.js';
import { addEqualCosts } from '../scores/equal-cost.js';
import { computeMetrics } from '../scores/metric-report.js';
import { computeRankings } from '../scores/ranking.js';
import { checkRequirements } from '../scores/requirements.js';
import { ScoreTable } from '../scores/score-table.js';
import { computeSweepDigest } from '../sweeps/sweep-digest.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { describeRace, findRaceState, makeRowTest } from './race-report.js';
import { findFlaws, findProblems, warnOfCommands } from './report-problems.js';
import type { SweepReport, VariantReport } from './report-types.js';
import { listUpgrades } from './upgrades.js';

export function computeSweepReport(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): SweepReport {
  const { start, folder } = record;

  const { repeats, scorers, leftOut = [] } = start;
  const skippedRows = (start.skippedRows ?? 0) + leftOut.length;
  const { trials } = record;
  const race = findRaceState(record);
  const table = new ScoreTable(record);
  const labelled = new LabelledScores(record, table);
  const hasPart = makeRowTest(record);
  const curves = makeCurves(record, table);

  const variants = start.variants.map(({ name, base, model, oracles, models, budget }, place): VariantReport => {
    const numbers = Array.from({ length: start.rows }, (_, row) =>
      hasPart(row, place) ? listRepeats(start, row, place) : [],
    );
    const own = numbers.flat().map((trial) => trials[trial]);
    const count = (holds: (trial: TrialEvent | undefined) => unknown): number => own.filter(holds).length;
    const finished = own.filter(listEntries);
    const partlyScored = count((trial) => trial?.partial);
    const countEnded = (status: string): number => count((trial) => (trial?.partial ?? trial)?.status === status);
    const started = count((trial) => trial && (listEntries(trial) || trial.usage.calls || trial.usage.inputTokens));
    // The reason of a trial that lacks a score is its scorer's.
    const limits = [...new Set(own.flatMap((trial) => (trial?.status === 'limit' && trial.reason) || []))].sort();
    const curve = curves.find(({ pools }) => pools.curve.variant === place);
    return {
      name,
      ...(model !== undefined && { base, model }),
      oracle: oracles.length > 0,
      models,
      trials: own.length,
      started,
      failed: countEnded('failed'),
      limited: countEnded('limit'),
      ...(limits.length > 0 && { limitedBy: limits }),
      unfinished: own.length - finished.length + partlyScored,
      partlyScored,
      tainted: count((trial) => trial?.taints.length),
      taints: taintCounts(own),
      invalidReplies: own.reduce((sum, trial) => sum + (trial?.invalidReplies ?? 0), 0),
      usage: totalUsage(own.map((trial) => trial?.usage)),
      ...(started > finished.length && { finishedUsage: totalUsage(finished.map((trial) => trial?.usage)) }),
      ...(budget && { budget }),
      ...(curve && { pool: curve.describePool() }),
      scores: Object.fromEntries(
        scorers.flatMap((scorer, at) =>
          scorer.classes ? [] : [[scorer.name, { ...table.summary(place, at), ...labelled.summarise(place, at) }]],
        ),
      ),
    };
  });
  const pairings = scorers.flatMap(({ name: scorer }, at) =>
    listComparisons(start, at).map(([baseline, variant]) => ({
      scorer,
      baseline: variants[baseline]?.name ?? '',
      variant: variants[variant]?.name ?? '',
      paired: labelled.pair(baseline, variant, at),
    })),
  );
  const comparisons = compareTogether(record, pairings).map(([{ paired: _, ...names }, figures]) => ({
    ...names,
    ...figures,
  }));
  addEqualCosts(record, table, curves, variants);
  const ofCurves = curves.flatMap((curve) => curve.listWarnings());
  const { metrics, warnings: ofMetrics = [], failure } = computeMetrics(record) ?? {};
  const { warnings: ofRankings = [], ...rankings } = computeRankings(record, table) ?? {};
  const judges = scorers.flatMap(({ name, isJudge }) => (isJudge ? name : []));
  const labelFiles = scorers.flatMap(({ name, labelFile, labelLines }) =>
    labelFile !== undefined && labelLines?.length ? [[name, labelFile]] : [],
  );
  const classes = computeClassShares(record, table);
  const upgrades = listUpgrades(start, variants, comparisons);
  const warnings = [
    ...warnOfCommands(record),
    ...collectWarnings(record),
    ...table.warnings,
    ...labelled.warnings,
    ...ofRankings,
    ...ofCurves,
    ...ofMetrics,
  ];
  const scoring = record.spending.toSweepUsage();
  const paid = record.sumPaid();
  const wanted = variants.reduce((sum, variant) => sum + variant.trials, 0);
  const unfinished = variants.reduce((sum, variant) => sum + variant.unfinished, 0);
  if (unfinished > 0) warnings.push(...warnOfQueue(record));
  const incomplete = `This sweep is incomplete: ${unfinished} of ${plural(wanted, 'trial')} are unfinished, and ${describeUnscored(unfinished, variants)}.`;
  const lacksRuns = start.parent !== null && trials.filter(Boolean).length < wanted;
  const cause = stop?.message ?? (lacksRuns && 'The sweep has not run them all. Resume it, and rescore again.');
  return {
    status: unfinished === 0 && !failure ? 'completed' : (stop?.status ?? 'failed'),
    error: unfinished === 0 ? (failure ?? null) : `${incomplete}${cause ? ` ${cause}` : ''}`,
    unfinished,
    digest: computeSweepDigest(record),
    journal: folder,
    rows: countKeptRows(start),
    ...(skippedRows > 0 && { skippedRows }),
    ...(start.badTasks && { badTasks: start.badTasks }),
    repeats,
    variants,
    comparisons,
    ...(start.curves && { curves: listCurvePoints(curves, variants) }),
    ...(metrics && { metrics }),
    ...(judges.length > 0 && { judges }),
    ...(labelFiles.length > 0 && { labelFiles: Object.fromEntries(labelFiles) }),
    ...rankings,
    ...(classes && { classes }),
    ...(upgrades && { upgrades }),
    scoring,
    ...(paid && { paid }),
    problems: findProblems(record),
    flaws: findFlaws(record),
    ...(warnings.length > 0 && { warnings }),
    ...(start.requirements && { requirements: checkRequirements(record, table, variants, pairings, labelled) }),
    ...(race && { race: describeRace(record, race) }),
    ...(start.cluster !== undefined && { cluster: start.cluster }),
    ...(start.overrides && {
      overridden: trials.flatMap(listScores).filter(({ overridden }) => overridden).length,
    }),
    ...(start.wholeRows && unfinished === 0 && { forecast: forecastOf(start.wholeRows, variants, scoring, repeats) }),
  };
}

/** Where only some pairs meet on each row, two variants share too few rows to compare, so their ranks stand for that. */
function listComparisons(
  { scorers, variants, comparisons, requirements = [] }: SweepEvent,
  scorer: number,
): SweepEvent['comparisons'] {
  const { name, of, classes, pairs = Number.POSITIVE_INFINITY } = scorers[scorer] ?? {};
  if (classes) return [];
  if (of !== undefined)
    return comparisons.filter((pair) => pair.every((place) => variants[place]?.agents.includes(of)));
  const isRequired = requirements.some((each) => each.scorer === name && each.baseline !== undefined);
  return 2 * pairs < variants.length * (variants.length - 1) && !isRequired ? [] : comparisons;
}

function listCurvePoints(curves: ScoreCurve[], variants: VariantReport[]): SweepReport['curves'] {
  const byVariant = variants.flatMap(({ name }, place) => {
    const own = curves.filter(({ pools }) => pools.curve.variant === place);
    return own.length > 0
      ? [[name, Object.fromEntries(own.map((curve) => [curve.scorerName, curve.listPoints()]))]]
      : [];
  });
  return Object.fromEntries(byVariant);
}

function describeUnscored(unfinished: number, variants: VariantReport[]): string {
  const partly = variants.reduce((sum, { partlyScored }) => sum + partlyScored, 0);
  if (partly === 0) return 'are not scored';
  return partly === unfinished
    ? 'lack only the scores that could not be given'
    : `${unfinished - partly} of those have no score at all`;
}

/** For a race it is what the rows would take if no variant were dropped. */
function forecastOf(
  rows: number,
  variants: VariantReport[],
  scoring: SweepUsage,
  repeats: number,
): SweepReport['forecast'] {
  const trialsEach = mean(variants.map(({ trials }) => trials));
  const scaled = (amount: (usage: SweepUsage) => number): number =>
    rows *
    repeats *
    variants.reduce((sum, { usage, trials }) => sum + amount(usage) / trials, amount(scoring) / trialsEach);
  return {
    rows,
    calls: Math.round(scaled(({ calls }) => calls)),
    tokens: Math.round(scaled(({ inputTokens, outputTokens }) => inputTokens + outputTokens)),
    costUsd: roundFloatNoise(scaled(({ costUsd }) => costUsd)),
  };
}

function taintCounts(trials: (TrialEvent | undefined)[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const trial of trials) {
    for (const reason of new Set(trial?.taints.map((taint) => taint.reason)))
      counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}
