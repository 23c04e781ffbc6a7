import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../base/text.js';
import type { SweepReport } from '../../experiment/report-types.js';
import type { RunTrace } from '../../report/trace.js';
import type { Cell, Line } from '../page-data.js';
import { goTo, linkTo, useAddress } from './address.js';
import { SideBySide } from './pair-page.js';
import { usePart } from './parts.js';
import { Verdicts } from './scenario-view.js';
import { Passage } from './text.js';
import { Alert, Badge, StatusBadge, Table } from './widgets.js';

/** The table of trials. One row at a time opens, with two variants side by side. */
export function Trials({ report: { variants, comparisons, repeats } }: { report: SweepReport }): JSX.Element {
  const lines = usePart<Line[]>(0);
  const address = useAddress();
  const [sought, seek] = useState('');
  const names = variants.map(({ name }) => name);
  const scorers = Object.keys(variants[0]?.scores ?? {});
  const chosen = (key: string, among: string[], otherwise?: string): number =>
    Math.max(0, among.indexOf(address.get(key) ?? otherwise ?? ''));
  const sides = [
    ...new Set([chosen('a', names, comparisons[0]?.baseline), chosen('b', names, comparisons[0]?.variant)]),
  ];
  const scorer = chosen('scorer', scorers);
  const onlyDisputed = address.has('disagree');
  if (!lines) return <p class="muted">Unpacking the trials…</p>;

  const isDisputed = ({ trials }: Line): boolean => {
    const [one, other] = sides.map((side) =>
      scorers.length > 0 ? trials[side]?.scores?.[scorer] : trials[side]?.output,
    );
    return one !== undefined && other !== undefined && one !== other;
  };
  const isSought = ({ row, input, trials }: Line): boolean =>
    [row, input, ...sides.map((side) => trials[side]?.output)].join('\n').toLowerCase().includes(sought);
  const rows = lines.flatMap((line, place) =>
    (!onlyDisputed || isDisputed(line)) && isSought(line) ? [{ line, place }] : [],
  );
  const opened = lines[Number(address.get('line') ?? 0) - 1];
  const select = (label: string, key: string, among: string[], value: number | undefined): JSX.Element => (
    <label>
      {label}{' '}
      <select value={among[value ?? 0]} onChange={(event) => goTo({ [key]: event.currentTarget.value })}>
        {among.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
  const cellOf = (cell: Cell | null | undefined): JSX.Element => (
    <>
      <Mark cell={cell} scorer={scorer} /> {cell && !cell.trace && '† '}
      <span class="clamped">{cell?.output}</span>
    </>
  );
  return (
    <>
      <div class="controls">
        {select('Compare', 'a', names, sides[0])}
        {select('with', 'b', names, sides.at(-1))}
        {scorers.length > 1 && select('by', 'scorer', scorers, scorer)}
        <label>
          <input type="checkbox" checked={onlyDisputed} onChange={() => goTo({ disagree: onlyDisputed ? null : 1 })} />{' '}
          only where they disagree
        </label>
        <input
          type="search"
          placeholder="Search this table"
          aria-label="Search this table"
          onInput={(event) => seek(event.currentTarget.value.trim().toLowerCase())}
        />
      </div>
      <p class="muted" id="count" aria-live="polite">
        {rows.length} of {plural(lines.length, 'row')}
      </p>
      <div id="trials">
        <Table
          head={['row', 'input', ...sides.map((side) => names[side] ?? '')]}
          rows={rows.map(({ line, place }) => [
            <a key="row" href={linkTo({ line: place + 1 })}>
              row {line.row}
              {repeats > 1 && `, repeat ${line.repeat}`}
            </a>,
            <span key="input" class="clamped">
              {line.input}
            </span>,
            ...sides.map((side) => cellOf(line.trials[side])),
          ])}
        />
      </div>
      {opened && (
        <OpenedRow
          key={address.get('line')}
          line={opened}
          sides={sides}
          names={sides.map((side) => names[side] ?? '')}
          scorer={scorer}
        />
      )}
    </>
  );
}

function Mark({ cell, scorer }: { cell: Cell | null | undefined; scorer: number }): JSX.Element {
  const score = cell?.scores?.[scorer];
  if (score === undefined) return <StatusBadge status={cell?.status ?? 'not started'} />;
  const text = `${Number(score.toPrecision(3))}${cell?.status === 'completed' ? '' : `, ${cell?.status}`}`;
  return score === 0 || score === 1 ? (
    <Badge tone={score === 1 ? 'good' : 'bad'}>{text}</Badge>
  ) : (
    <span class="badge">{text}</span>
  );
}

function useTrace(cell: Cell | null | undefined): RunTrace | undefined {
  return usePart<RunTrace[]>(cell?.trace?.[0])?.[cell?.trace?.[1] ?? 0];
}

function OpenedRow({
  line,
  sides,
  names,
  scorer,
}: {
  line: Line;
  sides: number[];
  names: string[];
  scorer: number;
}): JSX.Element {
  const cells = sides.map((side) => line.trials[side]);
  const traces = [useTrace(cells[0]), useTrace(cells[1])].slice(0, cells.length);
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} onClose={() => goTo({ line: null })} aria-label={`Row ${line.row}`}>
      <h2>
        Row {line.row}, repeat {line.repeat}{' '}
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </h2>
      <Passage label="Input" value={traces.find(Boolean)?.input ?? line.input} />
      {line.gold !== null && <Passage label="Gold" value={line.gold} />}
      <div class="pair">
        {cells.map((cell, side) => {
          const { error, output, scenario } = traces[side]?.result ?? {};
          return (
            <div key={side}>
              <h3>
                {names[side]} <Mark cell={cell} scorer={scorer} />
              </h3>
              {error && <Alert>{error}</Alert>}
              {scenario ? (
                <Verdicts report={scenario} />
              ) : (
                cell && <Passage label="Output" value={output ?? cell.output} kind="reply" />
              )}
              {cell && (
                <p class="muted">
                  {cell.trace ? 'As a page of its own' : 'Its transcript is left out. To open it'}, in the folder of the
                  journals: <code>sim-agent view {cell.journal}</code>
                </p>
              )}
            </div>
          );
        })}
      </div>
      <SideBySide names={names} traces={traces} from={0} />
    </dialog>
  );
}
