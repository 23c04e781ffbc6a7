import type { Json } from '../../base/json.js';
import type { Effects } from '../../effects/effects.js';
import type { Definition } from '../../kit/definition.js';
import { byScore, type SearchNode } from './tree.js';

/** What a strategy can do with the tree of one search. */
export interface Explorer {
  root: SearchNode;
  propose(node: SearchNode, effects: Effects): Promise<Json[]>;
  add(parent: SearchNode, step: Json): SearchNode;
  /** Verifies and scores a node, and asks whether it is the goal. */
  evaluate(node: SearchNode, effects: Effects): Promise<void>;
}

interface Strategy {
  /** The most nodes that it expands, and the most that it evaluates. */
  expansions: number;
  evaluations: number;
  /** `finalists` are those that would win if there were no goal stage, the best first. */
  explore(explorer: Explorer, effects: Effects): Promise<{ finalists: SearchNode[]; beams: Json[][][] }>;
}

export const MAX_NODES = 1_000_000;

export function beamStrategy({ fields, limits }: Definition, width: number): Strategy {
  const size = fields.get('beam')?.integer(1, MAX_NODES) ?? 1;
  let [expansions, parents, depth] = [0, 1, 0];
  for (; depth < limits.max_depth && parents < size && width > 1; depth++)
    [expansions, parents] = [expansions + parents, Math.min(size, parents * width)];
  expansions += parents * (limits.max_depth - depth);

  return {
    expansions,
    evaluations: expansions * width,
    async explore({ root, propose, add, evaluate }, effects) {
      const beams: SearchNode[][] = [];
      for (let beam = [root]; beams.length < limits.max_depth; ) {
        const level = effects.step('depth');
        const expanded = beam;
        const proposals = await level.all('expand', beam.length, (branch, at) =>
          propose(expanded[at] as SearchNode, branch),
        );
        const candidates = beam.flatMap((parent, at) => (proposals[at] ?? []).map((step) => add(parent, step)));
        await level.all('node', candidates.length, (branch, at) => evaluate(candidates[at] as SearchNode, branch));
        beam = byScore(candidates.filter(({ pruned }) => !pruned)).slice(0, size);
        if (beam.length > 0) beams.push(beam);
        if (beam.length === 0 || candidates.some(({ isGoal }) => isGoal)) break;
      }
      return { finalists: beams.at(-1) ?? [], beams: beams.map((beam) => beam.map(({ steps }) => steps)) };
    },
  };
}

/** Each round adds at most one node. A node is expanded once, and its proposals are then tried in their order. */
export function mctsStrategy({ fields, limits }: Definition): Strategy {
  const iterations = fields.require('iterations')?.integer(1, MAX_NODES) ?? 1;
  const exploration = fields.get('exploration')?.number(0) ?? Math.SQRT2;
  const best = (node: SearchNode, worth: (child: SearchNode) => number): SearchNode | undefined =>
    node.children.reduce(
      (leader: SearchNode | undefined, child) =>
        !child.pruned && (!leader || worth(child) > worth(leader)) ? child : leader,
      undefined,
    );
  const byUct = (node: SearchNode): SearchNode | undefined =>
    best(node, ({ total, visits }) => total / visits + exploration * Math.sqrt(Math.log(node.visits) / visits));

  return {
    expansions: iterations,
    evaluations: iterations,
    async explore({ root, propose, add, evaluate }, effects) {
      const untried = new Map<SearchNode, Json[]>();
      for (let iteration = 0; iteration < iterations; iteration++) {
        const round = effects.step('iteration');
        let node = root;
        for (
          let next: SearchNode | undefined = root;
          next;
          next = untried.get(node)?.length === 0 ? byUct(node) : undefined
        )
          node = next;
        if (node.depth < limits.max_depth && !untried.has(node))
          untried.set(node, await propose(node, round.step('expand')));
        const steps = untried.get(node) ?? [];
        if (steps.length > 0) {
          node = add(node, steps.shift() ?? null);
          await evaluate(node, round);
        }
        if (node === root) break;
        // A node that is chosen although it has children has only pruned ones.
        const value = node.pruned || node.children.length > 0 ? 0 : (node.score ?? 0);
        for (let above: SearchNode | undefined = node; above; above = above.parent)
          [above.visits, above.total] = [above.visits + 1, above.total + value];
        if (node.isGoal) break;
      }
      let end = root;
      for (let next: SearchNode | undefined = root; next; next = mostVisited(end)) end = next;
      return {
        finalists:
          end === root
            ? []
            : [end, ...byScore(end.parent?.children.filter((other) => other !== end && !other.pruned) ?? [])],
        beams: [],
      };
    },
  };
}

function mostVisited({ children }: SearchNode): SearchNode | undefined {
  return children
    .filter(({ pruned }) => !pruned)
    .sort((left, right) => right.visits - left.visits || right.total - left.total)[0];
}
