import { clip } from '../base/text.js';
import type { Effects } from '../effects/effects.js';
import type { Doubt } from '../journal/schemas/score-shapes.js';
import type { Reading } from '../replies/answers/answer.js';
import type { Gold } from '../replies/answers/gold.js';
import { Passage } from '../replies/answers/mentions.js';
import type { Rule } from './match-rules.js';
import { ANSWER_CHARACTERS, type Marks } from './method.js';

/** `miss` is why an answer that scores 0 might be right all the same. Null says that it could not be compared. */
type Verdict = { score: number; miss?: 'rounding' | 'spelling' | null };

/** Holds the readings of one output against one row's golds. */
export class Grader {
  private readonly verdicts = new Map<string, Verdict>();

  constructor(
    private readonly rule: Rule,
    private readonly golds: Gold[],
    private readonly effects: () => Effects,
  ) {}

  async grade(reading: Reading): Promise<Marks> {
    const { answer } = reading;
    const { score, miss } = answer ? await this.judge(answer.text) : { score: 0, miss: undefined };
    const counted = !answer || miss === null ? 'unparsed' : answer.isInferred && 'inferred';
    const doubt = await this.findDoubt(reading, { score, miss });
    return {
      ...(answer && { answer: clip(answer.text, ANSWER_CHARACTERS) }),
      ...(counted && { counted }),
      ...(doubt && { doubt: { ...doubt, answer: clip(doubt.answer, ANSWER_CHARACTERS) } }),
      score,
    };
  }

  /** Whether its markers give answers of different values. The gold has no say in this. */
  async isDisputed({ answer, disputed }: Reading): Promise<boolean> {
    const own = answer && { text: answer.text, written: answer.text };
    for (const other of disputed)
      if (!own || Number(await this.rule.compare(other, own, this.effects)) !== 1) return true;
    return false;
  }

  /** The first other reading that would change the score. */
  private async findDoubt(reading: Reading, { score, miss }: Verdict): Promise<Doubt | undefined> {
    const { answer, disputed, near } = reading;
    const marked = await this.findChange('markers', disputed, score);
    if (marked || score > 0) return marked;
    if (answer && miss) return { cause: miss, answer: answer.text, score: 1 };

    const { unmarked, spelling } = reading.listAlternatives();
    const other = (await this.findChange('unmarked', unmarked, 0)) ?? (await this.findChange('spelling', spelling, 0));
    if (other) return other;
    const words = this.golds.flatMap((gold) => this.rule.findWords?.(gold) ?? []);
    const passage = new Passage(words.length > 0 ? near : '');
    const held = words.find((each) => passage.find(each) === 'stated');
    return held === undefined
      ? undefined
      : { cause: answer && this.rule.takesSentence ? 'sentence' : 'unmarked', answer: held, score: 1 };
  }

  private async findChange(cause: Doubt['cause'], answers: string[], own: number): Promise<Doubt | undefined> {
    for (const answer of answers) {
      const { score } = await this.judge(answer);
      if (score !== own) return { cause, answer, score };
    }
    return undefined;
  }

  /** The best over the golds. */
  private async judge(answer: string): Promise<Verdict> {
    const known = this.verdicts.get(answer);
    if (known) return known;
    const verdict: Verdict = { score: 0 };
    for (const gold of this.golds) {
      const likeness = await this.rule.compare(answer, gold, this.effects);
      if (likeness === null || typeof likeness === 'string') verdict.miss ||= likeness;
      else verdict.score = Math.max(verdict.score, Number(likeness));
    }
    const best = verdict.score > 0 ? { score: verdict.score } : verdict;
    this.verdicts.set(answer, best);
    return best;
  }
}
