import { Key } from '../../../journal/key.js';
import type { InnerStep, RunTrace, TraceEffect, TraceStep } from '../../../report/traces/trace.js';
import { listNewMessages, showMessage } from '../../calls.js';
import type { Calls } from '../../page-data.js';
import { listEffectTexts, listStepTexts } from '../../search-texts.js';

/** A step of the run's own plan or of an inner one. `effects` has those of the plans within it too. */
export type Activation = InnerStep & {
  effects: TraceEffect[];
  /** That of the run's step, where the page can link to it. */
  number: number | undefined;
};

export function findActivation({ steps, topology }: RunTrace, place: number, isLinked: boolean): Activation {
  const step = steps[place] as TraceStep;
  const role = topology.agents.find(({ name }) => name === step.agent)?.role;
  return { ...step, role, key: Key.of(step.agent, step.activation).text, number: isLinked ? place + 1 : undefined };
}

/** The activations of a step's inner plans, by the key of the one that ran their plan. That is '' for the step itself. */
export function nestActivations(
  { inner = [], effects }: TraceStep,
  number: number | undefined,
): Map<string, Activation[]> {
  const byKey = new Map(inner.map((step) => [step.key, { ...step, effects: [] as TraceEffect[], number }]));
  for (const effect of effects)
    for (const key of Key.parse(effect.key).listInner()) byKey.get(key)?.effects.push(effect);
  const nested = new Map<string, Activation[]>();
  for (const activation of byKey.values()) {
    const outer = Key.parse(activation.key).listInner().at(-2) ?? '';
    if (!nested.get(outer)?.push(activation)) nested.set(outer, [activation]);
  }
  return nested;
}

/** Whether it newly sent, or got, what is sought. */
export function effectHas(calls: Calls, effect: TraceEffect, sought: RegExp): boolean {
  const has = (text: string): boolean => sought.test(text);
  return listEffectTexts(effect).some(has) || listNewMessages(calls, effect).map(showMessage).some(has);
}

/** The places of the steps that have it, or of all if nothing is sought. */
export function findSteps(trace: RunTrace, sought: RegExp | undefined): number[] {
  const has = (step: TraceStep): boolean =>
    !sought ||
    [step.agent, ...listStepTexts(step)].some((text) => sought.test(text)) ||
    step.effects.some((effect) => effectHas(trace, effect, sought));
  return trace.steps.flatMap((step, place) => (has(step) ? place : []));
}
