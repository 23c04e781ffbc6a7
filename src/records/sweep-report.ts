import { roundFloatNoise } from '../base/json.js';
import type { Stop } from '../base/stop.js';
import { plural } from '../base/text.js';
import { listRepeats } from '../journal/grid.js';
import type { SweepUsage } from '../journal/spending.js';
import { totalUsage } from '../journal/spending.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import { holm, mean } from '../stats/statistics.js';
import { compare } from '../stats/summary.js';
import { describeRace, findRaceState, rowsToRun } from './race-report.js';
import { findFlaws, findProblems } from './report-problems.js';
import type { SweepReport, VariantReport } from './report-types.js';
import { checkRequirements } from './requirements.js';
import { ScoreTable } from './score-table.js';
import { computeSweepDigest } from './sweep-digest.js';
import type { SweepRecord } from './sweep-record.js';
import { collectWarnings } from './trial-notes.js';

export function computeSweepReport(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): SweepReport {
  const { start, folder } = record;

  const { rows, repeats, scorers } = start;
  const { trials } = record;
  const race = findRaceState(record);
  const table = new ScoreTable(record);
  const rowsByVariant = rowsToRun(start, race);

  const variants = start.variants.map(({ name, base, model, oracles, models }, place): VariantReport => {
    const numbers = Array.from({ length: rowsByVariant[place] as number }, (_, row) => listRepeats(start, row, place));
    const own = numbers.flat().map((trial) => trials[trial]);
    const count = (holds: (trial: TrialEvent | undefined) => unknown): number => own.filter(holds).length;
    const finished = own.filter((trial) => trial?.scores);
    const started = count((trial) => trial && (trial.scores || trial.usage.calls || trial.usage.inputTokens));
    return {
      name,
      ...(model !== undefined && { base, model }),
      oracle: oracles.length > 0,
      models,
      trials: own.length,
      started,
      failed: count((trial) => trial?.status === 'failed'),
      limited: count((trial) => trial?.status === 'limit'),
      unfinished: own.length - finished.length,
      tainted: count((trial) => trial?.taints.length),
      taints: taintCounts(own),
      invalidReplies: own.reduce((sum, trial) => sum + (trial?.invalidReplies ?? 0), 0),
      usage: totalUsage(own.map((trial) => trial?.usage)),
      ...(started > finished.length && { finishedUsage: totalUsage(finished.map((trial) => trial?.usage)) }),
      scores: Object.fromEntries(scorers.map((scorer, at) => [scorer.name, table.summary(place, at)])),
    };
  });
  const differences = scorers.flatMap(({ name: scorer }, at) =>
    start.comparisons.map(([baseline, variant]) => ({
      scorer,
      baseline: variants[baseline]?.name ?? '',
      variant: variants[variant]?.name ?? '',
      ...compare(table.column(baseline, at), table.column(variant, at), table.inferenceOptions(`comparison/${scorer}`)),
    })),
  );
  const warnings = [...collectWarnings(record), ...table.warnings];
  const comparisons = withHolm(differences);
  const scoring = record.spending.toSweepUsage();
  const wanted = variants.reduce((sum, variant) => sum + variant.trials, 0);
  const unfinished = variants.reduce((sum, variant) => sum + variant.unfinished, 0);
  const incomplete = `This sweep is incomplete: ${unfinished} of ${plural(wanted, 'trial')} are unfinished, and are not scored.`;
  return {
    status: unfinished === 0 ? 'completed' : (stop?.status ?? 'failed'),
    error: unfinished === 0 ? null : `${incomplete}${stop ? ` ${stop.message}` : ''}`,
    unfinished,
    digest: computeSweepDigest(record),
    journal: folder,
    rows,
    repeats,
    variants,
    comparisons,
    scoring,
    problems: findProblems(record),
    flaws: findFlaws(record),
    ...(warnings.length > 0 && { warnings }),
    ...(start.requirements && { requirements: checkRequirements(start, variants, comparisons) }),
    ...(race && { race: describeRace(record, race) }),
    ...(start.cluster !== undefined && { cluster: start.cluster }),
    ...(start.overrides && {
      overridden: trials.flatMap((trial) => trial?.scores ?? []).filter(({ overridden }) => overridden).length,
    }),
    ...(start.wholeRows && unfinished === 0 && { forecast: forecastOf(start.wholeRows, variants, scoring, repeats) }),
  };
}

export function withHolm<Test extends { p: number }>(tests: Test[]): (Test & { pAdjusted: number })[] {
  const adjusted = holm(tests.map(({ p }) => p));
  return tests.map((test, at) => ({ ...test, pAdjusted: adjusted[at] as number }));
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
