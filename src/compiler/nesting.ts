import type { Agent } from '../plan/plan.js';
import type { Graph } from './graph.js';

/** Where a branch ends: at an enclosing join or loop (`at`), or at an agent with no route. */
interface End {
  at?: string;
  deliverer: string;
  authors: string[];
}

/**
 * Whether chains, gates, loops and fan-outs nest properly, and each rejection goes back to a worker in its own line.
 * For such a plan, the longest run is the one in which every gate rejects.
 */
export function isWellNested(graph: Graph): boolean {
  const ends = new Nesting(graph).branch(graph.plan.entry, '', [], []);
  return ends?.every(({ at }) => at === undefined) ?? false;
}

/** Each method gives the loose ends of what it walked, or nothing if that does not nest. */
class Nesting {
  private readonly visited = new Set<string>();

  constructor(private readonly graph: Graph) {}

  /** `line` holds the workers to which a gate further on may reject. */
  branch(targets: string[], deliverer: string, authors: string[], line: string[]): End[] | undefined {
    const [only] = targets;
    if (only === undefined) return [{ deliverer, authors }];
    const ends: End[] = [];
    for (const target of targets) {
      const more = this.enter(target, deliverer, authors, targets.length === 1 ? line : []);
      if (!more) return undefined;
      ends.push(...more);
    }
    const at = ends[0]?.at;
    const join = at === undefined || this.visited.has(at) ? undefined : this.graph.agent(at);
    return join && endsMeet(ends, join) ? this.walk(join, [], line) : ends;
  }

  private enter(name: string, deliverer: string, authors: string[], line: string[]): End[] | undefined {
    const agent = this.graph.agent(name);
    const isLoop = agent.behaviour.handles === 'relays';
    if (isLoop ? this.visited.has(name) : agent.waitFor.length > 0) return [{ at: name, deliverer, authors }];
    return this.walk(agent, authors, line);
  }

  private walk(agent: Agent, delivered: string[], before: string[]): End[] | undefined {
    const { name, behaviour } = agent;
    if (this.visited.has(name)) return undefined;
    this.visited.add(name);
    if (behaviour.handles === 'relays') return this.walkLoop(agent, delivered, before);
    const routes = this.graph.routesOf(name);
    const onward = routes.filter(({ rejects }) => !rejects);
    const goesBackInLine = routes.every(
      ({ rejects, targets }) => !rejects || (targets.length === 1 && before.includes(targets[0] as string)),
    );
    if (!goesBackInLine || onward.some(({ targets }) => targets.join() !== onward[0]?.targets.join())) return undefined;
    const makes = behaviour.handles === 'makes' || (behaviour.whenEmpty === 'makes' && delivered.length === 0);
    return this.branch(
      onward[0]?.targets ?? [],
      name,
      makes ? [name] : delivered,
      behaviour.handles === 'makes' ? [...before, name] : before,
    );
  }

  private walkLoop(loop: Agent, delivered: string[], before: string[]): End[] | undefined {
    const targets = (goesBack: boolean): string[] =>
      this.graph.routesOf(loop.name).find((route) => route.goesBack === goesBack)?.targets ?? [];
    const ends = this.branch(targets(true), loop.name, delivered, []);
    if (!ends || !endsMeet(ends, loop)) return undefined;
    return this.branch(
      targets(false),
      loop.name,
      ends.flatMap(({ authors }) => authors),
      before,
    );
  }
}

/** Whether every branch ends at this join, and the join needs all of them before it runs. */
function endsMeet(ends: End[], { name, waitFor }: Agent): boolean {
  if (ends.some(({ at }) => at !== name)) return false;
  if (waitFor.length === 0) return ends.length === 1;
  const meets = ({ deliverer, authors }: End, awaited: string): boolean =>
    awaited === deliverer || authors.includes(awaited);
  const isSole = (end: End): boolean =>
    waitFor.some((awaited) => ends.every((other) => meets(other, awaited) === (other === end)));
  return ends.every(isSole) && waitFor.every((awaited) => ends.filter((end) => meets(end, awaited)).length === 1);
}
