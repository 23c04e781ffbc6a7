import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Score } from '../../journal/score-shapes.js';
import { findDoubt } from '../../journal/trial-scores.js';
import { CAUSES } from '../../report/doubt-text.js';
import type { Calls, Cell, Line, Transcript } from '../page-data.js';
import { goTo } from './address.js';
import { EffectList } from './effect-view.js';
import { EnvironmentView } from './environment-view.js';
import { SideBySide } from './pair-page.js';
import { usePart } from './parts.js';
import { Verdicts } from './scenario-view.js';
import { Passage } from './text.js';
import { Alert, Badge, Fold, StatusBadge, scoreText } from './widgets.js';

export function Mark({ cell, scorer }: { cell: Cell | null | undefined; scorer: number }): JSX.Element {
  const entry = cell?.scores?.[scorer] ?? undefined;
  const score = entry?.score;
  if (cell?.damage) return <Badge tone="warn">{score !== undefined && `${scoreText(score)}, `}damaged</Badge>;
  if (cell?.status === 'dropped') return <span class="badge">not needed by the race</span>;
  if (score === undefined) return <StatusBadge status={cell?.status ?? 'not started'} />;
  // A trial with this score is unfinished only for another scorer.
  const isCut = cell?.status === 'failed' || cell?.status === 'limit';
  const note = (isCut ? `, ${cell.status}` : '') + (findDoubt(entry) ? ', doubtful' : '');
  return <ScoreBadge score={score} note={note} />;
}

function ScoreBadge({ score, note = '' }: { score: number; note?: string }): JSX.Element {
  const text = scoreText(score) + note;
  return score === 0 || score === 1 ? (
    <Badge tone={score === 1 ? 'good' : 'bad'}>{text}</Badge>
  ) : (
    <span class="badge">{text}</span>
  );
}

function useTranscript(cell: Cell | null | undefined): Transcript | undefined {
  return usePart<Transcript[]>(cell?.trace?.[0])?.[cell?.trace?.[1] ?? 0];
}

type Props = { line: Line; sides: number[]; names: string[]; scorers: string[]; scorer: number };

export function OpenedRow({ line, sides, names, scorers, scorer }: Props): JSX.Element {
  const cells = sides.map((side) => line.trials[side]);
  const transcripts = [useTranscript(cells[0]), useTranscript(cells[1])].slice(0, cells.length);
  const traces = transcripts.map((transcript) => transcript?.trace);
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
      <Passage label="Input" value={line.input} files={line.files} />
      {line.gold !== null && <Passage label="Gold" value={line.gold} kind="gold" />}
      {line.marks.length > 0 && <p class="muted">{line.marks.map((mark) => mark.replace(':', ': ')).join(' · ')}</p>}
      <div class="pair">
        {cells.map((cell, side) => (
          <div key={side}>
            <h3>
              {names[side]} <Mark cell={cell} scorer={scorer} />
            </h3>
            {cell && cell.status !== 'dropped' && (
              <TrialView cell={cell} scorers={scorers} transcript={transcripts[side]} />
            )}
          </div>
        ))}
      </div>
      <SideBySide names={names} traces={traces} from={0} />
    </dialog>
  );
}

function TrialView({
  cell,
  scorers,
  transcript,
}: {
  cell: Cell;
  scorers: string[];
  transcript: Transcript | undefined;
}): JSX.Element {
  const { damage, error, scores, trace, journal } = cell;
  const { output, scenario } = transcript?.trace.result ?? {};
  return (
    <>
      {damage && <Alert>{damage}</Alert>}
      {error && <Alert>{error}</Alert>}
      {scorers.map((name, at) => (
        <ScoreView key={name} name={name} score={scores?.[at] ?? undefined} judging={transcript?.judging} />
      ))}
      {scenario ? (
        <Verdicts report={scenario} />
      ) : (
        <Passage label="Output" value={output ?? cell.output} kind="reply" />
      )}
      <EnvironmentView left={transcript?.trace.environment} />
      {(trace || !damage) && (
        <p class="muted">
          {trace ? 'As a page of its own' : 'Its transcript is left out. To open it'}, in the folder of the journals:{' '}
          <code>sim-agent view {journal}</code>
        </p>
      )}
    </>
  );
}

function ScoreView({
  name,
  score,
  judging,
}: {
  name: string;
  score: Score | undefined;
  judging: Calls | undefined;
}): JSX.Element {
  const effects =
    judging?.steps.flatMap((step) => (step.agent === name ? step.effects : [])).filter(({ kind }) => kind !== 'math') ??
    [];
  const doubt = findDoubt(score);
  const notes = [
    score?.counted === 'unparsed' && 'no answer could be read',
    score?.counted === 'inferred' && 'inferred from the prose',
    score?.overridden && 'overridden',
  ];
  return (
    <div class="score">
      {score && (
        <p>
          <b>{name}</b> <ScoreBadge score={score.score} />{' '}
          {score.answer !== undefined && (
            <>
              read as <code class="answer">{score.answer}</code>
            </>
          )}{' '}
          <span class="muted">{notes.filter(Boolean).join(', ')}</span>
        </p>
      )}
      {doubt && (
        <p class="doubt">
          Doubtful, since {CAUSES[doubt.cause].what}. Read as <code class="answer">{doubt.answer}</code>, it would score{' '}
          {scoreText(doubt.score)}.
        </p>
      )}
      {score?.reason && <Passage label="Reason" value={score.reason} />}
      {judging && effects.length > 0 && (
        <Fold title={`What ${name} asked`} open={effects.some(({ kind }) => kind === 'model')}>
          {() => <EffectList calls={judging} effects={effects} />}
        </Fold>
      )}
    </div>
  );
}
