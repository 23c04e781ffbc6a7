import { figure } from './figures.js';
import { ModelNames } from './model-names.js';

/** `variant` is null for a fork of one trial. `remark` says what must be known with the mean, like `(oracle)`. */
export type ListedScore = {
  variant: string | null;
  scorer: string;
  mean: number | null;
  rows: number;
  remark?: string;
};

export type ListedRun = {
  name: string;
  journal: string;
  /** It is null if the first event is damaged, and so is `time`, which is when it began. */
  kind: 'run' | 'sweep' | 'optimisation' | 'rescoring' | 'why' | null;
  time: number | null;
  /** A run's own status, or `unfinished` or `damaged`. */
  status: string;
  /** The same, with `running`, `running elsewhere` or `killed` in place of `unfinished`. */
  state: string;
  reason: string | null;
  /** Of a scenario's expectations, or of a sweep's requirements. Null if it has none, or has not completed. */
  passed: boolean | null;
  plan: string | null;
  /** Its name, if it is one. */
  scenario: string | null;
  /** Both are sums over the whole record, however it ended, or up to its damage. */
  calls: number;
  costUsd: number;
  /** The part of the cost that was not reused. Null if the record is damaged, or is a sweep from before 0.3.0. */
  paidUsd: number | null;
  /** Redis may hold replies that `paidUsd` lacks until the sweep is resumed. */
  isLeftOnQueue?: true;
  digest: string | null;
  scores: ListedScore[];
  models: string[];
  /** The path of the record that it was forked from, rescores or explains. */
  parent: string | null;
  tags: string[];
  note: string | null;
};

/** One text for each scorer. Past `most` variants, it has those with the highest means. */
export function describeScores({ scores, models }: ListedRun, most: number): string[] {
  const names = new ModelNames([{ models }]);
  return [...new Set(scores.map(({ scorer }) => scorer))].map((scorer) => {
    const own = scores.filter((score) => score.scorer === scorer);
    const rank = ({ mean, remark }: ListedScore): number =>
      mean === null || remark?.includes('dropped') ? -Number.MAX_VALUE : mean;
    const shown = own.length > most ? own.toSorted((left, right) => rank(right) - rank(left)).slice(0, most) : own;
    const texts = shown.map(({ variant, mean, remark }) => [variant, figure(mean), remark].filter(Boolean).join(' '));
    return names.shortenWithin(
      `${scorer}: ${texts.join(', ')}${own.length > most ? `, and ${own.length - most} more` : ''}`,
    );
  });
}

export function describeModels({ models }: ListedRun): string {
  const names = new ModelNames([{ models }]);
  return models.map((model) => (model === 'function' ? 'a function' : names.describe(model))).join(', ');
}

export function describeState({ state, reason, passed, kind, isLeftOnQueue }: ListedRun): string {
  if (isLeftOnQueue) return `${state}, with trials in Redis`;
  if (passed !== null)
    return `${state}, ${kind === 'run' ? 'expectations' : 'requirements'} ${passed ? 'met' : 'not met'}`;
  return reason && ['limit', 'failed'].includes(state) ? `${state} (${reason})` : state;
}

export function describePlan({ plan, scenario }: ListedRun): string {
  return [plan, scenario].filter(Boolean).join(': ');
}
