import { Key } from '../../journal/key.js';
import type { RunRecord } from '../../journal/record.js';
import { resolveStored } from '../../records/runs/outputs.js';
import type { SearchTree } from './searches.js';
import type { InnerStep } from './trace.js';

/** The activations of a run's inner plans, by the key of the outer one. Those of one plan stand in their order. */
export function foldInnerSteps(record: RunRecord, searches: Map<string, SearchTree>): Map<string, InnerStep[]> {
  const steps = new Map<string, InnerStep>();
  const add = (key: string, known: Partial<InnerStep> = {}): void => {
    const { agent, activation } = Key.parse(key).doer;
    const view = searches.get(key)?.nodes ?? known.view;
    if (!steps.has(key)) steps.set(key, { key, agent, activation, from: null, rejected: false, ...known, view });
  };
  for (const event of record.conclusions.values()) {
    if (event.type !== 'inner') continue;
    const { key, role, from, rejected, ending, output, details, view } = event;
    add(key, { role, from, rejected, ending, output: output && resolveStored(record, output), details, view });
  }
  // One that never ended is known only by what it did.
  for (const key of [...record.effects.keys(), ...searches.keys()])
    for (const each of Key.parse(key).listInner()) add(each);

  const byOwner = new Map<string, InnerStep[]>();
  for (const step of steps.values()) {
    const owner = Key.parse(step.key).owner.text;
    if (!byOwner.get(owner)?.push(step)) byOwner.set(owner, [step]);
  }
  return byOwner;
}
