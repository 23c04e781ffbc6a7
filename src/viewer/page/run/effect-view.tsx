import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { asText, isObject, type Json } from '../../../base/json.js';
import { plural } from '../../../base/text.js';
import { replyText } from '../../../journal/views/requests.js';
import { dollars } from '../../../report/figures.js';
import { type CallSettings, replyIn, type TraceEffect } from '../../../report/traces/trace.js';
import { isBelow, type ShownMessage, showMessage, splitSent } from '../../calls.js';
import type { Calls } from '../../page-data.js';
import { isCommand, showCommand } from '../../search-texts.js';
import { linkTo } from '../shared/address.js';
import { Scope, useKept } from '../shared/place.js';
import { Passage, Patch, Sought } from '../shared/text.js';
import { Alert, Badge, Fold, useFirst } from '../shared/widgets.js';
import { effectHas } from './activation.js';
import { CallCommands } from './commands.js';

const BATCH = 20;

/** `step` is the number by which a call is linked to, where the page has such links. `linked` is the key in the address. */
type ListProps = { calls: Calls; effects: TraceEffect[]; step?: number; linked?: string | null };

/** While something is sought, only the effects that have it. A link to a key shows those at or below it. */
export function EffectList({ calls, effects, step, linked }: ListProps): JSX.Element {
  const sought = useContext(Sought);
  const isWanted = (effect: TraceEffect): boolean =>
    linked ? isBelow(effect, linked) : sought !== undefined && effectHas(calls, effect, sought);
  const [shown, narrowed, more] = useNarrowed(
    effects,
    isWanted,
    BATCH,
    `${effects[0]?.key} ${linked ?? sought?.source}`,
  );
  return (
    <div>
      {narrowed}
      {shown.map((effect) => (
        <EffectView
          key={effect.key}
          calls={calls}
          effect={effect}
          step={step}
          isLinked={!!linked && isBelow(effect, linked)}
        />
      ))}
      {more}
    </div>
  );
}

/** The start of those that are wanted, or of all if none is. It gives a line that says so, and a button for more. */
export function useNarrowed<Item>(
  all: Item[],
  isWanted: (item: Item) => boolean,
  batch: number,
  name: string,
): [Item[], JSX.Element | false, JSX.Element | false] {
  const [showsAll, showAll] = useKept(`all ${name}`, false);
  const wanted = showsAll ? [] : all.filter(isWanted);
  const [shown, more] = useFirst(wanted.length > 0 ? wanted : all, batch, name);
  const narrowed = wanted.length > 0 && wanted.length < all.length && (
    <p class="muted">
      {wanted.length} of {all.length} here.{' '}
      <button type="button" class="small" onClick={() => showAll(true)}>
        Show all
      </button>
    </p>
  );
  return [shown, narrowed, more];
}

type EffectProps = { calls: Calls; effect: TraceEffect; step?: number; isLinked: boolean };

function EffectView({ calls, effect, step, isLinked }: EffectProps): JSX.Element {
  const {
    key,
    kind,
    label,
    call,
    usage,
    reused,
    durationMs,
    failure,
    request,
    command,
    written,
    retries = [],
  } = effect;
  const reply = replyIn(effect);
  const settings = call && calls.settings[call.settings];
  const facts = [
    !written && !command && (settings?.model ?? label),
    usage && `${usage.inputTokens} tokens in, ${usage.outputTokens} out`,
    usage?.costUsd && dollars(usage.costUsd),
    !reused && `${durationMs} ms`,
  ];
  return (
    <Scope.Provider value={`${useContext(Scope)} ${key}`}>
      <section class={isLinked ? 'effect linked' : 'effect'}>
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
        {splitSent(calls, effect).map(({ isNew, messages }, at) =>
          isNew ? (
            <Messages key={at} messages={messages} />
          ) : (
            <Fold key={at} name={`earlier ${at}`} title={plural(messages.length, 'earlier message')}>
              {() => <Messages messages={messages} />}
            </Fold>
          ),
        )}
        {command && <Passage label="Command" value={showCommand(command)} kind="code" />}
        {request !== undefined && <Passage label="Given" value={request} />}
        {reply?.thinking && <Passage label="Thinking" value={reply.thinking} kind="thinking" />}
        {reply && (
          <Passage label={reply.truncated ? 'Reply, cut off' : 'Reply'} value={replyText(reply)} kind="reply" />
        )}
        {reply?.refusal !== undefined && <Alert>Refused: {reply.refusal}</Alert>}
        {!reply && <EffectValue effect={effect} />}
        {failure && <Alert>{failure.error}</Alert>}
        <div class="extras">
          {settings && <Settings effect={effect} settings={settings} />}
          {kind === 'model' && <CallCommands callKey={key} />}
        </div>
      </section>
    </Scope.Provider>
  );
}

function Messages({ messages }: { messages: ShownMessage[] }): JSX.Element {
  const name = ({ role, name: speaker = '', answers }: ShownMessage): string =>
    answers !== undefined ? `Result of ${answers}` : role === 'user' && !speaker ? 'Prompt' : `${role} ${speaker}`;
  return (
    <>
      {messages.map((message, at) => (
        <Passage key={at} label={name(message)} value={showMessage(message)} files={message.parts} />
      ))}
    </>
  );
}

function Settings({ effect, settings }: { effect: TraceEffect; settings: CallSettings }): JSX.Element {
  const { model, options, schema, tools } = settings;
  const version = effect.answeredBy?.version;
  const list = (): unknown => ({
    model,
    ...(version && { version }),
    ...options,
    seed: effect.call?.seed,
    ...(schema && { schema: JSON.stringify(schema) }),
    ...(tools.length > 0 && { tools }),
  });
  return (
    <Fold name="settings" title={<span class="muted">Settings</span>}>
      {() => <Passage value={list() as Json} kind="code" />}
    </Fold>
  );
}

function EffectValue({ effect }: { effect: TraceEffect }): JSX.Element | null {
  const { kind, value } = effect;
  if (value === undefined || (kind === 'environment' && value === null)) return null;
  if (kind === 'patch') return <Patch text={asText(value)} />;
  if (isCommand(effect) && isObject(value))
    return <Passage label={`Exit ${value.exitCode ?? value.stopped}`} value={value.output} kind="code" />;
  return <Passage label={kind === 'program' ? 'Printed' : undefined} value={value} />;
}
