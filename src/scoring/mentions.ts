import { clip } from '../base/text.js';
import type { Doubt } from '../journal/schemas/score-shapes.js';
import { findQuestion } from '../kit/templates/question.js';
import type { AnswerSource } from '../replies/answers/answer.js';
import { Passage, splitAtAnswer } from '../replies/answers/mentions.js';
import { ANSWER_CHARACTERS, type Marks } from './method.js';

/** `(match mentions)`: 1 if some gold stands in the output as whole words. */
export function gradeMentions(source: AnswerSource, golds: string[]): Marks {
  const { answer, rest } = splitAtAnswer(source);
  const passage = new Passage(answer);
  const findHeld = (where: Passage, how: 'stated' | 'denied'): string | undefined =>
    golds.find((gold) => where.find(gold) === how);
  const held = findHeld(passage, 'stated');
  if (held !== undefined) return { answer: clip(held, ANSWER_CHARACTERS), score: 1 };

  const question = findQuestion(source.input) ?? '';
  const others: [Doubt['cause'], string | undefined][] = [
    ['markers', findHeld(new Passage(rest), 'stated')],
    ['wording', findHeld(passage, 'denied') ?? passage.findPart(golds, question)],
  ];
  const [cause, other] = others.find(([, gold]) => gold !== undefined) ?? [];
  return {
    answer: clip(answer.trim(), ANSWER_CHARACTERS),
    ...(cause && other !== undefined && { doubt: { cause, answer: clip(other, ANSWER_CHARACTERS), score: 1 } }),
    score: 0,
  };
}
