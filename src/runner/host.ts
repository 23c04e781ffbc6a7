import type { OuterStep } from '../effects/effects.js';
import type { Gateway } from '../effects/gateway.js';
import { Lane } from '../effects/lane.js';
import { UsageCounter } from '../effects/usage.js';
import type { StepEvent } from '../journal/events.js';
import type { Key } from '../journal/key.js';
import type { Agent, Made, Plan } from '../plan/plan.js';

/** Where a plan's activations take place: in a run of their own, or within a step of another plan. */
export interface Host {
  /** The agent whose plan it is, if it is an inner one. */
  owner?: string;
  open(agent: Agent, activation: number): { key: Key; lane: Lane };
  step(event: StepEvent): void;
  /** Takes what an activation made, and what else its role reports. */
  conclude(key: Key, made: Partial<Made>): void;
}

export function ownHost(gateway: Gateway): Host {
  return {
    open: ({ name, behaviour }) => ({ key: gateway.nextActivation(name), lane: new Lane(name, behaviour.calls) }),
    step: (event) => gateway.step(event),
    conclude: (key, made) => gateway.concluder.endActivation(key, made),
  };
}

/** An inner plan's steps follow from its effects, so only those are journalled. */
export function innerHost(
  { lane, key, hasSameSeeds }: OuterStep,
  { limits, innerCostUsd, finishesOnLimit }: Plan,
): Host {
  const owner = key.doer.agent;
  const own = new UsageCounter({ ...limits, max_cost_usd: innerCostUsd }, finishesOnLimit, owner);
  const usage = [...lane.innerUsage, own];
  return {
    owner,
    open: ({ name, behaviour }, activation) => ({
      key: key.inner(name, activation, hasSameSeeds),
      lane: new Lane(lane.agent, behaviour.calls, new Set(), lane, usage),
    }),
    step: () => {},
    conclude: () => {},
  };
}
