import type { Json } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import type { Criterion, Game, Score } from '../journal/schemas/score-shapes.js';
import type { Call } from '../records/runs/calls.js';
import type { RunResult } from '../records/runs/result.js';
import type { AnswerSource } from '../replies/answers/answer.js';
import type { ApartRequest } from '../sandbox/environment/spec.js';
import type { Field } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import type { VariantName } from './variant-names.js';

/** What a scorer sees. `reply` is the model's, from which the output comes, or null. */
export type Scored = { output: Json; gold: Json; input: Json; result: RunResult; reply: Json };

/** One call, tool call or command of a trial, as a scorer sees it in `transcript`. */
export type TranscriptEntry = Pick<Call, 'kind' | 'agent' | 'activation' | 'key' | 'prompt' | 'reply'>;

/** The output to read an answer from. The transcript is read from the journal only if a scorer looks at it. */
type ScoredSource = AnswerSource & { readTranscript(): TranscriptEntry[] };

/** What the scorers of one sweep have in common. */
export type Setting = { goldColumns: string[]; variants: VariantName[] };

export type Marks = Pick<
  Score,
  | 'score'
  | 'answer'
  | 'counted'
  | 'doubt'
  | 'isUnread'
  | 'reason'
  | 'ordersAgree'
  | 'readsResult'
  | 'criteria'
  | 'class'
  | 'isIdle'
> & { sway?: Pick<Game, 'firstWon' | 'longerWon'> };

/** What a scorer may look at that is of the whole run, and not of one output. */
export const WHOLE_RUN = ['result', 'transcript'];

/** The name of a scorer or a metric. */
export const SCORER_NAME = /^[\p{L}\p{M}\p{N}_.@-]{1,64}$/u;

/** The journal keeps this much of an answer. */
export const ANSWER_CHARACTERS = 200;

/** One way to score an output: a match, a hook, a judge or a command. */
export interface Method {
  calls: number;
  /** Where it is declared, if it compares with the gold. */
  place?: Form;
  /** Otherwise a blank output scores 0 unseen. */
  seesBlank?: boolean;
  /** A model gives its scores. */
  isJudge?: boolean;
  /** A judge's template, as it is written. */
  asked?: string;
  /** A judge's own, which its scores from 0 to 1 stand for. */
  scale?: [low: number, high: number];
  /** For a pairwise judge: the place of each variant's rival, or else how many pairs meet on each row. */
  against?: number[];
  pairs?: number;
  /** For a rubric: those that every row has. */
  criteria?: Criterion[];
  /** Only if it gives a class in place of a score. */
  classes?: string[];
  /** `(only failed)`, with the scorers that it names. */
  onlyFailed?: { field: Field; scorers: Form[] };
  /** What it runs besides our own code. */
  runs?: 'hook' | 'command';
  /** Only if it reads a column that no plan may see. `calls` is then the most for any row. */
  rowNeeds?: { column: string; findProblem(input: Json): string | undefined; countCalls(input: Json): number };
  /** Otherwise its scores are from 0 to 1. */
  hasAnyScale?: boolean;
  /** A row with whose gold it has a problem is left out. Otherwise the study is refused. */
  skipsUnreadable?: boolean;
  /** Only if it has a command in the trial's environment: gives that. */
  inEnvironment?(scored: Scored): ApartRequest;
  problemWith?(gold: Json): string | undefined;
  /** The gold as its answers are spelt. Only a method that reads one answer has this. */
  readClass?(gold: Json): string | undefined;
  /** What counts as the same answer in a vote over repeats. Without this, whole outputs are compared. */
  identifyAnswer?(answer: string): string;
  /** In `scored` the output is what was extracted, if anything was. `source` tells the two apart. */
  score(scored: Scored, effects: () => Effects, source: ScoredSource, rival?: Json): Promise<Marks>;
}

/** The names of the scorers that give a score, and not a class. */
export function listScoreNames(scorers: { name: string; method: Pick<Method, 'classes'> }[]): string[] {
  return scorers.flatMap(({ name, method }) => (method.classes ? [] : name));
}
