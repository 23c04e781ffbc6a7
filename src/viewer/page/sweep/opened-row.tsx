import type { JSX } from 'preact';
import { useContext, useLayoutEffect, useRef } from 'preact/hooks';
import { shellWord } from '../../../base/shell.js';
import { isRight } from '../../../journal/trial-scores.js';
import type { Cell, Line, Transcript, TrialsSummary } from '../../page-data.js';
import { findMarked, findOpenedSides, type TrialFilter } from '../../table/filter.js';
import { findCellScore, hasBegun } from '../../table/trial-table.js';
import { EnvironmentView } from '../run/environment-view.js';
import { Verdicts } from '../run/scenario-view.js';
import { SideBySide } from '../run/side-by-side.js';
import { linkTo, readAddress, takeBack } from '../shared/address.js';
import { Scope, useKept } from '../shared/place.js';
import { RecordLink } from '../shared/provenance.js';
import { Source, useAnswer } from '../shared/source.js';
import { Passage } from '../shared/text.js';
import { Alert, Command } from '../shared/widgets.js';
import { Mark, ScoreView } from './score-view.js';

type Props = { summary: TrialsSummary; filter: TrialFilter };

/** The row that the address names. */
export function OpenedRow({ summary, filter }: Props): JSX.Element {
  const address = readAddress();
  const place = address.get('line') ?? '';
  const sides = findOpenedSides(address, summary);
  const names = sides.map((side) => summary.variants[side] as string);
  const asked = useAnswer('line', [
    ['line', place],
    ['a', names[0] ?? ''],
    ['b', names.at(-1) ?? ''],
  ]);
  const line = asked.isStale ? undefined : asked.value;
  // A narrow screen has room for one side at a time.
  const [shown, show] = useKept(
    `side ${place} ${address.get('show')}`,
    Math.max(0, names.indexOf(address.get('show') ?? address.get('wrong') ?? '')),
  );
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opened = dialog.current;
    opened?.showModal();
    // Closing it gives the focus back to the row's link.
    return () => opened?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      onClose={() => readAddress().has('line') && takeBack('line', 'show')}
      aria-label={`Row ${line?.row ?? ''}`}
      data-side={shown}
    >
      <div class="dialog-head">
        <h2>{line ? `Row ${line.row}, ${summary.hasReruns ? 'rerun' : 'repeat'} ${line.repeat}` : 'Row'}</h2>
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
        {sides.length > 1 && (
          <div class="sides">
            {sides.map((side, at) => (
              <button key={side} type="button" aria-pressed={at === shown} onClick={() => show(at)}>
                {line && <Mark cell={line.trials[side]} scorer={filter.scorer} />} {names[at]}
              </button>
            ))}
          </div>
        )}
      </div>
      {asked.error && <Alert>{asked.error}</Alert>}
      {line && (
        <Scope.Provider value={`line ${place}`}>
          <RowView line={line} place={place} sides={sides} summary={summary} filter={filter} />
        </Scope.Provider>
      )}
    </dialog>
  );
}

function RowView({
  line,
  place,
  sides,
  summary,
  filter,
}: Props & { line: Line; place: string; sides: number[] }): JSX.Element {
  const { variants, scorers, columns, takesWhy } = summary;
  const ask = (side: number | undefined): string[][] | undefined =>
    side === undefined
      ? undefined
      : [
          ['line', place],
          ['variant', variants[side] as string],
        ];
  const answers = [useAnswer('transcript', ask(sides[0])), useAnswer('transcript', ask(sides[1]))];
  const shown = sides.map((side, at) => {
    const cell = line.trials[side] as Cell;
    const transcript = (!answers[at]?.isStale && answers[at]?.value) || undefined;
    const isScore = cell.scores?.[filter.scorer]?.isIdle !== true;
    const run = {
      journal: cell.journal,
      takesWhy: takesWhy && !isRight(findCellScore(cell, filter.scorer) ?? 0),
      scorer: scorers.length > 1 && isScore ? scorers[filter.scorer] : undefined,
    };
    return { name: variants[side] as string, cell, transcript, trace: transcript?.trace, run };
  });
  const problem = answers[0]?.error ?? answers[1]?.error;
  const unseen = findMarked(line, filter).filter((variant) => !sides.includes(variant));
  return (
    <>
      {unseen.map((variant) => (
        <Alert key={variant}>
          <a href={linkTo({ show: variants[variant] ?? null })} data-replaces>
            {variants[variant]}
          </a>{' '}
          has {filter.only.replace(':', ': ')}. {line.trials[variant]?.error}
        </Alert>
      ))}
      <Passage label="Input" value={line.input} files={line.files} />
      {line.gold !== null && <Passage label="Gold" value={line.gold} kind="gold" />}
      {columns.length > 0 && (
        <p class="muted">{columns.map((column, at) => `${column}: ${line.groups[at]}`).join(' · ')}</p>
      )}
      {problem && <Alert>{problem}</Alert>}
      <div class="pair">
        {shown.map(({ name, cell, transcript }) => (
          <div key={name}>
            <h3>
              {name} <Mark cell={cell} scorer={filter.scorer} />
            </h3>
            {hasBegun(cell) && (
              <Scope.Provider value={`line ${place} ${name}`}>
                <TrialView cell={cell} summary={summary} transcript={transcript} />
              </Scope.Provider>
            )}
          </div>
        ))}
      </div>
      <SideBySide sides={shown} from={0} />
    </>
  );
}

type TrialProps = { cell: Cell; summary: TrialsSummary; transcript: Transcript | undefined };

function TrialView({ cell, summary: { scorers }, transcript }: TrialProps): JSX.Element {
  const { damage, error, scores, trace, journal, status } = cell;
  const { isWorkbench } = useContext(Source);
  const result = transcript?.trace.result;
  return (
    <>
      {damage && <Alert>{damage}</Alert>}
      {error && <Alert>{error}</Alert>}
      {scorers.map((name, at) => (
        <ScoreView key={name} name={name} score={scores?.[at] ?? undefined} judging={transcript?.judging} />
      ))}
      {result?.scenario ? (
        <Verdicts report={result.scenario} ended={result} />
      ) : (
        <Passage
          label={status === 'running' ? 'Output so far' : 'Output'}
          value={result?.output ?? cell.output}
          kind="reply"
        />
      )}
      <EnvironmentView left={transcript?.trace.environment} />
      {(transcript || !damage) && (
        <p class="muted">
          {trace === null ? 'Its transcript is left out. To open it' : 'As a page of its own'}:{' '}
          {isWorkbench ? <RecordLink path={journal} /> : <Command text={`view ${shellWord(journal)}`} />}
        </p>
      )}
    </>
  );
}
