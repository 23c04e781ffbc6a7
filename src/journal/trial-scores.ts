import type { DescribedScorer, Doubt, Gap, Score } from './schemas/score-shapes.js';
import type { TrialEvent } from './schemas/sweep-events.js';

/** A reply that was paid for is never asked for again, so a resume would only meet these once more. */
const LASTING_REASONS = ['invalid_reply', 'refused', 'context'];

/** These reasons say only that something else stopped. */
export const NO_FAULTS = ['interrupted', 'killed', 'put_aside', 'rival_unfinished', 'sweep_cost', 'unfinished'];

/** In place of a score that is not due. */
export const IDLE: Score = { score: 0.5, unextracted: false, isIdle: true };

/** A score above a half counts as right. */
export function isRight(score: number): boolean {
  return score > 0.5;
}

export function isGap(entry: Pick<Score, 'score'> | Gap): entry is Gap {
  return 'missing' in entry;
}

export function isLasting({ missing }: Gap): boolean {
  return LASTING_REASONS.includes(missing);
}

/** What each scorer made of a trial. Nothing, if its run is unfinished. */
export function listEntries(trial: TrialEvent | undefined): (Score | Gap)[] | undefined {
  return trial?.scores ?? trial?.partial?.scores;
}

/** What a scorer gave, which may be a class or nothing due. `scorer` is its place. It stands whatever became of the others. */
export function findGiven(trial: TrialEvent | undefined, scorer: number): Score | undefined {
  const entry = listEntries(trial)?.[scorer];
  return entry && !isGap(entry) ? entry : undefined;
}

export function findScore(trial: TrialEvent | undefined, scorer: number): Score | undefined {
  const given = findGiven(trial, scorer);
  return given?.isIdle ? undefined : given;
}

/** Whether no score is due. */
export function isIdle(trial: TrialEvent | undefined, scorer: number): boolean {
  return findGiven(trial, scorer)?.isIdle === true;
}

/** The class that a scorer gave, if it gave one. */
export function findClass(trial: TrialEvent | undefined, scorer: number): string | undefined {
  return findGiven(trial, scorer)?.class;
}

/** Whether it has run, and has every score that it will ever get. */
export function isSettled(trial: TrialEvent | undefined): boolean {
  return listEntries(trial)?.filter(isGap).every(isLasting) === true;
}

/** What a resume can make good is named first. */
export function chooseGap(gaps: Gap[]): Gap | undefined {
  return gaps.find((each) => !isLasting(each)) ?? gaps[0];
}

export function isPairwise({ against, pairs }: Pick<DescribedScorer, 'against' | 'pairs'>): boolean {
  return against !== undefined || pairs !== undefined;
}

/** Whether a scorer gives each output a score of its own. */
export function scoresAlone(scorer: Pick<DescribedScorer, 'against' | 'pairs' | 'classes'>): boolean {
  return !isPairwise(scorer) && !scorer.classes;
}

/** Another fair reading, if it would change the score. */
export function findDoubt(score: Score | undefined): Doubt | undefined {
  return score?.doubt && score.doubt.score !== score.score ? score.doubt : undefined;
}

/** The scores that a trial has, of any scorer. */
export function listScores(trial: TrialEvent | undefined): Score[] {
  return (listEntries(trial) ?? []).filter((entry): entry is Score => !isGap(entry));
}
