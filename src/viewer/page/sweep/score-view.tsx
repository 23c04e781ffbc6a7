import type { JSX } from 'preact';
import type { Score } from '../../../journal/schemas/score-shapes.js';
import { findDoubt } from '../../../journal/trial-scores.js';
import { CAUSES } from '../../../report/sections/doubt-text.js';
import type { Calls, Cell } from '../../page-data.js';
import { EffectList } from '../run/effect-view.js';
import { Passage } from '../shared/text.js';
import { Badge, Fold, StatusBadge, scoreText } from '../shared/widgets.js';

/** A trial's score, or else its class, or else why it has neither. */
export function Mark({ cell, scorer }: { cell: Cell | undefined; scorer: number }): JSX.Element {
  const given = cell?.scores?.[scorer] ?? undefined;
  const score = given?.isIdle ? undefined : given?.score;
  if (cell?.damage) return <Badge tone="warn">{score !== undefined && `${scoreText(score)}, `}damaged</Badge>;
  if (given?.isIdle || cell?.status === 'not needed')
    return <span class="badge">{given ? (given.class ?? 'no score due') : cell?.status}</span>;
  if (score === undefined) return <StatusBadge status={cell?.status ?? 'not started'} />;
  // A trial with this score is unfinished only for another scorer.
  const isCut = cell?.status === 'failed' || cell?.status === 'limit';
  const note = (isCut ? `, ${cell.status}` : '') + (findDoubt(given) ? ', doubtful' : '');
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

type Props = { name: string; score: Score | undefined; judging: Calls | undefined };

export function ScoreView({ name, score, judging }: Props): JSX.Element {
  const effects =
    judging?.steps.flatMap((step) => (step.agent === name ? step.effects : [])).filter(({ kind }) => kind !== 'math') ??
    [];
  const doubt = findDoubt(score);
  const notes = [
    score?.counted === 'unparsed' && 'no answer could be read',
    score?.counted === 'inferred' && 'inferred from the prose',
    score?.overridden && 'overridden',
    score?.steps && `at each step: ${score.steps.map(scoreText).join(' ')}`,
  ];
  return (
    <div class="score">
      {score && (!score.isIdle || score.class !== undefined) && (
        <p>
          <b>{name}</b> {score.isIdle ? <span class="badge">{score.class}</span> : <ScoreBadge score={score.score} />}{' '}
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
