import { groupKey } from '../../report/sections/section.js';
import type { TrialsSummary } from '../page-data.js';

/** All of these must hold of a line. Variants, scorers and columns go by their places. */
export interface TrialFilter {
  /** The variants that stand side by side. */
  sides: number[];
  scorer: number;
  /** Which rows: all, those on which the sides disagree, or those that the first or the second wins. */
  outcome: 'all' | 'disagree' | 'a' | 'b';
  /** The variant that has to be wrong. */
  wrong: number | undefined;
  /** A mark that some trial must have. */
  only: string;
  /** The one variant whose trials count for that mark, and for the search. */
  of: number | undefined;
  groups: [column: number, value: string][];
  sought: string;
  /** What the address names, and the sweep does not have. */
  unknown: string[];
}

const KEYS = ['a', 'b', 'scorer', 'disagree', 'wins', 'wrong', 'only', 'of', 'q', 'page'];

/** Whether this key of an address chooses what the table shows. */
export function isTableKey(key: string): boolean {
  return KEYS.includes(key) || key.startsWith(groupKey(''));
}

export function parseFilter(address: URLSearchParams, summary: TrialsSummary): TrialFilter {
  const { variants, scorers, columns } = summary;
  const unknown: string[] = [];
  const findPlace = (name: string | null | undefined, among: string[], what: string): number | undefined => {
    if (typeof name !== 'string') return undefined;
    if (among.includes(name)) return among.indexOf(name);
    return void unknown.push(`${what} "${name}"`);
  };
  const findVariant = (key: string): number | undefined => findPlace(address.get(key), variants, 'variant');
  const [wrong, of] = [findVariant('wrong'), findVariant('of')];
  const [first = 0, second = first] = summary.sides.map((name) => Math.max(0, variants.indexOf(name)));
  // A link about one variant shows that one, unless it names the sides too.
  const wanted = wrong ?? of ?? second;
  const sides = [findVariant('a') ?? first, findVariant('b') ?? (wanted === first ? second : wanted)];
  const groups = [...address].flatMap(([key, value]): [number, string][] => {
    const column = key.startsWith(groupKey(''))
      ? findPlace(key.slice(groupKey('').length), columns, 'column')
      : undefined;
    return column === undefined ? [] : [[column, value]];
  });
  const wins = address.get('wins');
  return {
    sides: [...new Set(sides)],
    scorer: findPlace(address.get('scorer'), scorers, 'scorer') ?? Math.max(0, scorers.indexOf(summary.scorer)),
    outcome: wins === 'a' || wins === 'b' ? wins : address.has('disagree') ? 'disagree' : 'all',
    wrong,
    only: address.get('only') ?? '',
    of,
    groups,
    sought: (address.get('q') ?? '').trim(),
    unknown,
  };
}

/** With no filter, a page needs only its own lines. */
export function letsAllPass({ outcome, wrong, only, groups, sought }: TrialFilter): boolean {
  return outcome === 'all' && wrong === undefined && only === '' && groups.length === 0 && sought === '';
}

/** The variants of a line whose trials have the mark that a filter asks for, whichever stand side by side. */
export function findMarked({ trials }: { trials: { marks: string[] }[] }, { only, of }: TrialFilter): number[] {
  return trials.flatMap(({ marks }, variant) => (marks.includes(only) && variant === (of ?? variant) ? variant : []));
}

/** The sides of an opened row. `show` puts another variant there, and leaves the table's as they are. */
export function findOpenedSides(address: URLSearchParams, summary: TrialsSummary): number[] {
  const { sides } = parseFilter(address, summary);
  const shown = summary.variants.indexOf(address.get('show') ?? '');
  return shown < 0 || sides.includes(shown) ? sides : [sides[0] as number, shown];
}
