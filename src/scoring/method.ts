import type { Json } from '../base/json.js';
import type { Effects } from '../effects/effects.js';
import type { Score } from '../journal/sweep-events.js';
import type { RunResult } from '../records/result.js';
import type { AnswerSource } from '../replies/answers/answer.js';
import type { ApartRequest } from '../sandbox/environment/spec.js';
import type { Form } from '../syntax/form.js';
import type { VariantName } from './variant-names.js';

/** What a scorer sees. `reply` is the model's, from which the output comes, or null. */
export type Scored = { output: Json; gold: Json; input: Json; result: RunResult; reply: Json };

/** What the scorers of one sweep have in common. */
export type Setting = { goldColumns: string[]; variants: VariantName[] };

export type Marks = Pick<
  Score,
  'score' | 'answer' | 'counted' | 'doubt' | 'isUnread' | 'reason' | 'ordersAgree' | 'readsResult'
>;

/** The journal keeps this much of an answer. */
export const ANSWER_CHARACTERS = 200;

/** One way to score an output: a match, a hook, a judge or a command. */
export interface Method {
  calls: number;
  /** Where it is declared, if it compares with the gold. */
  place?: Form;
  /** Otherwise a blank output scores 0 unseen. */
  seesBlank?: boolean;
  /** For a pairwise judge: the place of each variant's rival. */
  against?: number[];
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
  score(scored: Scored, effects: () => Effects, source: AnswerSource, rival?: Json): Promise<Marks>;
}
