import type { Agent, Move, Plan } from '../plan/plan.js';
import {
  type Activation,
  advance,
  initialState,
  makesPacket,
  type SchedulerState,
  settle,
  targetsOf,
} from '../plan/scheduler.js';
import type { Graph } from './graph.js';
import { isWellNested } from './nesting.js';

export type Most = { activations: number; calls: number };

/** The most that any run of a plan can do. */
export type Bound = Most & {
  byAgent: Record<string, Most>;
  /** Whether some run does this much, if every activation makes all the calls that it may. */
  exact: boolean;
};

/** What the longest runs do. Each figure is the highest of any run. */
interface Longest {
  activations: number;
  calls: number;
  byAgent: number[];
  /** Whether `max_iterations` ends one of them. */
  overruns: boolean;
}

// Past these limits, the bound is `max_iterations` times the costliest activation.
const MAX_STEPS_OF_ONE_RUN = 1_000_000;
const MAX_SEARCH_WORK = 1_500_000;

export function boundOf(graph: Graph): { bound: Bound; overrunBy: Agent | undefined } {
  const { plan } = graph;
  const agents = [...plan.agents.values()];
  const rejecting = everyGateRejecting(plan);
  const known = rejecting && !rejecting.overruns && isWellNested(graph) ? rejecting : searchAllVerdicts(plan);
  const longest = known ?? coarse(graph);

  const capped = (calls: number): number => Math.min(calls, plan.limits.max_calls ?? calls);
  const byAgent = agents.map(({ name, index, behaviour }): [string, Most] => {
    const activations = longest.byAgent[index] ?? 0;
    return [name, { activations, calls: capped(activations * behaviour.calls) }];
  });
  const overrun = [rejecting, known].find((run) => run?.overruns);
  const busiest = agents.reduce((most, agent) =>
    (overrun?.byAgent[agent.index] ?? 0) > (overrun?.byAgent[most.index] ?? 0) ? agent : most,
  );
  const calls = capped(longest.calls);
  return {
    bound: {
      activations: longest.activations,
      calls,
      byAgent: Object.fromEntries(byAgent),
      exact: known !== undefined && calls === longest.calls,
    },
    overrunBy: overrun && busiest,
  };
}

/** The most tool calls, given the most activations of each agent. */
export function countToolCalls({ agents }: Plan, byAgent: Bound['byAgent']): number {
  return [...agents.values()].reduce(
    (sum, { name, behaviour }) => sum + (byAgent[name]?.activations ?? 0) * (behaviour.toolCalls ?? 0),
    0,
  );
}

function everyGateRejecting(plan: Plan): Longest | undefined {
  const run = nothingYet(plan);
  for (let { state, activation } = advance(plan, initialState(plan)); activation; ) {
    if (run.activations === plan.limits.max_iterations) return { ...run, overruns: true };
    if (run.activations === MAX_STEPS_OF_ONE_RUN) return undefined;
    const agent = activation.delivery.to;
    count(run, agent);
    const current = activation;
    const endings = agent.behaviour.moves.map((move) => imagine(plan, state, current, move));
    const ending =
      endings.find(({ move }) => move.rejects) ??
      endings.find(({ move }) => targetsOf(agent, move).length > 0) ??
      endings[0];
    ({ state, activation } = advance(plan, ending?.state ?? state));
  }
  return run;
}

/** Takes all runs forward together, one activation at a time, and merges those that are in the same state. */
function searchAllVerdicts(plan: Plan): Longest | undefined {
  const longest = nothingYet(plan);
  let layer = [{ state: initialState(plan), run: nothingYet(plan) }];
  for (let work = 0; layer.length > 0; ) {
    const next = new Map<string, { state: SchedulerState; run: Longest }>();
    for (const before of layer) {
      const { state, activation } = advance(plan, before.state);
      if (!activation) continue;
      if (before.run.activations === plan.limits.max_iterations) return { ...longest, overruns: true };
      count(before.run, activation.delivery.to);
      raise(longest, before.run);
      for (const move of activation.delivery.to.behaviour.moves.filter(({ stops }) => !stops)) {
        const after = imagine(plan, state, activation, move).state;
        const key = keyOf(after);
        work += 20 + plan.agents.size + key.length / 10;
        if (work > MAX_SEARCH_WORK) return undefined;
        if (!next.has(key)) next.set(key, { state: after, run: nothingYet(plan) });
        raise(next.get(key)?.run as Longest, before.run);
      }
    }
    layer = [...next.values()];
  }
  return longest;
}

function coarse(graph: Graph): Longest {
  const activations = graph.plan.limits.max_iterations;
  const reachable = graph.reach(graph.plan.entry);
  const costliest = Math.max(...[...reachable.keys()].map((name) => graph.agent(name).behaviour.calls));
  const byAgent = [...graph.plan.agents.keys()].map((name) => (reachable.has(name) ? activations : 0));
  return { activations, calls: activations * costliest, byAgent, overruns: false };
}

function imagine(
  plan: Plan,
  state: SchedulerState,
  activation: Activation,
  move: Move,
): { state: SchedulerState; move: Move } {
  const author = activation.delivery.to.name;
  const made = makesPacket(activation) ? { id: 0, author, output: null, outputHash: '', taints: [] } : undefined;
  return settle(plan, state, activation, { move, made, taints: [], critique: null });
}

/** All of a state that bears on what happens next. */
function keyOf({ queue, agents }: SchedulerState): string {
  const authors = (packets: readonly { author: string }[]): string => packets.map(({ author }) => author).join();
  let key = '';
  for (const { to, from, rejected, packets } of queue)
    key += `${to.index}${rejected ? '!' : '<'}${from}:${authors(packets)};`;
  agents.forEach(({ met, fresh, counts }, index) => {
    if (met.size === 0 && counts.size === 0) return;
    const names = [...met].map(([name, packets]) => `${name}${fresh.includes(name) ? '*' : ':'}${authors(packets)}`);
    key += `|${index} ${names.sort().join(' ')} ${[...counts].sort().join(' ')}`;
  });
  return key;
}

function nothingYet(plan: Plan): Longest {
  return { activations: 0, calls: 0, byAgent: new Array(plan.agents.size).fill(0), overruns: false };
}

function count(run: Longest, { index, behaviour }: Agent): void {
  run.activations += 1;
  run.calls += behaviour.calls;
  run.byAgent[index] = (run.byAgent[index] ?? 0) + 1;
}

function raise(run: Longest, other: Longest): void {
  run.activations = Math.max(run.activations, other.activations);
  run.calls = Math.max(run.calls, other.calls);
  run.byAgent = run.byAgent.map((activations, index) => Math.max(activations, other.byAgent[index] ?? 0));
}
