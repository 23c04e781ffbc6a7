// Scores a fork of a trial as its sweep scored the trial.

import { SimAgentError } from '../base/errors.js';
import { hashJson } from '../base/hash.js';
import { admitHosts } from '../compiler/reach.js';
import { makeAncestorStores, makeParentStores } from '../effects/stores/parent-store.js';
import type { TrialAddress } from '../journal/address.js';
import { loadAncestry, readSoundEvents } from '../journal/ancestors.js';
import { isScorers } from '../journal/record.js';
import type { ForkScores } from '../journal/schemas/conclusions.js';
import type { Gap } from '../journal/schemas/score-shapes.js';
import type { TrialEvent } from '../journal/schemas/sweep-events.js';
import { Spending } from '../journal/spending.js';
import { findClass, findScore, isGap, listEntries } from '../journal/trial-scores.js';
import { scorerInputOf } from '../records/rows/row.js';
import { findTrialGroup, type Trial } from '../records/rows/sweep-rows.js';
import { foldTrial } from '../records/runs/ran-trial.js';
import { readSweep } from '../records/sweeps/read-sweep.js';
import type { FindScoring, ForkScoring } from '../runs/fork-scoring.js';
import { meetNeeds } from '../runs/needs.js';
import { compileRecorded } from '../runs/run-again.js';
import { listLabelColumns, type Scorers } from '../scoring/score-trial.js';
import { makeEnvironmentScoring, placeRequest } from './engine/environment-scoring.js';
import { trialReader } from './engine/live-trials.js';
import { findRivals } from './engine/stages.js';
import { SweepBudget } from './engine/sweep-budget.js';
import { settleTrial } from './engine/trial.js';
import { loadJudges } from './inheritance.js';
import { loadOwnScorers } from './own-scorers.js';

const UNRANKED: Gap = { missing: 'rival_unfinished', error: 'A ranking takes only the trials of its sweep.' };

/** A fork is made whether or not it can be scored. */
export async function prepareForkScoring(
  address: TrialAddress,
  ...given: Parameters<FindScoring>
): ReturnType<FindScoring> {
  if (address.start.scorers.length === 0) return {};
  try {
    return { scoring: await makeScoring(address, ...given) };
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
    return { warning: `This fork is not scored. ${error.message}` };
  }
}

async function makeScoring(
  { sweep, trial: number }: TrialAddress,
  ...[parent, run, options]: Parameters<FindScoring>
): Promise<ForkScoring> {
  const home = readSweep(sweep);
  const group = findTrialGroup(home, number);
  const trial = { ...(group.find((each) => each.number === number) as Trial), seed: run.seed };
  if (hashJson(run.input) !== hashJson(trial.row.input))
    throw new SimAgentError("Its input is not the trial's, so the row's gold does not apply.");
  const scorers = loadOwnScorers(home);
  admitHosts([scorers.scope], options.allowHosts);
  const sandbox = await meetNeeds([scorers.needs], options);
  const input = scorerInputOf(trial.row, listLabelColumns(scorers));
  const ignore = (): void => {};
  const judged = [...makeAncestorStores(loadAncestry(parent)), loadJudges(sweep, ignore)];
  return {
    inEnvironment: makeEnvironmentScoring(scorers, () => ({ gold: trial.row.gold, input })),
    async score(record, result, journal, { signal, retries, serverMoved, ledger, stores = [] }) {
      const readJudging = (): ReturnType<typeof readSoundEvents> =>
        readSoundEvents(() => record.source).filter(isScorers);
      const ran = foldTrial(record, result);
      const services = {
        signal,
        retries,
        serverMoved,
        ledger,
        sandbox,
        // A fork that was killed while it was scored has some of its judges' replies.
        stores: [...makeParentStores(readJudging()), ...judged, ...stores],
        budget: new SweepBudget(home.maxCostUsd),
        sweep: {},
        ended: ran.ended && {
          event: ran.ended.event,
          isRescored: false,
          findRequest: () => placeRequest(compileRecorded(record).plan, trial.row.input),
        },
      };
      const overrides = new Map(
        scorers.list.flatMap(({ name, method }) => (method.pairs === undefined ? [] : [[name, UNRANKED] as const])),
      );
      const rivals = findRivals(home, group, [], trialReader(home));
      const event = await settleTrial(trial, ran, scorers, { journal, services, overrides, curve: undefined }, rivals);
      journal.flush();
      const paid = new Spending();
      for (const each of readJudging()) paid.addEvent(each);
      return describeScores(scorers, event, paid.paidUsd);
    },
  };
}

function describeScores({ list }: Scorers, event: TrialEvent, paidUsd: number): ForkScores {
  const { calls, inputTokens, outputTokens, costUsd } = event.scoring;
  const gather = (find: (scorer: number) => string | undefined): Record<string, string> | undefined => {
    const found = list.flatMap(({ name }, at) => (find(at) === undefined ? [] : [[name, find(at)]]));
    return found.length > 0 ? Object.fromEntries(found) : undefined;
  };
  const classes = gather((at) => findClass(event, at));
  const errors = gather((at) => {
    const entry = listEntries(event)?.[at];
    return entry ? (isGap(entry) ? entry.error : undefined) : (event.error ?? undefined);
  });
  const scores = list.flatMap(({ name, method }, at) =>
    method.classes ? [] : [[name, findScore(event, at)?.score ?? null]],
  );
  return {
    scores: Object.fromEntries(scores),
    scoring: {
      calls,
      inputTokens,
      outputTokens,
      costUsd,
      paidUsd,
      ...(classes && { classes }),
      ...(errors && { errors }),
    },
  };
}
