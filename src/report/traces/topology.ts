import { isObject, type Json } from '../../base/json.js';
import type { RunRecord } from '../../journal/record.js';
import type { RecordedTopology } from '../../journal/schemas/conclusions.js';
import { foldResult } from '../../records/runs/result.js';
import type { Topology, TraceStep } from './trace.js';

/** For a record that has none: the agents and routes that its run took. A role is known only by its details. */
export function traceTopology(record: RunRecord): RecordedTopology {
  const { details } = foldResult(record);
  const entry = new Set<string>();
  const names = new Set<string>();
  const routes = new Map<string, RecordedTopology['routes'][number]>();
  const rejections = new Set(
    record.steps.flatMap((step) => (step.type === 'activation' && step.rejected ? `${step.from} ${step.agent}` : [])),
  );
  for (const step of record.steps) {
    if (step.type === 'activation') names.add(step.agent);
    if (step.type === 'activation' && step.from === null) entry.add(step.agent);
    if (step.type !== 'route') continue;
    for (const to of step.to) {
      const { agent: from, route } = step;
      names.add(to);
      routes.set(`${from} ${route} ${to}`, { from, route: route ?? '', to, rejects: rejections.has(`${from} ${to}`) });
    }
  }
  const inferRole = (given: Json | undefined): string =>
    !isObject(given) ? '' : given.tally ? 'vote' : given.beams ? 'search' : given.recommendation ? 'simulation' : '';
  return {
    entry: [...entry],
    agents: [...names].map((name) => ({ name, role: inferRole(details[name]) })),
    routes: [...routes.values()],
  };
}

/** With how often each agent acted, and each route was taken. */
export function countTopology({ entry, agents, routes }: RecordedTopology, steps: TraceStep[]): Topology {
  const counts = new Map<string, number>();
  for (const { agent, ending } of steps) {
    for (const key of [agent, `${agent} ${ending?.route ?? ''}`]) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  return {
    entry,
    agents: agents.map(({ name, role }) => ({ name, role, activations: counts.get(name) ?? 0 })),
    routes: routes.map(({ from, route, to, rejects }) => ({
      from,
      route,
      to,
      rejects,
      taken: counts.get(`${from} ${route}`) ?? 0,
    })),
  };
}

/** An agent is in a loop's round if the round leads to it, and it leads back to the loop. */
export function numberRounds({ agents, routes }: Topology, steps: TraceStep[]): void {
  const loops = new Set(agents.filter(({ role }) => role === 'loop').map(({ name }) => name));
  const reach = (starts: string[], barrier?: string): Set<string> => {
    const reached = new Set(starts);
    for (const name of reached)
      for (const { from, to } of routes) if (from === name && from !== barrier) reached.add(to);
    return reached;
  };
  let open: { loop: string; round: number; members: Set<string> }[] = [];
  const bodies = new Map<string, Set<string>>();
  for (const step of steps) {
    const { agent, ending, percept } = step;
    if (percept) open = [];
    if (loops.has(agent)) {
      const round = (open.find(({ loop }) => loop === agent)?.round ?? 0) + 1;
      open = open.filter(({ loop }) => loop !== agent);
      if (ending?.verdict !== 'repeat') continue;
      if (!bodies.has(agent))
        bodies.set(agent, new Set([...reach(ending.to, agent)].filter((name) => reach([name]).has(agent))));
      open.push({ loop: agent, round, members: bodies.get(agent) as Set<string> });
    }
    const round = open.findLast(({ loop, members }) => loop === agent || members.has(agent))?.round;
    if (round !== undefined) step.round = round;
  }
}
