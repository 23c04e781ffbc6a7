import type { Json } from '../../base/json.js';
import { asText, isObject } from '../../base/json.js';
import type { Edits } from '../../effects/kinds/workspace.js';

export type Pruned = { reason: 'edit' | 'verify' | 'score' | 'invalid_reply'; critique: string | null };

/** A node as `details` has it. The root has the id 0, and no step. */
export type NodeReport = {
  id: number;
  parent: number | null;
  step: Json;
  score: number | null;
  goal: boolean;
  pruned: Pruned | null;
  /** Only in MCTS. `value` is the mean of what was backed up. */
  visits?: number;
  value?: number;
};

/** The keys below which a node was judged, and its children were proposed. */
type NodeKeys = { judging?: string; proposing?: string };

/** The tree as far as it has grown. */
export type SearchProgress = (NodeReport & { keys: NodeKeys })[];

/** A path from the root. */
export class SearchNode {
  readonly children: SearchNode[] = [];
  readonly depth: number;
  score: number | null = null;
  isGoal = false;
  pruned: Pruned | null = null;
  /** All that its path has changed in the workspace. */
  edits: Edits = new Map();

  visits = 0;
  total = 0;

  constructor(
    readonly id: number,
    readonly parent: SearchNode | undefined,
    readonly step: Json,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
    parent?.children.push(this);
  }

  get steps(): Json[] {
    const steps: Json[] = [];
    for (let node: SearchNode = this; node.parent; node = node.parent) steps.push(node.step);
    return steps.reverse();
  }

  report(): NodeReport {
    const { id, step, score, isGoal: goal, pruned, visits, total } = this;
    return {
      id,
      parent: this.parent?.id ?? null,
      step,
      score,
      goal,
      pruned,
      ...(visits > 0 && { visits, value: total / visits }),
    };
  }
}

/** The best first. Ties keep their order. */
export function byScore<Node extends Pick<NodeReport, 'score'>>(nodes: Node[]): Node[] {
  return nodes.toSorted((left, right) => (right.score ?? 0) - (left.score ?? 0));
}

/** The children of each node by its id, and the ids on the way to the winner. */
export function shapeOf({ nodes, winner }: { nodes: NodeReport[]; winner: number | null }): {
  children: NodeReport[][];
  winning: Set<number>;
} {
  const children = nodes.map((): NodeReport[] => []);
  for (const node of nodes) if (node.parent !== null) children[node.parent]?.push(node);
  const winning = new Set<number>();
  for (let id = winner; id !== null; id = nodes[id]?.parent ?? null) winning.add(id);
  return { children, winning };
}

export function summaryOf(step: Json): string {
  return asText(isObject(step) && typeof step.summary === 'string' ? step.summary : step);
}

/** For each node that was sound and still did not stay in the beam: why, by its id. `beams` has those of each depth. */
export function explainBeamExits(nodes: NodeReport[], beams: unknown[][]): Map<number, string> {
  const depths: number[] = [];
  const levels = beams.map((): NodeReport[] => []);
  for (const node of nodes) {
    depths[node.id] = node.parent === null ? -1 : (depths[node.parent] as number) + 1;
    if (!node.pruned) levels[depths[node.id] as number]?.push(node);
  }
  return new Map(
    levels.flatMap((level, depth) => {
      const [ranked, kept] = [byScore(level), beams[depth]?.length ?? 0];
      const least = ranked[kept - 1]?.score ?? 0;
      return ranked.slice(kept).map(({ id, score }, at): [number, string] => {
        const cause = (score ?? 0) < least ? `a score below ${least}` : 'a tie, which goes to the earlier node';
        return [id, `number ${kept + at + 1} of ${ranked.length} for a beam of ${kept}, by ${cause}`];
      });
    }),
  );
}
