import { plural } from '../../base/text.js';
import { computePerTrial, countScored } from '../../records/reports/per-trial.js';
import type { VariantReport } from '../../records/reports/report-types.js';
import { COST_UNITS, toCost } from '../../records/scores/pools.js';
import { placesByKey } from '../../stats/columns.js';
import { listInWords, showAmount } from '../figures.js';
import { lacksTokens } from '../paid-text.js';
import type { Notice } from './section.js';

/** Variants count as spending alike while the dearest is within this factor of the cheapest. */
const EQUAL_SPENDING = 1.1;

/** The variants that limits cut short, and those that spent unequally under one budget. */
export function listBudgetAlerts(variants: VariantReport[]): Notice[] {
  const count = (
    trials: (variant: VariantReport) => number | undefined,
    explain = (_: VariantReport): string => '',
  ): string =>
    listInWords(
      variants.flatMap((each) =>
        trials(each) ? `${each.name} in ${trials(each)} of ${plural(each.trials, 'trial')}${explain(each)}` : [],
      ),
    );
  const [stopped, finished] = [count(({ limited }) => limited, nameLimits), count(({ taints }) => taints.budget)];
  const alerts: (Notice | '')[] = [
    stopped && {
      kind: 'alert',
      text: `Limits cut short ${stopped}, so paid work may be missing from its scores. Raise them, or for max_calls and max_total_tokens add (on-limit finish).`,
      marks: 'status:limit',
    },
    finished && {
      kind: 'alert',
      text: `A budget cut short ${finished}, so those scores are not of the whole design.`,
      marks: 'taint:budget',
    },
  ];
  return [
    ...alerts.filter((alert) => alert !== ''),
    ...(['tokens', 'calls'] as const).flatMap((unit) => listUnequal(variants, unit)),
  ];
}

function nameLimits({ limitedBy }: VariantReport): string {
  const names = limitedBy?.map((reason) => (reason === 'environment_timeout' ? "the environment's timeout_s" : reason));
  return names ? ` (${names.join(', ')})` : '';
}

function listUnequal(variants: VariantReport[], unit: 'tokens' | 'calls'): Notice[] {
  const budgeted = variants.filter(
    (each) =>
      each.budget?.[unit] !== undefined && countScored(each) > 0 && (unit === 'calls' || !lacksTokens(each.usage)),
  );
  const cure = variants.some(({ pool }) => pool)
    ? 'Go by the comparisons at equal cost.'
    : 'To compare designs at equal cost, add a vote with (curve VARIANT).';
  return [...placesByKey(budgeted.map(({ budget }) => String(budget?.[unit])))].flatMap(([budget, places]) => {
    const alike = places.flatMap((place) => budgeted[place] ?? []);
    const spent = alike.map((each) => computePerTrial(each, (usage) => toCost(usage)[COST_UNITS[unit]]) ?? 0);
    if (Math.max(...spent) <= EQUAL_SPENDING * Math.min(...spent)) return [];
    const amounts = listInWords(alike.map(({ name }, at) => `${name} spent ${showAmount(spent[at] ?? 0)}`));
    return {
      kind: 'alert',
      text: `Spending is not equal. Of a budget of ${budget} ${unit} a trial, ${amounts}. ${cure}`,
    };
  });
}
