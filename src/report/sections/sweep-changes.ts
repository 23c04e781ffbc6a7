import { plural } from '../../base/text.js';
import type { SweepDiff } from '../../records/reports/sweep-diff.js';
import { figure } from '../figures.js';
import { MOST_IN_WORDS, tabulateComparisons } from './comparison-table.js';
import { inWords } from './comparison-text.js';
import { listVerdictAlerts } from './doubt-text.js';
import { makeText, type Section } from './section.js';

/** How the scores changed from one sweep to another. */
export function listChangeSections(changes: SweepDiff): Section[] {
  const { sharedRows, changedRows, changedGolds, comparisons, unmatched, rankings } = changes;
  return [
    ...listVerdictAlerts(comparisons.map((each) => ({ ...each, baseline: 'the first sweep' }))),
    makeText(
      `They share ${plural(sharedRows, 'row')}.${changedRows > 0 ? ` ${changedRows} more have the same id but another question, and are left out.` : ''}`,
    ),
    ...(changedGolds > 0
      ? [makeText(`The gold differs in ${changedGolds} of them, so a change of score need not come from a plan.`)]
      : []),
    ...compare(changes),
    ...(rankings ? [makeText(`Left out, since a ranking's scores depend on its rivals: ${rankings.join(', ')}.`)] : []),
    ...(unmatched.length > 0 ? [makeText(`In only one of them: ${unmatched.join(', ')}.`)] : []),
  ];
}

function compare(changes: SweepDiff): Section[] {
  const comparisons = changes.comparisons.map((each) => ({
    ...each,
    baseline: 'before',
    scorer: `${each.scorer}${each.needsLabels ? ' by the scorer alone, since one sweep lacks labels' : ''}`,
  }));
  if (comparisons.length <= MOST_IN_WORDS)
    return comparisons.map((each) =>
      makeText(`${each.scorer}, ${figure(each.before)} to ${figure(each.after)}: ${inWords(each, changes)}`),
    );
  return tabulateComparisons(comparisons, comparisons.length, [
    ['scorer', ({ scorer }) => scorer],
    ['before', ({ before }) => figure(before)],
    ['after', ({ after }) => figure(after)],
  ]);
}
