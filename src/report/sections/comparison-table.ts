import { plural } from '../../base/text.js';
import type { Comparison } from '../../records/scores/doubts.js';
import { findVerdict, isOpen } from '../../stats/comparison.js';
import { figure, pValue, range, showSigned } from '../figures.js';
import type { Section, TrialLink } from './section.js';

/** More comparisons than this are easier to read in a table. */
export const MOST_IN_WORDS = 6;

type Needed = 'variant' | 'baseline' | 'difference' | 'pAdjusted';
type Tabled = Pick<Comparison, Needed> & Partial<Comparison>;
type Column<Each> = [
  head: string,
  cell: (each: Each) => string | number | undefined,
  link?: (each: Each) => TrialLink | undefined,
];

/** `family` is how many tests the p values are corrected for. A column that would be empty is left out. */
export function tabulateComparisons<Each extends Tabled>(
  comparisons: Each[],
  family: number,
  more: Column<Each>[] = [],
): Section[] {
  const linkWins = (
    { baseline, variant, scorer = '' }: Each,
    rows: number | undefined,
    wins: string,
  ): TrialLink | undefined => (rows ? { a: baseline, b: variant, scorer, wins } : undefined);
  const all: Column<Each>[] = [
    ['variant', ({ variant }) => variant],
    ['against', ({ baseline }) => baseline],
    ['verdict', describeVerdict],
    ['difference', ({ difference }) => showSigned(difference)],
    [
      '95% interval',
      ({ intervalAdjusted, interval = null }) => range(intervalAdjusted === undefined ? interval : intervalAdjusted),
    ],
    ['p', ({ pAdjusted }) => pValue(pAdjusted)],
    ['rows', ({ rows }) => rows],
    ['better', ({ wins }) => wins, (each) => linkWins(each, each.wins, 'b')],
    ['worse', ({ losses }) => losses, (each) => linkWins(each, each.losses, 'a')],
    ...more,
    [
      'range',
      ({ range: allowed }) => (allowed === null ? 'any' : allowed && isOpen(allowed) ? range(allowed) : undefined),
    ],
    ['labels', ({ labels, uncorrected }) => uncorrected && labels],
    ['by the scorer alone', ({ uncorrected }) => uncorrected && showSigned(uncorrected.difference)],
    [
      'detectable',
      (each) => (describeVerdict(each) === 'unclear' && each.detectable ? figure(each.detectable) : undefined),
    ],
  ];
  const columns = all.filter(([, cell]) => comparisons.some((each) => cell(each) !== undefined));
  const has = (name: string): boolean => columns.some(([head]) => head === name);
  const hasAdjusted = comparisons.some(({ intervalAdjusted }) => intervalAdjusted !== undefined);
  const notes = [
    `The p values${hasAdjusted ? ' and the intervals' : ''} have Holm's correction for ${plural(family, 'comparison')}.`,
    has('range') && 'A range is what the missing and the doubtful scores allow over all the rows.',
    has('labels') && 'A comparison without labels is by the scorer alone, with its errors.',
    has('detectable') && 'These rows would find a detectable difference four times in five.',
  ];
  return [
    {
      kind: 'table',
      head: columns.map(([head]) => head),
      rows: comparisons.map((each) => columns.map(([, cell]) => cell(each) ?? '')),
      links: comparisons.map((each) => columns.map(([, , link]) => link?.(each))),
    },
    { kind: 'text', text: notes.filter(Boolean).join(' ') },
  ];
}

function describeVerdict({ difference, pAdjusted, doubts }: Tabled): string {
  if (difference === null) return 'no row in common';
  return `${findVerdict(difference, pAdjusted)}${doubts?.changesVerdict ? ', in doubt' : ''}`;
}
