import { Template } from '../kit/templates/template.js';
import type { Place } from '../syntax/form.js';
import { type Bound, boundOf } from './bound.js';
import type { Compiled } from './compiled.js';
import { Graph } from './graph.js';
import type { Declared } from './read-agents.js';

type Warn = (agent: string, message: string) => void;

// Comparing the branches of a wider fan-out would take longer than it is worth.
const MAX_COMPARED_TARGETS = 2000;

/** Adds the warnings to a plan's diagnostics, and gives its bound. A run needs neither. */
export function review({ plan, declared, models, inner, diagnostics }: Compiled): Bound {
  for (const each of inner) {
    review(each);
    diagnostics.adopt(each.diagnostics);
  }
  const graph = new Graph(plan);
  const warn: Warn = (agent, message) => diagnostics.warn(declared.get(agent)?.nameForm as Place, message);
  const reachable = graph.reach(plan.entry);
  for (const name of plan.agents.keys()) {
    if (!reachable.has(name))
      warn(name, `${name} is unreachable: no route from the entry leads to it. Add one, or remove it.`);
  }
  models.warnOfHosts();
  let compared = 0;
  warnOfFanOut(graph, undefined, plan.entry, warn);
  for (const name of reachable.keys()) {
    for (const { targets, rejects } of graph.routesOf(name)) {
      if (rejects) for (const target of targets) warnOfIgnoredCritique(name, declared.get(target) as Declared, warn);
      compared += targets.length;
      if (compared < MAX_COMPARED_TARGETS) warnOfFanOut(graph, name, targets, warn);
    }
    if (compared < MAX_COMPARED_TARGETS) warnOfExclusiveBranches(graph, name, warn);
  }

  const { bound, overrunBy } = boundOf(graph);
  if (overrunBy) {
    const cycle = graph.cycleThrough(overrunBy.name);
    const cause = cycle
      ? `, by the cycle ${cycle.join(' -> ')}. Raise the limit, or bound the cycle more tightly`
      : '. Raise the limit';
    warn(overrunBy.name, `A run can reach max_iterations (${plan.limits.max_iterations}) before it is done${cause}.`);
  }
  return bound;
}

function warnOfIgnoredCritique(gate: string, { agent, definition }: Declared, warn: Warn): void {
  const stages = (agent.behaviour.promptFields ?? []).flatMap((name) => definition.stages.get(name) ?? []);
  const ignores = stages.every(
    (stage) => stage instanceof Template && !stage.uses.some(({ name }) => name === 'critique'),
  );
  if (stages.length === 0 || !ignores) return;
  warn(
    agent.name,
    `${gate} sends work back to ${agent.name}, whose prompt never uses {{ critique }}, so it cannot learn why. Add it.`,
  );
}

function warnOfFanOut(graph: Graph, source: string | undefined, targets: string[], warn: Warn): void {
  if (targets.length < 2) return;
  const branches = targets.map((target) => graph.reach([target], ({ rejects }, from) => !rejects && from !== source));
  const sharers = new Map<string, number>();
  for (const branch of branches) for (const name of branch.keys()) sharers.set(name, (sharers.get(name) ?? 0) + 1);

  const feeds = new Map<string, number>();
  const rejecters = new Map<string, string>();
  branches.forEach((branch, index) => {
    const own = [...branch.keys()].filter((name) => sharers.get(name) === 1 && name !== source);
    const routes = own.flatMap((name) => graph.routesOf(name).map((route) => ({ name, route })));
    const fed = new Set([
      targets[index] as string,
      ...routes.flatMap(({ route }) => (route.rejects ? [] : route.targets)),
    ]);
    for (const name of fed) feeds.set(name, (feeds.get(name) ?? 0) + 1);
    const rejected = new Map(
      routes.flatMap(({ name, route }) =>
        route.rejects ? route.targets.map((target) => [target, name] as const) : [],
      ),
    );
    for (const [target, gate] of rejected) {
      const other = rejecters.get(target);
      if (other)
        warn(
          gate,
          `${other} and ${gate} stand side by side and both reject to ${target}, so its drafts multiply. Put them in series.`,
        );
      rejecters.set(target, gate);
    }
  });
  for (const [name, count] of feeds) {
    if (count < 2 || graph.agent(name).waitFor.length > 0) continue;
    warn(
      name,
      `${name} is fed by ${count} branches of the fan-out from ${source ?? 'the entry'}, and runs once for each. To run it once, let a join (wait-for …) them.`,
    );
  }
}

function warnOfExclusiveBranches(graph: Graph, chooser: string, warn: Warn): void {
  const routes = graph.routesOf(chooser).filter(({ targets }) => !graph.reach(targets).has(chooser));
  if (routes.length < 2) return;
  const reachable = graph.reach(graph.plan.entry);
  const withoutRoute = routes.map((left) => graph.reach(graph.plan.entry, (route) => route !== left));
  for (const { name, waitFor } of graph.plan.agents.values()) {
    const needing = withoutRoute.flatMap(
      (rest) => waitFor.find((awaited) => reachable.has(awaited) && !rest.has(awaited)) ?? [],
    );
    if (needing.length < 2) continue;
    warn(
      name,
      `${name} waits for ${needing[0]} and ${needing[1]}, but ${chooser} takes the route to only one of them, so it will starve. Remove the (wait-for …).`,
    );
  }
}
