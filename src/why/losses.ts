// Where a failed trial lost its answer.

import { asText, type Json } from '../base/json.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import type { RunResult } from '../records/runs/result.js';
import { type Answer, listLineage } from './answer-flow.js';

export type LossKind =
  | 'never_right'
  | 'spoiled'
  | 'rejected_right'
  | 'passed_wrong'
  | 'outvoted'
  | 'unused'
  | 'cut_off'
  | 'unparsed'
  | 'failed'
  | 'unknown';

export type Loss = { kind: LossKind; agent: string | null };

/** What the scorer makes of an output. It is `unknown` where that would take a call. */
export type Truth = 'right' | 'wrong' | 'unparsed' | 'unknown';

type Ending = Pick<RunResult, 'status' | 'activations' | 'taints'>;

interface FailedTrial {
  ending: Ending;
  score: Score;
  answers: Answer[];
  /** The answer that was scored. */
  last: Answer | undefined;
  judge(output: Json): Promise<Truth>;
}

export async function findLoss(trial: FailedTrial): Promise<Loss> {
  const { answers, last, judge } = trial;
  const bad = findBadEnding(trial);
  if (bad || !last) return bad ?? { kind: 'unparsed', agent: null };
  const lineage = listLineage(answers, last);
  const truths = new Map<Answer, Truth[]>();
  for (const answer of answers) truths.set(answer, await judgeAll(listCandidates(answer), judge));
  const has =
    (truth: Truth) =>
    (answer: Answer): boolean =>
      truths.get(answer)?.includes(truth) === true;

  const right = lineage.findLast(has('right'));
  if (right) return followRightAnswer(right, lineage, await judgeAll([right.output, ...listSamples(right)], judge));
  if (lineage.some(has('unknown'))) return { kind: 'unknown', agent: null };
  const unused = answers.findLast(has('right'));
  if (unused) return { kind: 'unused', agent: unused.agent };
  // A gate that passed something with no answer in it, like a plan, has not passed a wrong one.
  const judged = lineage.findLast((answer) => answer.verdicts.length > 0 && has('wrong')(answer));
  const [first] = judged?.verdicts.every(({ isPassed }) => isPassed) ? judged.verdicts : [];
  return first ? { kind: 'passed_wrong', agent: first.gate } : { kind: 'never_right', agent: null };
}

/** For a scorer of one agent, whose answer owes nothing to what went wrong after it. */
export function endAt({ activations, taints }: Ending, answers: Answer[], last: Answer): Ending {
  const agents = new Set(listLineage(answers, last).map(({ agent }) => agent));
  return { status: 'completed', activations, taints: taints.filter(({ agent }) => agents.has(agent)) };
}

/** A failure that has nothing to do with which answer was given. */
function findBadEnding({ ending, score, last }: FailedTrial): Loss | undefined {
  const { status, activations, taints } = ending;
  if (status !== 'completed')
    return { kind: status === 'failed' ? 'failed' : 'cut_off', agent: activations.at(-1) ?? null };
  const isUnparsed = score.counted === 'unparsed' || asText(last?.output ?? null).trim() === '';
  const cut = taints.findLast(
    ({ reason, agent }) => reason === 'budget' || (reason === 'truncated' && (isUnparsed || agent === last?.agent)),
  );
  if (cut) return { kind: 'cut_off', agent: cut.agent };
  return isUnparsed ? { kind: 'unparsed', agent: last?.agent ?? null } : undefined;
}

/** `right` is the last answer that was right, or had a right draft. `sent` has the truths of what it sent on. */
function followRightAnswer(right: Answer, lineage: Answer[], sent: Truth[]): Loss {
  if (!sent.includes('right')) return { kind: 'spoiled', agent: right.agent };
  const takers = lineage.filter(({ sources }) => sources.includes(right));
  const revision = takers.find(({ agent }) => agent === right.agent);
  const rejection = right.verdicts.find(({ isSentBack }) => isSentBack);
  if (rejection) return { kind: 'rejected_right', agent: rejection.gate };
  const taker = revision ?? takers[0];
  if (!taker) return { kind: 'unused', agent: right.agent };
  return { kind: taker.role === 'vote' ? 'outvoted' : 'spoiled', agent: taker.agent };
}

function listSamples({ output }: Answer): Json[] {
  return Array.isArray(output) ? output : [];
}

function listCandidates(answer: Answer): Json[] {
  return [answer.output, ...listSamples(answer), ...answer.drafts];
}

async function judgeAll(outputs: Json[], judge: FailedTrial['judge']): Promise<Truth[]> {
  const truths: Truth[] = [];
  for (const output of outputs) truths.push(await judge(output));
  return truths;
}
