import { createContext, type JSX } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { clip } from '../../../base/text.js';
import { Key } from '../../../journal/key.js';
import type { Action } from '../../../journal/percept.js';
import { taintText } from '../../../plan/packet.js';
import { readable } from '../../../records/readable.js';
import { type RunTrace, replyIn, type TraceStep } from '../../../report/traces/trace.js';
import { isBelow, listShownEffects } from '../../calls.js';
import { showAction } from '../../search-texts.js';
import { linkTo } from '../shared/address.js';
import { Scope } from '../shared/place.js';
import { Marked, Passage, Sought } from '../shared/text.js';
import { Badge } from '../shared/widgets.js';
import { WordDiff } from '../shared/word-diff.js';
import { type Activation, effectHas, findActivation, nestActivations } from './activation.js';
import { EffectList, useNarrowed } from './effect-view.js';
import { RoleDetails } from './role-details.js';

const INNER_BATCH = 20;

/** The key of the call, or of the part of a step, that the page is about. */
export const LinkedCall = createContext<string | null>(null);

export function endingText({ agent, ending }: Pick<TraceStep, 'agent' | 'ending'>): string {
  if (!ending) return agent.startsWith('(') ? '' : 'not ended';
  return `${ending.verdict}${ending.to.length > 0 ? ` → ${ending.to.join(', ')}` : ''}`;
}

/** Says how many of its calls were reused, if any was. */
export function Reuse({ effects }: Pick<TraceStep, 'effects'>): JSX.Element | null {
  const hasCalls = effects.some(({ kind, reused }) => kind === 'model' && reused);
  const own = effects.filter(({ kind }) => (kind === 'model') === hasCalls && kind !== 'hook');
  const count = own.filter(({ reused }) => reused).length;
  if (count === 0) return null;
  return (
    <span class="badge reused">
      {own.length === 1 ? 'reused' : `${count} of ${own.length} ${hasCalls ? 'calls' : 'effects'} reused`}
    </span>
  );
}

/** With `isLinked`, the address can name it and its calls. */
export function StepView({
  trace,
  place,
  isLinked = false,
}: {
  trace: RunTrace;
  place: number;
  isLinked?: boolean;
}): JSX.Element {
  const step = trace.steps[place] as TraceStep;
  const { agent, activation, round, percept, output, drafts = [] } = step;
  const own = findActivation(trace, place, isLinked);
  const nested = useMemo(() => nestActivations(step, own.number), [step]);
  const findEarlier = (name: string): Activation | undefined => findEarlierStep(trace, place, name, isLinked);
  const before = findEarlier(agent)?.output;
  // Samples and items are drafts too, but none of them revises the one before.
  const revisions = step.effects.some(({ key }) => /\/(sample|item)\.[1-9]/.test(key)) ? [] : drafts;
  return (
    <Scope.Provider value={`${useContext(Scope)} ${place}`}>
      <article class="step">
        <h3>
          {isLinked ? <a href={linkTo({ step: place + 1, call: null })}>Step {place + 1}</a> : `Step ${place + 1}`}:{' '}
          {agent}
          {round !== undefined ? `, round ${round}` : !agent.startsWith('(') && `, activation ${activation}`}
        </h3>
        <Ending of={own} />
        {percept && <Passage label={`Percept (${percept.source})`} value={percept.text} />}
        <Work trace={trace} own={own} nested={nested} findEarlier={findEarlier} />
        {step.actions.map((action, at) => (
          <ActionView key={at} action={action} />
        ))}
        <Output of={own} />
        {revisions.slice(1).map((draft, at) => (
          <WordDiff key={at} label={`Revision ${at + 1}`} before={revisions[at] ?? null} after={draft} />
        ))}
        {before !== undefined && output !== undefined && (
          <WordDiff label="Against the draft before" before={before} after={output} />
        )}
      </article>
    </Scope.Provider>
  );
}

/** An agent's last activation before this place that made something. */
export function findEarlierStep(
  trace: RunTrace,
  place: number,
  name: string,
  isLinked: boolean,
): Activation | undefined {
  const found = trace.steps.findLastIndex(
    ({ agent, output }, at) => at < place && agent === name && output !== undefined,
  );
  return found < 0 ? undefined : findActivation(trace, found, isLinked);
}

function Ending({ of }: { of: Activation }): JSX.Element {
  const { from, rejected, ending } = of;
  return (
    <>
      <p>
        {from && (
          <span class="muted">
            {rejected ? 'sent back by' : 'after'} {from} ·{' '}
          </span>
        )}
        <b class="verdict">{endingText(of)}</b>{' '}
        {ending && ending.taints.length > 0 && <Badge tone="warn">{taintText(ending.taints)}</Badge>}{' '}
        {of.effects.length > 1 && <Reuse effects={of.effects} />}
      </p>
      {ending?.critique && <Passage label="Critique" value={ending.critique} />}
    </>
  );
}

/** Unless its last effect has just shown it. */
function Output({ of: { output, effects } }: { of: Activation }): JSX.Element | null {
  const last = effects.at(-1);
  const isReply = last && output === (last.kind === 'program' ? last.value : replyIn(last)?.text);
  return output === undefined || isReply ? null : <Passage label="Output" value={output} kind="reply" />;
}

type WorkProps = {
  trace: RunTrace;
  own: Activation;
  nested: Map<string, Activation[]>;
  findEarlier(agent: string): Activation | undefined;
};

/** What its role shows, its own effects, and the steps of the plans that it ran. */
function Work({ trace, own, nested, findEarlier }: WorkProps): JSX.Element {
  const sought = useContext(Sought);
  const linked = useContext(LinkedCall);
  const within = Key.parse(own.key).isInner ? own.key : '';
  const inner = nested.get(within) ?? [];
  const effects = own.effects.filter(({ key }) => (Key.parse(key).listInner().at(-1) ?? '') === within);
  const isWanted = (step: Activation): boolean =>
    linked
      ? isBelow(step, linked) || isBelow({ key: linked }, step.key)
      : sought !== undefined &&
        (sought.test(readable(step.output)) || step.effects.some((effect) => effectHas(trace, effect, sought)));
  const [shown, narrowed, more] = useNarrowed(
    inner,
    isWanted,
    INNER_BATCH,
    `${own.key} inner ${linked ?? sought?.source}`,
  );
  const findPlan = (step: Activation): string => Key.parse(step.key).parent.text;
  const findBefore = (step: Activation, name: string): Activation | undefined =>
    inner.slice(0, inner.indexOf(step)).findLast((other) => other.agent === name && findPlan(other) === findPlan(step));
  return (
    <>
      <RoleDetails trace={trace} step={own} findEarlier={findEarlier} />
      <EffectList calls={trace} effects={listShownEffects(trace, { effects })} step={own.number} linked={linked} />
      {narrowed}
      {shown.map((step) => (
        <section key={step.key} class={step.key === linked ? 'inner linked' : 'inner'}>
          <h4>
            {step.agent}, activation {step.activation} <span class="muted">in {findPlan(step)}</span>
          </h4>
          <Ending of={step} />
          <Work trace={trace} own={step} nested={nested} findEarlier={(name) => findBefore(step, name)} />
          <Output of={step} />
        </section>
      ))}
      {more}
    </>
  );
}

export function ActionView({ action }: { action: Action }): JSX.Element {
  const { tool, output, success, blocked, invalid } = action;
  if (tool === 'respond' && !invalid) return <Passage label="Responds" value={output} kind="reply" />;
  return (
    <div class="action">
      <p>
        <Badge tone={success ? 'good' : 'bad'}>
          {blocked ? 'blocked' : invalid ? 'not valid' : success ? 'ran' : 'failed'}
        </Badge>{' '}
        <code>
          <Marked text={clip(showAction(action), 2000)} />
        </code>
      </p>
      <Passage value={output} kind="code" />
    </div>
  );
}
