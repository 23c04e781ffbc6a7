import { roundFloatNoise } from '../../base/json.js';
import type { Cell, Line, TrialsSummary } from '../page-data.js';
import { linkTo } from './address.js';

/** The keys of the address that belong to the table of trials. */
export const TRIAL_KEYS = ['a', 'b', 'scorer', 'disagree', 'wins', 'only', 'q', 'page', 'line'];

export interface TrialFilter {
  /** The places of the variants that stand side by side. */
  sides: number[];
  scorer: number;
  /** Which rows: all, those on which the sides disagree, or those that the first or the second wins. */
  outcome: 'all' | 'disagree' | 'a' | 'b';
  only: string;
  sought: string;
}

/** A link to the table with this filter alone. */
export function trialsLink(filter: Record<string, string | number>): string {
  return linkTo({ ...Object.fromEntries(TRIAL_KEYS.map((key) => [key, null])), ...filter });
}

export function filterIn(address: URLSearchParams, { variants, scorers, sides }: TrialsSummary): TrialFilter {
  const placeOf = (key: string, among: string[], otherwise = ''): number =>
    Math.max(0, among.indexOf(address.get(key) ?? otherwise));
  const wins = address.get('wins');
  return {
    sides: [...new Set([placeOf('a', variants, sides[0]), placeOf('b', variants, sides[1])])],
    scorer: placeOf('scorer', scorers),
    outcome: wins === 'a' || wins === 'b' ? wins : address.has('disagree') ? 'disagree' : 'all',
    only: address.get('only') ?? '',
    sought: (address.get('q') ?? '').trim().toLowerCase(),
  };
}

/** The places of the lines that pass. */
export function filtered(lines: Line[], filter: TrialFilter, { repeats, scorers }: TrialsSummary): number[] {
  const { sides, scorer, outcome, only, sought } = filter;
  // As in the report, a row is won on the mean of its repeats.
  const leadAt = (place: number): number => {
    const own = lines.slice(place - (place % repeats), place - (place % repeats) + repeats);
    const [first = 0, second = first] = sides.map(
      (side) =>
        own.reduce((sum, { trials }) => sum + (trials[side]?.scores?.[scorer]?.score ?? Number.NaN), 0) / repeats,
    );
    return roundFloatNoise(first - second) || 0;
  };
  const hasOutcome = ({ trials }: Line, place: number): boolean => {
    if (outcome === 'all') return true;
    if (scorers.length === 0) return new Set(sides.map((side) => trials[side]?.output)).size > 1;
    return { disagree: leadAt(place) !== 0, a: leadAt(place) > 0, b: leadAt(place) < 0 }[outcome];
  };
  const hasMark = (line: Line): boolean => only === '' || line.marks.includes(only) || markedIn(line, only).length > 0;
  const hasText = ({ row, input, trials }: Line): boolean =>
    sought === '' ||
    [row, input, ...sides.map((side) => trials[side]?.output)].some((text) => text?.toLowerCase().includes(sought));
  return lines.flatMap((line, place) => (hasOutcome(line, place) && hasMark(line) && hasText(line) ? place : []));
}

/** The trials of a line that have a mark, whichever variants stand side by side. */
export function markedIn({ trials }: Line, mark: string): { cell: Cell; variant: number }[] {
  return trials.flatMap((cell, variant) => (cell?.marks.includes(mark) ? { cell, variant } : []));
}

/** Every mark that there is, with how often. */
export function markCounts(lines: Line[]): [string, number][] {
  const counts = new Map<string, number>();
  for (const { marks, trials } of lines)
    for (const mark of [...marks, ...trials.flatMap((cell) => cell?.marks ?? [])])
      counts.set(mark, (counts.get(mark) ?? 0) + 1);
  return [...counts].sort(([left], [right]) => (left < right ? -1 : 1));
}
