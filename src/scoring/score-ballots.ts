// What a curve needs of each trial: the score that every one of its samples would get.

import { hashJson } from '../base/hash.js';
import { asText, canonicalJson, type Json } from '../base/json.js';
import { Stop } from '../base/stop.js';
import { oneLine } from '../base/text.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import type { CastBallot, CastBallots } from '../records/runs/pool-samples.js';
import { readAnyKind } from '../replies/answers/ballots.js';
import { findPlaces } from '../replies/answers/places.js';
import { ANSWER_CHARACTERS, type Method } from './method.js';

type ScoredPool = NonNullable<Score['pool']>;

const BALLOT_CHARACTERS = 12;

/** Scores each answer once. `output` is the vote's own, which has its score already. */
export async function scoreBallots(
  { ballots, other }: CastBallots,
  { identifyAnswer }: Pick<Method, 'identifyAnswer'>,
  { output, score }: { output: Json; score: number },
  scoreAnswer: (answer: Json) => Promise<number>,
): Promise<ScoredPool> {
  const known = new Map([[canonicalJson(output), score]]);
  const scoreAll = async (cast: CastBallot[]): Promise<Omit<ScoredPool, 'other'>> => {
    const scores: number[] = [];
    for (const { answer } of cast.map((ballot) => ballot ?? { answer: null })) {
      const text = canonicalJson(answer);
      known.set(
        text,
        known.get(text) ?? (await scoreAnswer(answer).catch((error: unknown) => blameSample(error, answer))),
      );
      scores.push(known.get(text) as number);
    }
    return { ballots: cast.map((ballot) => ballot && String(ballot.group)), scores };
  };
  // One sample is pooled with those of other trials, whose groups are numbered apart.
  if (ballots.length === 1)
    return {
      ballots: [output === null ? null : identify(identifyAnswer?.(asText(output)) ?? output)],
      scores: [score],
    };
  return {
    ...(await scoreAll(ballots)),
    ...(other && { other: { sizes: other.sizes, ...(await scoreAll(other.ballots)) } }),
  };
}

/** For a trial that is one sample of a pool of repeats. It votes for the answer that the scorer read, or else for its own. */
export function addOwnBallot(score: Score, { identifyAnswer }: Pick<Method, 'identifyAnswer'>, output: Json): Score {
  const { answer, counted } = score;
  // An answer that was clipped may be like another only in its start.
  const isRead = identifyAnswer && answer !== undefined && answer.length < ANSWER_CHARACTERS;
  const voted = isRead ? identifyAnswer(answer) : counted !== 'unparsed' && findMarkedAnswer(output);
  return { ...score, pool: { ballots: [voted ? identify(voted) : null], scores: [score.score] } };
}

/** Replies that reason seldom match as wholes. Only one that marks no answer is compared as it is. */
function findMarkedAnswer(output: Json): string | undefined {
  const text = asText(output).trim();
  if (findPlaces(text).length === 0) return text;
  const { ballot, amidNumbers = ballot } = readAnyKind({ output, input: null, isCutOff: false });
  return amidNumbers?.key ?? text;
}

/** The trial's own output is not what the scorer failed on. */
function blameSample(error: unknown, answer: Json): never {
  if (!(error instanceof Stop)) throw error;
  const what =
    answer === null
      ? 'null, the output of a vote whose samples all abstain'
      : `"${oneLine(asText(answer), 80)}", the answer of one sample`;
  throw new Stop(error.reason, `${error.message} For the curve, it was scoring ${what}.`, error);
}

function identify(answer: Json): string {
  return hashJson(answer).slice(0, BALLOT_CHARACTERS);
}
