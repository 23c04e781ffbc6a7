import { computeRubricScore } from '../scoring/rubric.js';
import type { Item } from './label-sheet.js';
import type { LabelTarget } from './label-target.js';

/** The label that each key gives, and the keys in words. */
type Keys = { labels: Record<string, number>; help: string };

const PLAIN: Keys = { labels: { y: 1, 1: 1, n: 0, 0: 0, h: 0.5 }, help: 'y right, n wrong, h half right' };
const PAIRWISE: Keys = { labels: { 1: 1, 2: 0, t: 0.5 }, help: '1 or 2 for the better one, t tie' };
const CRITERION: Keys = { labels: { y: 1, 1: 1, n: 0, 0: 0 }, help: 'y yes, n no' };

/** An output takes one key, or under a rubric one for each criterion. */
export function findKeys(item: Item, target: LabelTarget): Keys {
  return item.criteria.length > 0 ? CRITERION : chooseKeys(target);
}

/** In the order in which they are shown. */
export function listShownTexts({ texts, isSwapped }: Item): string[] {
  return isSwapped ? texts.toReversed() : texts;
}

/** `answers` are those of its keys. */
export function computeLabel({ criteria, isSwapped }: Item, answers: number[]): number {
  if (criteria.length > 0) return computeRubricScore(criteria.map((each, at) => ({ ...each, met: answers[at] === 1 })));
  const [answer = 0] = answers;
  return isSwapped ? 1 - answer : answer;
}

/** A judge's own scale, if it has few steps. */
function chooseKeys({ described, scorer }: LabelTarget): Keys {
  if (described.against) return PAIRWISE;
  const [low = 0, high = 1] = scorer.method.scale ?? [];
  if (high - low < 2 || high - low > 9 || low < 0 || high > 10) return PLAIN;
  const steps = Array.from({ length: high - low + 1 }, (_, step) => [
    low + step,
    Number((step / (high - low)).toFixed(6)),
  ]);
  return {
    labels: { y: 1, n: 0, ...Object.fromEntries(steps) },
    help: `${low} (worst) to ${high} (best), then Enter`,
  };
}
