// Answers a page's questions about the table of trials. It runs in the workbench's server, and in the browser for a file.

import { SimAgentError } from '../../base/errors.js';
import { roundFloatNoise } from '../../base/json.js';
import { findExcerpt, makeSearchPattern } from '../../base/search-pattern.js';
import { clip } from '../../base/text.js';
import { isRight } from '../../journal/trial-scores.js';
import type {
  CellOutline,
  Choices,
  Hit,
  Line,
  LineOutline,
  TablePage,
  Transcript,
  TrialsSummary,
} from '../page-data.js';
import { findMarked, findOpenedSides, letsAllPass, parseFilter, type TrialFilter } from './filter.js';

export const PAGE_LINES = 100;
const CELL_CHARACTERS = 300;
/** A long search lets other work through so often. */
const TURN_MS = 30;

/** A sweep's lines by their places, from 0. */
export interface LineSource {
  readonly count: number;
  outline(place: number): LineOutline;
  /** Only the trials of these variants need their outputs. */
  read(place: number, variants: number[]): Promise<Line>;
  readTranscript(place: number, variant: number): Promise<Transcript | null>;
  listRowTexts(place: number): string[];
  listTrialTexts(place: number, variant: number): Promise<string[]>;
}

type Match = { place: number; hits: Hit[]; marked: number };

export class TrialTable {
  /** So that turning a page searches nothing again. */
  private latest: { filter: string; matches: Match[] } | undefined;

  constructor(
    private readonly lines: LineSource,
    private readonly summary: TrialsSummary,
  ) {}

  async readPage(address: URLSearchParams, signal: AbortSignal): Promise<TablePage> {
    const filter = parseFilter(address, this.summary);
    const matches = letsAllPass(filter) && !this.summary.hasReruns ? undefined : await this.findMatches(filter, signal);
    const count = matches?.length ?? this.lines.count;
    const pages = Math.max(1, Math.ceil(count / PAGE_LINES));
    const page = Math.min(pages, Math.max(1, Math.floor(Number(address.get('page'))) || 1));
    const lines: TablePage['lines'] = [];
    for (let at = (page - 1) * PAGE_LINES; at < Math.min(count, page * PAGE_LINES); at++) {
      const { place, hits } = matches?.[at] ?? { place: at, hits: [] };
      lines.push({ ...shorten(await this.lines.read(place, filter.sides)), place, hits });
    }
    const rows = matches
      ? new Set(matches.map(({ place }) => Math.floor(place / this.summary.repeats))).size
      : this.summary.rows;
    const trials = filter.only === '' ? undefined : matches?.reduce((sum, { marked }) => sum + marked, 0);
    return { lines, page, pages, rows, trials };
  }

  readLine(address: URLSearchParams): Promise<Line> {
    return this.lines.read(this.parsePlace(address), findOpenedSides(address, this.summary));
  }

  readTranscript(address: URLSearchParams): Promise<Transcript | null> {
    return this.lines.readTranscript(
      this.parsePlace(address),
      this.summary.variants.indexOf(address.get('variant') ?? ''),
    );
  }

  listChoices(): Choices {
    const marks = new Map<string, number>();
    const groups = this.summary.columns.map(() => new Map<string, Set<number>>());
    for (let place = 0; place < this.lines.count; place++) {
      const line = this.lines.outline(place);
      if (this.isHidden(line)) continue;
      for (const mark of line.trials.flatMap((cell) => cell.marks)) marks.set(mark, (marks.get(mark) ?? 0) + 1);
      const row = Math.floor(place / this.summary.repeats);
      for (const [column, value] of line.groups.entries())
        groups[column]?.set(value, (groups[column].get(value) ?? new Set()).add(row));
    }
    const sort = (counts: [string, number][]): [string, number][] =>
      counts.sort(([left], [right]) => left.localeCompare(right, 'en', { numeric: true }));
    return {
      marks: sort([...marks]),
      groups: groups.map((rows) => sort([...rows].map(([value, { size }]) => [value, size]))),
    };
  }

  private parsePlace(address: URLSearchParams): number {
    const place = Number(address.get('line')) - 1;
    if (Number.isInteger(place) && place >= 0 && place < this.lines.count) return place;
    throw new SimAgentError(
      `This table has no line "${address.get('line')}". Choose one from 1 to ${this.lines.count}.`,
    );
  }

  /** A `why` has places for more reruns than it needs. */
  private isHidden({ trials }: LineOutline): boolean {
    return this.summary.hasReruns && trials.every(({ status }) => status === 'not needed');
  }

  private async findMatches(filter: TrialFilter, signal: AbortSignal): Promise<Match[]> {
    if (this.latest?.filter === JSON.stringify(filter)) return this.latest.matches;
    const pattern = filter.sought === '' ? undefined : makeSearchPattern(filter.sought);
    const matches: Match[] = [];
    let turnEnds = performance.now() + TURN_MS;
    let hasOutcome = false;
    for (let place = 0; place < this.lines.count; place++) {
      if (performance.now() > turnEnds) {
        await new Promise((resolve) => setTimeout(resolve));
        signal.throwIfAborted();
        turnEnds = performance.now() + TURN_MS;
      }
      if (place % this.summary.repeats === 0) hasOutcome = await this.hasOutcome(place, filter);
      const line = this.lines.outline(place);
      const marked = findMarked(line, filter).length;
      if (
        !hasOutcome ||
        this.isHidden(line) ||
        (filter.only !== '' && marked === 0) ||
        !hasGroupsAndScore(line, filter)
      )
        continue;
      const hits = pattern ? await this.search(place, line, pattern, filter.of) : [];
      if (!pattern || hits.length > 0) matches.push({ place, hits, marked });
    }
    this.latest = { filter: JSON.stringify(filter), matches };
    return matches;
  }

  /** As in the report, a row is won on the mean of its repeats. `first` is the place of its first line. */
  private async hasOutcome(first: number, { outcome, sides, scorer }: TrialFilter): Promise<boolean> {
    if (outcome === 'all') return true;
    const places = Array.from({ length: this.summary.repeats }, (_, repeat) => first + repeat);
    const differ = (texts: (string | undefined)[]): boolean => new Set(texts).size > 1;
    if (this.summary.scorers.length === 0) {
      const lines = await Promise.all(places.map((place) => this.lines.read(place, sides)));
      return lines.some(({ trials }) => differ(sides.map((side) => trials[side]?.output)));
    }
    const lines = places.map((place) => this.lines.outline(place));
    const [own = 0, other = own] = sides.map(
      (side) =>
        lines.reduce((sum, { trials }) => sum + (findCellScore(trials[side], scorer) ?? Number.NaN), 0) / lines.length,
    );
    const lead = roundFloatNoise(own - other) || 0;
    const classesDiffer = lines.some(({ trials }) =>
      differ(sides.flatMap((side) => trials[side]?.scores?.[scorer]?.class ?? [])),
    );
    return { disagree: lead !== 0 || classesDiffer, a: lead > 0, b: lead < 0 }[outcome];
  }

  private async search(
    place: number,
    { trials }: LineOutline,
    pattern: RegExp,
    of: number | undefined,
  ): Promise<Hit[]> {
    const find = (texts: string[], variant?: number): Hit[] => {
      const text = texts.find((each) => pattern.test(each));
      return text === undefined ? [] : [{ variant, excerpt: findExcerpt(text, pattern) ?? '' }];
    };
    // Every prompt would have what the row has.
    const hits = find(this.lines.listRowTexts(place));
    if (hits.length > 0) return hits;
    for (const [variant, { scores }] of trials.entries()) {
      if (variant !== (of ?? variant)) continue;
      const reasons = (scores ?? []).flatMap((score) => score?.reason ?? []);
      hits.push(...find([...(await this.lines.listTrialTexts(place, variant)), ...reasons], variant));
    }
    return hits;
  }
}

export function hasBegun({ status }: CellOutline): boolean {
  return status !== 'not needed' && status !== 'not started';
}

/** Nothing, if the scorer gave none or had none to give. */
export function findCellScore(cell: CellOutline | undefined, scorer: number): number | undefined {
  const given = cell?.scores?.[scorer];
  return given && !given.isIdle ? given.score : undefined;
}

function hasGroupsAndScore({ groups, trials }: LineOutline, filter: TrialFilter): boolean {
  const isWrong = filter.wrong === undefined || !isRight(findCellScore(trials[filter.wrong], filter.scorer) ?? 1);
  return isWrong && filter.groups.every(([column, value]) => groups[column] === value);
}

function shorten(line: Line): Line {
  const cut = (text: string): string => clip(text, CELL_CHARACTERS);
  const trials = line.trials.map((cell) => ({
    ...cell,
    output: cut(cell.output),
    error: cell.error && cut(cell.error),
  }));
  return { ...line, input: cut(line.input), gold: null, trials };
}
