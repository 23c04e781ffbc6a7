import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { roundFloatNoise } from '../base/json.js';
import type { Stop } from '../base/stop.js';
import { plural } from '../base/text.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import { holm, mean } from '../stats/statistics.js';
import { compare } from '../stats/summary.js';
import { raceOf, raceReportOf, rowsToRun } from '../sweep/race.js';
import { findFlaws, findProblems } from './report-problems.js';
import type { SweepReport, SweepUsage, VariantReport } from './report-types.js';
import { checkRequirements } from './requirements.js';
import { storedResult } from './result.js';
import { ScoreTable } from './score-table.js';
import { findHome, readGroups, type SweepRecord, trialCount } from './sweep-record.js';
import { collectWarnings } from './trial-notes.js';

export function computeSweepReport(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): SweepReport {
  const { start, folder } = record;
  if (start.format === 1) recallInvalidReplies(record);
  const { rows, repeats, scorers } = start;
  const trials = Array.from({ length: trialCount(start) }, (_, trial) => record.trials[trial]);
  const race = raceOf(record);
  const table = new ScoreTable(record);
  const rowsByVariant = rowsToRun(start, race);

  const variants = start.variants.map(({ name, base, model, oracles, models }, place): VariantReport => {
    const own = Array.from(
      { length: (rowsByVariant[place] as number) * repeats },
      (_, at) => trials[at * start.variants.length + place],
    );
    const count = (holds: (trial: TrialEvent | undefined) => unknown): number => own.filter(holds).length;
    return {
      name,
      ...(model !== undefined && { base, model }),
      oracle: oracles.length > 0,
      models,
      trials: own.length,
      started: count((trial) => trial && (trial.scores || trial.usage.calls || trial.usage.inputTokens)),
      failed: count((trial) => trial?.status === 'failed'),
      limited: count((trial) => trial?.status === 'limit'),
      unfinished: count((trial) => !trial?.scores),
      tainted: count((trial) => trial?.taints.length),
      taints: taintCounts(own),
      invalidReplies: own.reduce((sum, trial) => sum + (trial?.invalidReplies ?? 0), 0),
      usage: totalUsage(own.map((trial) => trial?.usage)),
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
  const scoring = totalUsage(trials.map((trial) => trial?.scoring));
  const wanted = variants.reduce((sum, variant) => sum + variant.trials, 0);
  const unfinished = variants.reduce((sum, variant) => sum + variant.unfinished, 0);
  const incomplete = `This sweep is incomplete: ${unfinished} of ${plural(wanted, 'trial')} are unfinished, and are not scored.`;
  return {
    status: unfinished === 0 ? 'completed' : (stop?.status ?? 'failed'),
    error: unfinished === 0 ? null : `${incomplete}${stop ? ` ${stop.message}` : ''}`,
    unfinished,
    digest: digestOf(record, trials),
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
    ...(race && { race: raceReportOf(record, race) }),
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

/** A sweep of format 1 has this count only in each trial's own result. */
function recallInvalidReplies(record: SweepRecord): void {
  for (const group of readGroups(record)) {
    for (const { number, path } of group) {
      const event = record.trials[number];
      if (event) event.invalidReplies ??= storedResult(join(findHome(record), path))?.usage.invalidReplies;
    }
  }
}

function taintCounts(trials: (TrialEvent | undefined)[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const trial of trials) {
    for (const reason of new Set(trial?.taints.map((taint) => taint.reason)))
      counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  return Object.fromEntries(counts);
}

export function totalUsage(usages: (SweepUsage | undefined)[]): SweepUsage {
  const sum = (figure: keyof SweepUsage): number =>
    roundFloatNoise(usages.reduce((all, usage) => all + (usage?.[figure] ?? 0), 0));
  return {
    calls: sum('calls'),
    liveCalls: sum('liveCalls'),
    inputTokens: sum('inputTokens'),
    outputTokens: sum('outputTokens'),
    costUsd: sum('costUsd'),
  };
}

/** Covers the rows with their gold, the variants, and each trial's digest and scores, in the trials' own order. */
function digestOf({ start }: SweepRecord, trials: (TrialEvent | undefined)[]): string {
  const { rowsHash, repeats, variants, scorers } = start;
  const hash = createHash('sha256').update(
    JSON.stringify([
      rowsHash,
      repeats,
      variants.map(({ name, oracles }) => [name, oracles]),
      scorers.map(({ name }) => name),
    ]),
  );
  for (const trial of trials) hash.update(`\n${trial?.scores ? `${trial.digest} ${scoresText(trial)}` : 'unfinished'}`);
  return hash.digest('hex');
}

export function scoresText({ scores }: TrialEvent): string {
  return JSON.stringify(scores?.map(({ score, steps = [] }) => [score, ...steps]) ?? null);
}
