import type { RecordedTopology } from '../journal/schemas/conclusions.js';
import type { Agent, Move, Plan } from '../plan/plan.js';
import { targetsOf } from '../plan/scheduler.js';

/** One of an agent's routes that leads somewhere. */
export interface Route {
  name: string;
  targets: string[];
  rejects: boolean;
  /** It rejects, or starts another round or try. */
  goesBack: boolean;
}

/** Every trial of a variant starts with the same one. */
const topologies = new WeakMap<Plan, RecordedTopology>();

/** An agent's moves, with those that a limit forces. */
function movesOf({ behaviour }: Agent): Move[] {
  return behaviour.moves.flatMap((move) => (move.limit ? [move, move.limit.instead] : [move]));
}

/** A plan's agents and routes, for questions of what can reach what. */
export class Graph {
  private readonly routes = new Map<string, Route[]>();

  constructor(readonly plan: Plan) {
    for (const agent of plan.agents.values()) {
      const routes = new Map<string, Route>();
      for (const move of movesOf(agent)) {
        const targets = targetsOf(agent, move).filter((name) => plan.agents.has(name));
        if (move.route !== undefined && targets.length > 0)
          routes.set(move.route, {
            name: move.route,
            targets,
            rejects: move.rejects === true,
            goesBack: move.rejects === true || move.repeats === true,
          });
      }
      this.routes.set(agent.name, [...routes.values()]);
    }
  }

  agent(name: string): Agent {
    return this.plan.agents.get(name) as Agent;
  }

  routesOf(name: string): Route[] {
    return this.routes.get(name) ?? [];
  }

  /** Each agent that can be reached from the starts along the routes that `follows` allows, and in how many steps. */
  reach(starts: string[], follows: (route: Route, from: string) => boolean = () => true): Map<string, number> {
    const steps = new Map(starts.map((name) => [name, 0]));
    for (const [name, count] of steps) {
      for (const route of this.routesOf(name)) {
        if (follows(route, name))
          for (const target of route.targets) if (!steps.has(target)) steps.set(target, count + 1);
      }
    }
    return steps;
  }

  /** The shortest way from an agent back to itself. */
  cycleThrough(start: string): string[] | undefined {
    const paths = new Map([[start, [start]]]);
    for (const [name, path] of paths) {
      for (const target of this.routesOf(name).flatMap(({ targets }) => targets)) {
        if (target === start) return [...path, start];
        if (!paths.has(target)) paths.set(target, [...path, target]);
      }
    }
    return undefined;
  }

  /** Sets each join's `distance` and `downstream`, by which the scheduler picks among waiting joins. */
  placeJoins(): void {
    const distances = this.reach(this.plan.entry);
    for (const agent of this.plan.agents.values()) {
      if (agent.waitFor.length === 0) continue;
      agent.distance = distances.get(agent.name) ?? distances.size;
      agent.downstream = new Set(this.reach([agent.name], ({ goesBack }) => !goesBack).keys());
    }
  }
}

/** A plan's agents and routes, as a journal holds them. */
export function describeTopology(plan: Plan): RecordedTopology {
  const known = topologies.get(plan);
  if (known) return known;
  const graph = new Graph(plan);
  const agents = [...plan.agents.values()].map(({ name, role }) => ({ name, role }));
  const routes = agents.flatMap(({ name: from }) =>
    graph
      .routesOf(from)
      .flatMap(({ name: route, targets, rejects }) => targets.map((to) => ({ from, rejects, route, to }))),
  );
  const topology = { agents, entry: plan.entry, result: plan.result, routes };
  topologies.set(plan, topology);
  return topology;
}
