import type { JSX } from 'preact';
import { asText } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { Action } from '../../journal/percept.js';
import { taintText } from '../../plan/packet.js';
import type { RunTrace, TraceStep } from '../../report/trace.js';
import { replyIn } from '../../report/trace.js';
import { useAddress } from './address.js';
import { shownEffects } from './calls.js';
import { EffectList } from './effect-view.js';
import { RoleDetails } from './role-details.js';
import { Passage } from './text.js';
import { Badge } from './widgets.js';
import { WordDiff } from './word-diff.js';

export function endingText({ agent, ending }: TraceStep): string {
  if (!ending) return agent.startsWith('(') ? '' : 'stopped here';
  return `${ending.verdict}${ending.to.length > 0 ? ` → ${ending.to.join(', ')}` : ''}`;
}

export function StepView({ trace, place, link }: { trace: RunTrace; place: number; link?: string }): JSX.Element {
  const step = trace.steps[place] as TraceStep;
  const { agent, activation, round, from, rejected, percept, ending, output, drafts = [] } = step;
  const linked = useAddress().get('call');
  const before = trace.steps.findLast(
    (other, at) => at < place && other.agent === agent && other.output !== undefined,
  )?.output;
  // Samples and items are drafts too, but none of them revises the one before.
  const revisions = step.effects.some(({ key }) => /\/(sample|item)\.[1-9]/.test(key)) ? [] : drafts;
  const last = step.effects.at(-1);
  const isReply = last && output === (last.kind === 'program' ? last.value : replyIn(last)?.text);
  return (
    <article class="step">
      <h3>
        {link ? <a href={link}>Step {place + 1}</a> : `Step ${place + 1}`}: {agent}
        {round !== undefined ? `, round ${round}` : !agent.startsWith('(') && `, activation ${activation}`}
      </h3>
      <p>
        {from && (
          <span class="muted">
            {rejected ? 'sent back by' : 'after'} {from} ·{' '}
          </span>
        )}
        <b class="verdict">{endingText(step)}</b>{' '}
        {ending && ending.taints.length > 0 && <Badge tone="warn">{taintText(ending.taints)}</Badge>}
      </p>
      {percept && <Passage label={`Percept (${percept.source})`} value={percept.text} />}
      {ending?.critique && <Passage label="Critique" value={ending.critique} />}
      <RoleDetails trace={trace} step={step} number={link ? place + 1 : undefined} />
      <EffectList
        key={linked}
        calls={trace}
        effects={shownEffects(trace, step)}
        step={link ? place + 1 : undefined}
        linked={link && linked}
      />
      {step.actions.map((action, at) => (
        <ActionView key={at} action={action} />
      ))}
      {output !== undefined && !isReply && <Passage label="Output" value={output} kind="reply" />}
      {revisions.slice(1).map((draft, at) => (
        <WordDiff key={at} label={`Revision ${at + 1}`} before={revisions[at] ?? null} after={draft} />
      ))}
      {before !== undefined && output !== undefined && (
        <WordDiff label="Against the draft before" before={before} after={output} />
      )}
    </article>
  );
}

export function ActionView({ action }: { action: Action }): JSX.Element {
  const { tool, arguments: given, output, success, blocked, invalid } = action;
  if (tool === 'respond' && !invalid) return <Passage label="Responds" value={output} kind="reply" />;
  return (
    <div class="action">
      <p>
        <Badge tone={success ? 'good' : 'bad'}>
          {blocked ? 'blocked' : invalid ? 'not valid' : success ? 'ran' : 'failed'}
        </Badge>{' '}
        <b>{tool}</b> <code>{clip(asText(given), 2000)}</code>
      </p>
      <Passage value={output} kind="code" />
    </div>
  );
}
