import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { clip, plural } from '../../base/text.js';
import type { Cell, Line, TrialsSummary } from '../page-data.js';
import { goTo, linkTo, useAddress } from './address.js';
import { Mark, OpenedRow } from './opened-row.js';
import { usePart } from './parts.js';
import { SearchBox } from './search-box.js';
import { filtered, filterIn, markCounts, markedIn, TRIAL_KEYS, type TrialFilter } from './trial-filter.js';
import { Table } from './widgets.js';

const PAGE = 100;
const CELL_CHARACTERS = 300;

/** The table of trials. One row at a time opens, with two variants side by side. */
export function Trials({ summary }: { summary: TrialsSummary }): JSX.Element {
  const { leftOut, maxMegabytes, cutAt } = summary;
  const lines = usePart<Line[]>(0);
  const address = useAddress();
  const section = useRef<HTMLElement>(null);
  // An address that says anything of the table was made for it. Opening a row leaves the table where it is.
  const view = TRIAL_KEYS.filter((key) => key !== 'line')
    .map((key) => address.get(key))
    .join();
  useLayoutEffect(() => {
    const top = section.current?.getBoundingClientRect().top ?? 0;
    if (lines && TRIAL_KEYS.some((key) => address.has(key)) && (top < 0 || top > innerHeight / 2))
      section.current?.scrollIntoView();
  }, [lines, view]);
  return (
    <section ref={section} id="table">
      <h2>Trials</h2>
      {leftOut > 0 && (
        <p id="left-out">
          To keep this page small, it holds {maxMegabytes} MB of transcripts, first those of rows with a fault or a
          disagreement. It leaves out {plural(leftOut, 'trial')}, marked † below. Select one for the command that opens
          it.
        </p>
      )}
      {cutAt !== undefined && (
        <p class="muted">A search reads the first {cutAt.toLocaleString('en')} characters of each input and output.</p>
      )}
      {lines ? (
        <TrialTable lines={lines} summary={summary} address={address} />
      ) : (
        <p class="muted">Unpacking the trials…</p>
      )}
    </section>
  );
}

function TrialTable({
  lines,
  summary,
  address,
}: {
  lines: Line[];
  summary: TrialsSummary;
  address: URLSearchParams;
}): JSX.Element {
  const { variants, repeats } = summary;
  const filter = filterIn(address, summary);
  const { sides, scorer, only, sought } = filter;
  const places = useMemo(() => filtered(lines, filter, summary), [JSON.stringify(filter)]);
  const pages = Math.max(1, Math.ceil(places.length / PAGE));
  const page = Math.min(pages, Math.max(1, Math.floor(Number(address.get('page'))) || 1));
  const opened = lines[Number(address.get('line') ?? 0) - 1];
  const hasMarked = places.some((place) => markedIn(lines[place] as Line, only).length > 0);
  const excerpt = (text: string): JSX.Element => {
    const start = Math.max(0, text.toLowerCase().indexOf(sought) - 30);
    return <span class="clamped">{(start > 0 ? '…' : '') + clip(text.slice(start), CELL_CHARACTERS)}</span>;
  };
  const cellOf = (cell: Cell | null | undefined): JSX.Element => (
    <>
      <Mark cell={cell} scorer={scorer} /> {cell && cell.status !== 'dropped' && !cell.trace && !cell.damage && '† '}
      {excerpt(cell?.damage ?? (cell?.output || cell?.error) ?? '')}
    </>
  );
  const rowOf = (place: number): JSX.Element[] => {
    const line = lines[place] as Line;
    const marked = markedIn(line, only);
    const unseen = marked.some(({ variant }) => sides.includes(variant))
      ? undefined
      : variants[marked[0]?.variant ?? -1];
    return [
      <a key="row" href={linkTo({ line: place + 1, ...(unseen !== undefined && { b: unseen }) })}>
        row {line.row}
        {repeats > 1 && `, repeat ${line.repeat}`}
      </a>,
      excerpt(line.input),
      ...sides.map((side) => cellOf(line.trials[side])),
      ...(hasMarked
        ? [
            <span key="marked" class="lines marked">
              {marked
                .map(({ cell, variant }) => [variants[variant], cell.damage ?? cell.error].filter(Boolean).join(': '))
                .map((text) => clip(text, CELL_CHARACTERS))
                .join('\n')}
            </span>,
          ]
        : []),
    ];
  };
  const names = sides.map((side) => variants[side] ?? '');
  return (
    <>
      <Controls lines={lines} summary={summary} filter={filter} />
      <p class="muted" id="count" aria-live="polite">
        {new Set(places.map((place) => Math.floor(place / repeats))).size} of {plural(lines.length / repeats, 'row')}
      </p>
      <div id="trials">
        <Table
          head={['row', 'input', ...names, ...(hasMarked ? [only.replace(':', ': ')] : [])]}
          rows={places.slice((page - 1) * PAGE, page * PAGE).map(rowOf)}
        />
      </div>
      {pages > 1 && (
        <nav class="controls" aria-label="Pages">
          {page > 1 && <a href={linkTo({ page: page - 1 })}>← Earlier rows</a>} page {page} of {pages}{' '}
          {page < pages && <a href={linkTo({ page: page + 1 })}>Later rows →</a>}
        </nav>
      )}
      {opened && (
        <OpenedRow
          key={address.get('line')}
          line={opened}
          sides={sides}
          names={names}
          scorers={summary.scorers}
          scorer={scorer}
        />
      )}
    </>
  );
}

function Controls({
  lines,
  summary: { variants, scorers },
  filter,
}: {
  lines: Line[];
  summary: TrialsSummary;
  filter: TrialFilter;
}): JSX.Element {
  const { sides, scorer, outcome, only } = filter;
  const marks = useMemo(() => markCounts(lines), [lines]);
  const select = (
    label: string,
    value: string,
    options: string[][],
    changes: (value: string) => Record<string, string | number | null>,
  ): JSX.Element => (
    <label>
      {label}{' '}
      <select value={value} onChange={(event) => goTo({ ...changes(event.currentTarget.value), page: null })}>
        {options.map(([option, text = option]) => (
          <option key={option} value={option}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
  const [first = '', second = first] = sides.map((side) => variants[side]);
  const names = variants.map((name) => [name]);
  const outcomes = [
    ['all', 'all rows'],
    ['disagree', 'where they disagree'],
    ...(scorers.length > 0
      ? [
          ['a', `where ${first} wins`],
          ['b', `where ${second} wins`],
        ]
      : []),
  ];
  return (
    <div class="controls">
      {select('Compare', first, names, (a) => ({ a }))}
      {select('with', second, names, (b) => ({ b }))}
      {scorers.length > 1 &&
        select(
          'by',
          scorers[scorer] ?? '',
          scorers.map((name) => [name]),
          (name) => ({ scorer: name }),
        )}
      {select('Show', outcome, outcomes, (value) => ({
        disagree: value === 'disagree' ? 1 : null,
        wins: value === 'a' || value === 'b' ? value : null,
      }))}
      {(marks.length > 0 || only !== '') &&
        select(
          'Only',
          only,
          [['', 'any trial'], ...marks.map(([mark, count]) => [mark, `${mark.replace(':', ': ')} (${count})`])],
          (mark) => ({ only: mark || null }),
        )}
      <SearchBox label="Search inputs and outputs" resets="page" />
    </div>
  );
}
