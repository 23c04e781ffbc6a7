import type { JSX } from 'preact';
import type { Json } from '../../base/json.js';
import { asText, isObject } from '../../base/json.js';
import { clip, plural } from '../../base/text.js';
import type { Action } from '../../journal/percept.js';
import { replyText } from '../../journal/requests.js';
import type { Message } from '../../models/model.js';
import { taintText } from '../../plan/packet.js';
import type { RunTrace, TraceEffect, TraceStep } from '../../report/trace.js';
import { replyIn, sentIn } from '../../report/trace.js';
import { RoleDetails } from './role-details.js';
import { Passage, Patch, WordDiff } from './text.js';
import { Alert, Badge, dollars, Fold, useFirst } from './widgets.js';

export function endingText({ agent, ending }: TraceStep): string {
  if (!ending) return agent.startsWith('(') ? '' : 'stopped here';
  return `${ending.verdict}${ending.to.length > 0 ? ` → ${ending.to.join(', ')}` : ''}`;
}

/** What a call sent since the last reply in its conversation. */
export function newlySent({ messages }: RunTrace, { call }: TraceEffect): Message[] {
  const sent: Message[] = [];
  for (
    let link = messages[call?.message ?? -1];
    link && (link.role !== 'assistant' || sent.length === 0);
    link = messages[link.previous ?? -1]
  )
    sent.unshift(link);
  return sent;
}

export function StepView({ trace, place, link }: { trace: RunTrace; place: number; link?: string }): JSX.Element {
  const step = trace.steps[place] as TraceStep;
  const { agent, activation, from, rejected, percept, ending, output, drafts = [] } = step;
  const [effects, more] = useFirst(
    step.effects.filter(({ kind }) => kind !== 'concept'),
    20,
  );
  const before = trace.steps.findLast(
    (other, at) => at < place && other.agent === agent && other.output !== undefined,
  )?.output;
  // Samples and items are drafts too, but none of them revises the one before.
  const revisions = step.effects.some(({ key }) => /\/(sample|item)\.[1-9]/.test(key)) ? [] : drafts;
  const isReply = output === replyIn(step.effects.at(-1) ?? ({} as TraceEffect))?.text;
  return (
    <article class="step">
      <h3>
        {link ? <a href={link}>Step {place + 1}</a> : `Step ${place + 1}`}: {agent}
        {!agent.startsWith('(') && `, activation ${activation}`}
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
      <RoleDetails trace={trace} step={step} />
      {effects.map((effect) => (
        <EffectView key={effect.key} trace={trace} effect={effect} />
      ))}
      {more}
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

function EffectView({ trace, effect }: { trace: RunTrace; effect: TraceEffect }): JSX.Element {
  const { key, kind, label, call, usage, reused, durationMs, failure, value } = effect;
  const reply = replyIn(effect);
  const sent = sentIn(trace, effect);
  const earlier = sent.slice(0, sent.length - newlySent(trace, effect).length);
  const facts = [
    call ? trace.settings[call.settings]?.model : label,
    usage && `${usage.inputTokens} tokens in, ${usage.outputTokens} out`,
    usage?.costUsd && dollars(usage.costUsd),
    reused ? `from the ${reused}` : `${durationMs} ms`,
  ];
  const shown = (messages: Message[]): JSX.Element[] =>
    messages.map(({ role, name, content, toolCalls = null }, at) => (
      <Passage
        key={at}
        label={role === 'user' ? 'Prompt' : `${role} ${name ?? ''}`}
        value={replyText({ text: content, toolCalls })}
      />
    ));
  return (
    <section class="effect">
      <p class="muted">
        <b>{kind}</b> <code>{key}</code> · {facts.filter(Boolean).join(' · ')}
      </p>
      {earlier.length > 0 && <Fold title={plural(earlier.length, 'earlier message')}>{() => shown(earlier)}</Fold>}
      {shown(sent.slice(earlier.length))}
      {reply?.thinking && <Passage label="Thinking" value={reply.thinking} kind="thinking" />}
      {reply && <Passage label={reply.truncated ? 'Reply, cut off' : 'Reply'} value={replyText(reply)} kind="reply" />}
      {!reply && value !== undefined && <EffectValue kind={kind} value={value} />}
      {failure && <Alert>{failure.error}</Alert>}
    </section>
  );
}

function EffectValue({ kind, value }: { kind: string; value: Json }): JSX.Element {
  if (kind === 'patch') return <Patch text={asText(value)} />;
  if (kind === 'command' && isObject(value))
    return <Passage label={`Exit ${value.exitCode ?? value.stopped}`} value={value.output} kind="code" />;
  return <Passage value={value} />;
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
