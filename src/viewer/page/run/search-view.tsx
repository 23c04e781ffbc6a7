import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { clip, plural } from '../../../base/text.js';
import type { RunTrace } from '../../../report/traces/trace.js';
import type { SearchDetails } from '../../../roles/search/search.js';
import type { NodeReport, SearchProgress } from '../../../roles/search/tree.js';
import { explainBeamExits, shapeOf, summaryOf } from '../../../roles/search/tree.js';
import { isBelow } from '../../calls.js';
import { linkTo } from '../shared/address.js';
import { useKept } from '../shared/place.js';
import { Passage, Patch } from '../shared/text.js';
import { Alert, Badge, Figures, Fold, scoreText, useFirst } from '../shared/widgets.js';
import type { Activation } from './activation.js';
import { EffectList } from './effect-view.js';

interface ShownTree {
  children: NodeReport[][];
  winning: Set<number>;
  isSmall: boolean;
  nodes: SearchProgress;
  trace: RunTrace;
  step: Activation;
  /** Why each node that left the beam did. */
  exits: Map<number, string>;
}

/** A tree of up to so many nodes opens whole, and a larger one along its winning line. */
const SMALL_TREE = 40;
const DEEPEST_OPEN = 50;

export function SearchView({ trace, step }: Pick<ShownTree, 'trace' | 'step'>): JSX.Element {
  const nodes = step.view as SearchProgress;
  const { winner = null, collapse, beams = [] } = (step.details ?? {}) as Partial<SearchDetails>;
  const shape = useMemo(() => ({ ...shapeOf({ nodes, winner }), exits: explainBeamExits(nodes, beams) }), [nodes]);
  const tree = { ...shape, isSmall: nodes.length <= SMALL_TREE, nodes, trace, step };
  const outcome = collapse?.applied
    ? 'applied'
    : collapse?.conflicts.length
      ? `refused, since ${collapse.conflicts.join(', ')} changed`
      : 'not applied';
  return (
    <>
      {step.details === undefined && <Alert>This search has not ended. Here is its tree so far.</Alert>}
      <Figures
        of={{
          nodes: nodes.length - 1,
          pruned: nodes.filter(({ pruned }) => pruned).length,
          'winning score': winner === null ? 'no winner' : (nodes[winner]?.score ?? ''),
        }}
      />
      {winner !== null && <p class="muted">★ marks the winning line.</p>}
      <div class="tree scrolls">
        <Branches tree={tree} parent={0} depth={0} />
      </div>
      {collapse?.finalists.map(({ number, score, patch }) => (
        <Fold
          key={number}
          open={number === (collapse.chosen ?? 1)}
          title={`Patch of finalist ${number}, score ${score}${number === (collapse.chosen ?? 1) ? `: ${outcome}` : ''}`}
        >
          {() => <Patch text={patch} />}
        </Fold>
      ))}
    </>
  );
}

function Branches({ tree, parent, depth }: { tree: ShownTree; parent: number; depth: number }): JSX.Element {
  const all = tree.children[parent] ?? [];
  const least = Math.max(50, all.findIndex(({ id }) => tree.winning.has(id)) + 1);
  const [shown, more] = useFirst(all, least, `${tree.step.key} ${parent}`);
  return (
    <ul>
      {shown.map((node) => (
        <Node key={node.id} tree={tree} node={node} depth={depth} />
      ))}
      {more && <li>{more}</li>}
    </ul>
  );
}

function Node({ tree, node, depth }: { tree: ShownTree; node: NodeReport; depth: number }): JSX.Element {
  const { id, step, score, visits, goal, pruned } = node;
  const name = `${tree.step.key} node ${id}`;
  const [wins, exit, children] = [tree.winning.has(id), tree.exits.get(id), tree.children[id]?.length ?? 0];
  const [showsCalls, showCalls] = useKept(`${name} calls`, false);
  const [showsChildren, showChildren] = useKept(name, (tree.isSmall || wins) && depth < DEEPEST_OPEN);
  const toggle = (kind: string, label: string, isOpen: boolean, setOpen: (isOpen: boolean) => void): JSX.Element => (
    <button type="button" class={`small ${kind}`} aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
      {label}
    </button>
  );
  const critique = pruned?.critique ?? '';
  return (
    <li>
      <span class={wins ? 'node winning' : pruned || exit ? 'node muted' : 'node'}>
        {wins && '★ '}
        {clip(summaryOf(step), 160)} {score !== null && <span class="badge">score {scoreText(score)}</span>}{' '}
        {visits && <span class="badge">{plural(visits, 'visit')}</span>} {goal && <Badge tone="good">goal</Badge>}{' '}
        {pruned && <Badge tone="bad">pruned by {pruned.reason}</Badge>}
        {exit && !wins && <span class="exit">left the beam: {exit}</span>}
      </span>{' '}
      {toggle('node-calls', 'calls', showsCalls, showCalls)}{' '}
      {children > 0 &&
        toggle('node-children', children === 1 ? '1 child' : `${children} children`, showsChildren, showChildren)}
      {critique !== '' && (showsCalls || (tree.isSmall && critique.length < 200)) && (
        <Passage value={critique} kind="code" />
      )}
      {showsCalls && <NodeCalls tree={tree} id={id} />}
      {children > 0 && showsChildren && <Branches tree={tree} parent={id} depth={depth + 1} />}
    </li>
  );
}

/** A node's whole output, the call that proposed it, and those that judged it. */
function NodeCalls({ tree: { nodes, trace, step }, id }: { tree: ShownTree; id: number }): JSX.Element {
  const { step: output, parent, keys } = nodes[id] as SearchProgress[number];
  const parts = [
    ['Proposed in', nodes[parent ?? 0]?.keys.proposing],
    ['Judged in', keys.judging],
  ] as const;
  return (
    <div class="node-details">
      <Passage label="Output" value={output} kind="reply" />
      {parts.map(([label, key]) => {
        const effects = key === undefined ? [] : step.effects.filter((effect) => isBelow(effect, key));
        return (
          effects.length > 0 && (
            <div key={label}>
              <p class="label">
                {step.number === undefined ? (
                  label
                ) : (
                  <a href={linkTo({ step: step.number, call: key ?? null })}>{label}</a>
                )}
              </p>
              <EffectList calls={trace} effects={effects} step={step.number} />
            </div>
          )
        );
      })}
    </div>
  );
}
