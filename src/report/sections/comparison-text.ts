import { plural } from '../../base/text.js';
import type { Comparison } from '../../records/scores/doubts.js';
import { findVerdict, isOpen } from '../../stats/comparison.js';
import { describeRange, figure, pValue, range, showSigned } from '../figures.js';

type Counts = 'wins' | 'losses';
type Stated = Omit<Comparison, Counts> & Partial<Pick<Comparison, Counts>>;

/** A comparison's verdict, with the interval and the p value that go with it. */
export function inWords(comparison: Stated, report: { comparisons: unknown[] }): string {
  const { uncorrected } = comparison;
  const byScorer =
    uncorrected && ` The scorer alone gives ${showSigned(uncorrected.difference)} (${range(uncorrected.interval)}).`;
  return stateVerdict(comparison, report) + (byScorer ?? '');
}

function stateVerdict(comparison: Stated, report: { comparisons: unknown[] }): string {
  const { baseline, variant, rows, difference, interval, wins, losses, p, pAdjusted, detectable } = comparison;
  if (difference === null) return `${variant} and ${baseline} have no finished row in common.`;
  const standing = findVerdict(difference, pAdjusted);
  const isClear = standing !== 'unclear';
  const finding = isClear ? `scores ${standing} than` : 'does not differ clearly from';
  const { labels, uncorrected } = comparison;
  const counted = uncorrected
    ? `corrected by the labels of ${labels} of ${plural(rows, 'row')}`
    : wins === undefined
      ? `on ${plural(rows, 'row')}`
      : `better on ${wins} of ${plural(rows, 'row')} and worse on ${losses}`;
  const state = (shown: Comparison['interval'], test: string): string =>
    `${variant} ${finding} ${baseline}: ${showSigned(difference)} (${range(shown)}), ${counted}; ${test}.`;
  const power =
    !isClear && detectable !== null
      ? ` These rows would find a difference of ${figure(detectable)} four times in five.`
      : '';
  const family = report.comparisons.length;
  const { intervalAdjusted } = comparison;
  // An earlier release's interval is not corrected, and is of the finished rows alone.
  if (intervalAdjusted === undefined)
    return state(interval, describeP(p) + (family > 1 ? `, ${pValue(pAdjusted)} after Holm's correction` : '')) + power;

  const verdict = state(intervalAdjusted, describeP(pAdjusted));
  const alone =
    family > 1
      ? ` That is with Holm's correction for ${family} comparisons. Alone, it has ${range(interval)} and ${describeP(p)}.`
      : '';
  const { doubts } = comparison;
  const allowed = ` Over all the rows, ${uncorrected ? `the missing labels and scores allow ${range(comparison.range)}` : describeRange(comparison.range, doubts)}`;
  if (!doubts)
    return (
      verdict + alone + (isOpen(comparison.range) ? `${allowed}, and the interval and the test allow for that.` : power)
    );
  const effect = doubts.changesVerdict
    ? 'Another reading could change this verdict.'
    : 'The verdict is the same with every doubt going either way.';
  const rest = doubts.missing > 0 ? ' The interval and the test allow for the missing scores.' : power;
  return `${verdict}${alone}${allowed}. ${effect}${rest}`;
}

export function describeP(p: number): string {
  return `p ${p === 0 ? '' : '= '}${pValue(p)}`;
}
