import type { JSX } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { asText, isObject, type Json } from '../../base/json.js';
import { plural } from '../../base/text.js';
import { replyText } from '../../journal/requests.js';
import type { Message } from '../../models/model.js';
import { dollars } from '../../report/figures.js';
import { replyIn, sentIn, type TraceEffect } from '../../report/trace.js';
import type { Calls } from '../page-data.js';
import { linkTo } from './address.js';
import { effectHas, innerPlaceOf, newlySent } from './calls.js';
import { Passage, Patch, Sought } from './text.js';
import { Alert, Badge, Fold, useFirst } from './widgets.js';

const BATCH = 20;

/** `step` is the number by which a call is linked to, where the page has such links. `linked` is the key in the address. */
type ListProps = { calls: Calls; effects: TraceEffect[]; step?: number; linked?: string | null };

/** While something is sought, only the effects that have it. A link to a key shows those at or below it. */
export function EffectList({ calls, effects, step, linked }: ListProps): JSX.Element {
  const sought = useContext(Sought);
  const [showsAll, showAll] = useState(false);
  const isWanted = (effect: TraceEffect): boolean =>
    linked ? isBelow(effect, linked) : sought !== '' && effectHas(calls, effect, sought);
  const wanted = showsAll ? [] : effects.filter(isWanted);
  const [shown, more] = useFirst(wanted.length > 0 ? wanted : effects, BATCH);
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const hit = wanted.length > 0 && step !== undefined && (list.current?.querySelector('mark') ?? list.current);
    // After the pane has scrolled to its own top.
    if (hit) requestAnimationFrame(() => hit.scrollIntoView({ block: hit === list.current ? 'start' : 'nearest' }));
  }, [sought, linked]);
  return (
    <div ref={list}>
      {wanted.length > 0 && wanted.length < effects.length && (
        <p class="muted">
          {wanted.length} of {effects.length} here.{' '}
          <button type="button" class="small" onClick={() => showAll(true)}>
            Show all
          </button>
        </p>
      )}
      {shown.map((effect) => (
        <EffectView key={effect.key} calls={calls} effect={effect} step={step} />
      ))}
      {more}
    </div>
  );
}

export function isBelow({ key }: TraceEffect, above: string): boolean {
  return key === above || key.startsWith(`${above}/`);
}

function EffectView({ calls, effect, step }: { calls: Calls; effect: TraceEffect; step?: number }): JSX.Element {
  const { key, kind, label, call, usage, reused, durationMs, failure, value, request, written, retries = [] } = effect;
  const reply = replyIn(effect);
  const fresh = newlySent(calls, effect);
  const earlier = sentIn(calls, effect).filter((message) => !fresh.includes(message));
  const settings = call && calls.settings[call.settings];
  const facts = [
    !written && (settings?.model ?? label),
    usage && `${usage.inputTokens} tokens in, ${usage.outputTokens} out`,
    usage?.costUsd && dollars(usage.costUsd),
    !reused && `${durationMs} ms`,
  ];
  const shown = (messages: Message[]): JSX.Element[] =>
    messages.map(({ role, name, content, parts, toolCalls = null }, at) => (
      <Passage
        key={at}
        label={role === 'user' ? 'Prompt' : `${role} ${name ?? ''}`}
        value={replyText({ text: content, toolCalls })}
        files={parts}
      />
    ));
  return (
    <section class="effect">
      {innerPlaceOf(effect) && (
        <p class="inner">
          <b>{innerPlaceOf(effect)}</b>
        </p>
      )}
      <p class="muted">
        <b>{kind}</b>{' '}
        {step === undefined ? (
          <code>{key}</code>
        ) : (
          <a href={linkTo({ step, call: key })}>
            <code>{key}</code>
          </a>
        )}{' '}
        · {facts.filter(Boolean).join(' · ')} {reused && <span class="badge reused">reused from the {reused}</span>}
        {written && <Badge tone="warn">written by a person</Badge>}
      </p>
      {retries.map(({ error, delayMs }, at) => (
        <p key={at} class="retry muted">
          <Badge tone="warn">try {at + 1} failed</Badge> {error} It waited {Math.round(delayMs) / 1000} s.
        </p>
      ))}
      {earlier.length > 0 && <Fold title={plural(earlier.length, 'earlier message')}>{() => shown(earlier)}</Fold>}
      {shown(fresh)}
      {request !== undefined && <Passage label="Given" value={request} />}
      {reply?.thinking && <Passage label="Thinking" value={reply.thinking} kind="thinking" />}
      {reply && <Passage label={reply.truncated ? 'Reply, cut off' : 'Reply'} value={replyText(reply)} kind="reply" />}
      {reply?.refusal !== undefined && <Alert>Refused: {reply.refusal}</Alert>}
      {!reply && value !== undefined && <EffectValue kind={kind} value={value} />}
      {failure && <Alert>{failure.error}</Alert>}
      {settings && (
        <Fold title={<span class="muted">Settings</span>}>
          {() => {
            const { model, options, schema, tools } = settings;
            const version = effect.answeredBy?.version;
            const all = {
              model,
              ...(version && { version }),
              ...options,
              seed: call.seed,
              ...(schema && { schema: JSON.stringify(schema) }),
              ...(tools.length > 0 && { tools }),
            };
            return <Passage value={all as Json} kind="code" />;
          }}
        </Fold>
      )}
    </section>
  );
}

function EffectValue({ kind, value }: { kind: string; value: Json }): JSX.Element | null {
  if (kind === 'patch') return <Patch text={asText(value)} />;
  if (kind === 'environment' && value === null) return null;
  if (['command', 'environment'].includes(kind) && isObject(value))
    return <Passage label={`Exit ${value.exitCode ?? value.stopped}`} value={value.output} kind="code" />;
  return <Passage label={kind === 'program' ? 'Printed' : undefined} value={value} />;
}
