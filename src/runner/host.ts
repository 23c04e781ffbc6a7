import type { OuterStep } from '../effects/effects.js';
import type { Gateway } from '../effects/gateway.js';
import { Lane } from '../effects/lane.js';
import { UsageCounter } from '../effects/limits/usage.js';
import type { RouteEvent, StepEvent } from '../journal/events.js';
import type { Key } from '../journal/key.js';
import { taintsOf } from '../plan/packet.js';
import type { Agent, Made, Plan } from '../plan/plan.js';

/** Where a plan's activations take place: in a run of their own, or within a step of another plan. */
export interface Host {
  /** The agent whose plan it is, if it is an inner one. */
  owner?: string;
  open(agent: Agent, activation: number): { key: Key; lane: Lane };
  begin(event: ActivationEvent): void;
  end(ended: EndedActivation): void;
}

type ActivationEvent = Extract<StepEvent, { type: 'activation' }>;

/** `made` has its output, and what else its role reports. */
type EndedActivation = { key: Key; role: string; began: ActivationEvent; made: Partial<Made>; route: RouteEvent };

export function ownHost(gateway: Gateway): Host {
  return {
    open: ({ name, behaviour }) => ({ key: gateway.nextActivation(name), lane: new Lane(name, behaviour.calls) }),
    begin: (event) => gateway.step(event),
    end({ key, made, route }) {
      gateway.concluder.endActivation(key, made);
      gateway.step(route);
    },
  };
}

/** An inner plan's steps follow from its effects, so they are journalled as conclusions, outside the digest. */
export function innerHost(
  { gateway, lane, key, hasSameSeeds }: OuterStep,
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
    begin: () => {},
    end({ key: own, role, began: { from, rejected }, made: { output, details }, route: ended }) {
      const { critique, route, to, verdict, packets } = ended;
      const ending = { critique, route, taints: taintsOf(packets), to, verdict };
      gateway.concluder.endInnerActivation({ details, ending, from, key: own.text, rejected, role }, output);
    },
  };
}
