// Which runs a `why` is about.

import { join } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { seededRank, sortByRank } from '../base/random.js';
import { suggest } from '../base/text.js';
import { openJournal, parseTrialAddress } from '../journal/address.js';
import { findFirstTrial } from '../journal/ancestors.js';
import type { RunRecord } from '../journal/record.js';
import type { DescribedScorer } from '../journal/schemas/score-shapes.js';
import { findScore, isRight } from '../journal/trial-scores.js';
import { getDrawId, type Row } from '../records/rows/row.js';
import { findTrialGroup, readGroups, type Trial } from '../records/rows/sweep-rows.js';
import { readRun } from '../records/runs/read-run.js';
import { readSweep, readTrial } from '../records/sweeps/read-sweep.js';
import { findScorer, requireGrid, type SweepRecord } from '../records/sweeps/sweep-record.js';
import { refuseStrangersModels } from '../runs/branch.js';
import { isSigned } from '../runs/trust/signature.js';

/** A variant and a scorer of a sweep, by their places. */
export type Target = { record: SweepRecord; variant: number; scorer: number };

export type FailedRun = { run: RunRecord; row: Row; score: number };

export type Choice = { variant?: string; scorer?: string };

/** The places of the variants that a name stands for. Without a name, that is all of them. */
export function findVariants({ folder, start }: SweepRecord, name: string | undefined): number[] {
  const names = start.variants.map((variant) => variant.name);
  if (name === undefined) return [...names.keys()];
  if (!names.includes(name)) throw new SimAgentError(`${folder} has no variant "${name}".${suggest(name, names)}`);
  return [names.indexOf(name)];
}

/** Right and wrong mean nothing on another scale. */
export function findShareScorer(record: SweepRecord, name: string | undefined): number {
  const scorer = findScorer(record, name);
  const odd = record.trials
    .map((trial) => findScore(trial, scorer)?.score ?? 0)
    .find((score) => score < 0 || score > 1);
  if (odd === undefined) return scorer;
  throw new SimAgentError(
    `${record.start.scorers[scorer]?.name} gave the score ${odd}, and why needs scores from 0 to 1 to tell a failure. Name another with --scorer.`,
  );
}

/** For whatever runs a sweep's plan again. */
export function findTarget(folder: string, choice: Choice): Target {
  const record = readSweep(folder);
  requireGrid(record);
  const { parent, basis, variants, scorers } = record.start;
  if (parent !== null)
    throw new SimAgentError(
      `${folder} is a rescoring, which has no plans. Add its scorer to the study, fork the sweep, and ask about that fork.`,
    );
  if (basis) throw new SimAgentError(`${folder} is itself from a why. Ask about ${join(folder, basis.sweep)}.`);
  const [variant = 0, other] = findVariants(record, choice.variant);
  if (other !== undefined)
    throw new SimAgentError(
      `Say which variant to run again, with --variant. Choose from: ${variants.map(({ name }) => name).join(', ')}.`,
    );
  const scorer = findShareScorer(record, choice.scorer);
  const { name, of } = scorers[scorer] as DescribedScorer;
  if (of !== undefined && !variants[variant]?.agents.includes(of))
    throw new SimAgentError(
      `${name} scores the agent ${of}, which the variant ${variants[variant]?.name} does not have. Name another scorer or variant.`,
    );
  return { record, variant, scorer };
}

/** A trial, or a fork of one, which has to have failed. */
export function findFailedRun(address: string, choice: Choice): Target & { failed: FailedRun } {
  const run = readRun(openJournal(address));
  const first = findFirstTrial(address);
  if (!first)
    throw new SimAgentError(
      `${address} is a run, which has no score. Name a sweep, one of its trials as its trials.csv does, or a fork of one.`,
    );
  const trial = findTrialGroup({ folder: first.sweep, start: first.start }, first.trial).find(
    ({ number }) => number === first.trial,
  ) as Trial;
  const variant = first.start.variants[trial.variant]?.name;
  if ((choice.variant ?? variant) !== variant)
    throw new SimAgentError(`${address} is of the variant ${variant}. Leave out --variant.`);
  const target = findTarget(first.sweep, { ...choice, variant });
  const name = first.start.scorers[target.scorer]?.name ?? '';
  refuseStrangersModels(address, run.start.branch?.changes, isSigned(run.start));
  const isTrial = parseTrialAddress(address) !== undefined;
  const score = isTrial
    ? findScore(target.record.trials[trial.number], target.scorer)?.score
    : run.result?.scored?.scores[name];
  if (typeof score !== 'number' || hashJson(run.start.input) !== hashJson(trial.row.input))
    throw new SimAgentError(
      `${address} has no score from ${name}. ${isTrial ? 'Resume its sweep' : "Fork it again, with its trial's input"}, or name another scorer.`,
    );
  if (isRight(score))
    throw new SimAgentError(
      `${address} did not fail: ${name} gave it ${score}. Name a trial with a score of 0.5 or less.`,
    );
  return { ...target, failed: { run, row: trial.row, score } };
}

/** So many of a variant's failures, in a seeded order, so that a larger draw holds a smaller one. */
export function drawFailures({ record, variant, scorer }: Target, count: number, seed: number): FailedRun[] {
  const failures = [...readGroups(record)].flatMap((group) => {
    const trial = group[variant] as Trial;
    const score = findScore(record.trials[trial.number], scorer)?.score;
    if (score === undefined || isRight(score)) return [];
    return { trial, score };
  });
  if (failures.length === 0)
    throw new SimAgentError(
      `No trial of ${record.start.variants[variant]?.name} has failed, so there is nothing to explain.`,
    );
  return sortByRank(failures, ({ trial }) => seededRank(seed, 'explain', `${getDrawId(trial.row)}/${trial.repeat}`))
    .slice(0, count)
    .sort((left, right) => left.trial.number - right.trial.number)
    .map(({ trial, score }) => ({ run: readTrial(record, trial), row: trial.row, score }));
}
