import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { plural } from '../../../base/text.js';
import type { Cell, TablePage, TrialsSummary } from '../../page-data.js';
import { findMarked, isTableKey, parseFilter, type TrialFilter } from '../../table/filter.js';
import { linkTo, readAddress, useArrival } from '../shared/address.js';
import { useAnswer } from '../shared/source.js';
import { Marked } from '../shared/text.js';
import { Alert, bringIntoView, Table } from '../shared/widgets.js';
import { OpenedRow } from './opened-row.js';
import { Mark } from './score-view.js';
import { TrialControls } from './trial-controls.js';

/** The table of trials. One row at a time opens, with two variants side by side. */
export function Trials({ summary }: { summary: TrialsSummary }): JSX.Element {
  const { leftOut = 0, maxMegabytes, cutAt } = summary.held ?? {};
  const address = readAddress();
  const keys = [...address].filter(([key]) => isTableKey(key));
  const filter = parseFilter(address, summary);
  const { value: table, error, isStale } = useAnswer('table', keys);
  // These take every trial, so the first page goes before them.
  const choices = useAnswer('choices', table && []).value;
  // The rows that are shown keep their own filter until the next ones have come.
  const shownFilter = useRef(filter);
  if (!isStale) shownFilter.current = filter;
  const heading = useRef<HTMLHeadingElement>(null);
  useArrival(true, () => {
    if (keys.length === 0 || address.has('line')) return;
    bringIntoView(heading.current);
    heading.current?.focus({ preventScroll: true });
  });
  return (
    <section id="table" class="fills">
      <h2 ref={heading} tabIndex={-1}>
        {summary.hasReruns ? 'Reruns' : 'Trials'}
      </h2>
      {leftOut > 0 && (
        <p id="left-out">
          To keep this file small, it holds {maxMegabytes} MB of transcripts, first those of rows with a fault or a
          disagreement. It leaves out {plural(leftOut, 'trial')}, marked † below. The workbench has them all, and
          searches them: <code>sim-agent view</code>
        </p>
      )}
      {cutAt !== undefined && (
        <p class="muted">This file has the first {cutAt.toLocaleString('en')} characters of each input.</p>
      )}
      {filter.unknown.map((what) => (
        <Alert key={what}>This sweep has no {what}, so the table leaves that part of the address out.</Alert>
      ))}
      <TrialControls summary={summary} filter={filter} choices={choices} />
      {error && <Alert>{error}</Alert>}
      <p class="muted" id="count" aria-live="polite">
        {table && !isStale
          ? describeCount(table, summary)
          : error
            ? ''
            : filter.sought
              ? 'Searching…'
              : 'Reading the trials…'}
      </p>
      {table && <TrialRows table={table} summary={summary} filter={shownFilter.current} isStale={isStale} />}
      {address.has('line') && <OpenedRow summary={summary} filter={filter} />}
    </section>
  );
}

function describeCount({ rows, trials }: TablePage, summary: TrialsSummary): string {
  const ofRows = `${rows} of ${plural(summary.rows, 'row')}`;
  return trials === undefined ? ofRows : `${plural(trials, 'trial')}, in ${ofRows}`;
}

type RowsProps = { table: TablePage; summary: TrialsSummary; filter: TrialFilter; isStale: boolean };

function TrialRows({ table: { lines, page, pages }, summary, filter, isStale }: RowsProps): JSX.Element {
  const { variants, repeats, hasReruns } = summary;
  const { sides, scorer, only, sought } = filter;
  const clamp = (text: string): JSX.Element => (
    <span class="clamped" dir="auto">
      <Marked text={text} />
    </span>
  );
  const showCell = (cell: Cell | undefined): JSX.Element => (
    <>
      <Mark cell={cell} scorer={scorer} /> {cell?.trace === null && !cell.damage && '† '}
      {clamp(cell?.damage ?? (cell?.output || cell?.error) ?? '')}
    </>
  );
  /** Each variant's name opens the row with that one in it. */
  const showNotes = (place: number, notes: { variant?: number; text?: string }[]): JSX.Element[] =>
    notes.map(({ variant, text = '' }, at) => (
      <div key={at} class="marked">
        {variant !== undefined && (
          <a href={linkTo({ line: place + 1, show: variants[variant] ?? null })}>{variants[variant]}</a>
        )}
        {variant !== undefined && text !== '' && ': '}
        <Marked text={text} />
      </div>
    ));
  const rows = lines.map((line) => [
    <a key="row" class="row" href={linkTo({ line: line.place + 1 })}>
      row {line.row}
      {repeats > 1 && `, ${hasReruns ? 'rerun' : 'repeat'} ${line.repeat}`}
    </a>,
    hasReruns ? line.groups.at(-1) : clamp(line.input),
    ...sides.map((side) => showCell(line.trials[side])),
    ...(only === ''
      ? []
      : [
          showNotes(
            line.place,
            findMarked(line, filter).map((variant) => ({
              variant,
              text: line.trials[variant]?.damage ?? line.trials[variant]?.error,
            })),
          ),
        ]),
    ...(sought === ''
      ? []
      : [
          showNotes(
            line.place,
            line.hits.map(({ variant, excerpt }) => ({ variant, text: excerpt })),
          ),
        ]),
  ]);
  const head = [
    'row',
    hasReruns ? 'calls kept' : 'input',
    ...sides.map((side) => variants[side] ?? ''),
    ...(only === '' ? [] : [only.replace(':', ': ')]),
    ...(sought === '' ? [] : ['found']),
  ];
  return (
    <>
      <div id="trials" class="cards" aria-busy={isStale}>
        {rows.length > 0 ? <Table head={head} rows={rows} /> : <p>No row passes all of these filters.</p>}
      </div>
      {pages > 1 && (
        <nav class="controls" aria-label="Pages">
          {page > 1 && <a href={linkTo({ page: page - 1 })}>← Earlier rows</a>} page {page} of {pages}{' '}
          {page < pages && <a href={linkTo({ page: page + 1 })}>Later rows →</a>}
        </nav>
      )}
    </>
  );
}
