import type { Schedule } from '../journal/schemas/sweep-events.js';
import type { Study } from '../study/study.js';
import type { OptimizeSettings } from './settings.js';
import { mostCallsOf, needsProposer } from './settings.js';

/** The part of a schedule that decides how many trials there can be. */
type Sizes = Pick<Schedule, 'split' | 'declared' | 'generations' | 'children' | 'feedbackRows'>;

export type OptimizeBound = { trials: number; calls: number; proposerCalls: number; maxCallsPerTrial: number };

const FEEDBACK_ROWS = 4;
/** Not every row is solved, so a parent runs on more rows than it needs examples. */
const ROWS_PER_DEMO = 3;
/** With fewer rows, a round would drop candidates by chance alone. */
const LEAST_ROWS = 10;

export function sizesOf(
  { changes, generations, children }: OptimizeSettings,
  declared: number,
  split: Schedule['split'],
): Sizes {
  const wanted = changes.map((change) =>
    change.kind === 'demos' ? ROWS_PER_DEMO * change.count : change.kind === 'vary' ? 0 : FEEDBACK_ROWS,
  );
  return { split, declared, generations, children, feedbackRows: Math.min(split.feedback, Math.max(0, ...wanted)) };
}

/** Successive halving: how many challengers run in each round, and on how many rows in all. The last has every row. */
export function roundsOf(challengers: number, rows: number): { challengers: number; rows: number }[] {
  const counts = challengers > 0 ? [challengers] : [];
  while ((counts.at(-1) ?? 0) > 1) counts.push(Math.ceil((counts.at(-1) as number) / 2));
  return counts.map((count, round) => ({
    challengers: count,
    rows: Math.min(rows, Math.max(LEAST_ROWS, Math.ceil(rows / 2 ** (counts.length - 1 - round)))),
  }));
}

export function mostTrials({ split, declared, generations, children, feedbackRows }: Sizes, repeats: number): number {
  const halving = (challengers: number): number =>
    roundsOf(challengers, split.selection).reduce(
      (sum, round, at, rounds) => sum + round.challengers * (round.rows - (rounds[at - 1]?.rows ?? 0)),
      0,
    );
  // Rejections leave fewer challengers, who then start on more rows.
  const generation =
    Math.max(...Array.from({ length: children }, (_, at) => halving(at + 1))) + children * feedbackRows;
  return repeats * (split.selection + halving(declared - 1) + generations * generation + 2 * split.test);
}

export function optimizeBound(
  { variants, repeats, scorers }: Study,
  settings: OptimizeSettings,
  sizes: Sizes,
): OptimizeBound {
  const { maxCallsPerTrial, changes, repairs } = settings;
  const trials = mostTrials(sizes, repeats);
  const ofPlans = Math.max(
    maxCallsPerTrial,
    ...variants.slice(0, sizes.declared).map(({ compiled }) => mostCallsOf(compiled)),
  );
  const ofJudges = scorers.list.reduce((sum, { method }) => sum + method.calls, 0);
  const proposerCalls = changes.some(needsProposer) ? sizes.generations * sizes.children * (1 + repairs) : 0;
  return { trials, calls: trials * (ofPlans + ofJudges) + proposerCalls, proposerCalls, maxCallsPerTrial };
}
