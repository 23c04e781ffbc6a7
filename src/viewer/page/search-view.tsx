import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { clip, plural } from '../../base/text.js';
import type { RunTrace, TraceStep } from '../../report/trace.js';
import type { SearchDetails } from '../../roles/search/search.js';
import type { NodeReport, SearchProgress } from '../../roles/search/tree.js';
import { shapeOf, summaryOf } from '../../roles/search/tree.js';
import { linkTo } from './address.js';
import { EffectList, isBelow } from './effect-view.js';
import { Passage, Patch } from './text.js';
import { Alert, Badge, Figures, Fold, scoreText, useFirst } from './widgets.js';

interface ShownTree {
  children: NodeReport[][];
  winning: Set<number>;
  isSmall: boolean;
  nodes: SearchProgress;
  trace: RunTrace;
  step: TraceStep;
  number: number | undefined;
}

/** A tree of up to so many nodes opens whole, and a larger one along its winning line. */
const SMALL_TREE = 40;
const DEEPEST_OPEN = 50;

export function SearchView({ trace, step, number }: Pick<ShownTree, 'trace' | 'step' | 'number'>): JSX.Element {
  const nodes = step.view as SearchProgress;
  const { winner = null, collapse } = (step.details ?? {}) as Partial<SearchDetails>;
  const tree = useMemo(
    () => ({ ...shapeOf({ nodes, winner }), isSmall: nodes.length <= SMALL_TREE, nodes, trace, step, number }),
    [step],
  );
  const outcome = collapse?.applied
    ? 'applied'
    : collapse?.conflicts.length
      ? `refused, since ${collapse.conflicts.join(', ')} changed`
      : 'not applied';
  return (
    <>
      {step.details === undefined && <Alert>This search did not end. Here is its tree so far.</Alert>}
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
  const [shown, more] = useFirst(all, Math.max(50, all.findIndex(({ id }) => tree.winning.has(id)) + 1));
  return (
    <ul>
      {shown.map(({ id, step, score, visits, goal, pruned }) => {
        const wins = tree.winning.has(id);
        const summary = summaryOf(step);
        const title = (
          <span class={wins ? 'node winning' : pruned ? 'node muted' : 'node'}>
            {wins && '★ '}
            {clip(summary, 160)} {score !== null && <span class="badge">score {scoreText(score)}</span>}{' '}
            {visits && <span class="badge">{plural(visits, 'visit')}</span>} {goal && <Badge tone="good">goal</Badge>}{' '}
            {pruned && <Badge tone="bad">pruned by {pruned.reason}</Badge>}
          </span>
        );
        const [hasChildren, isCut] = [tree.children[id]?.length !== 0, summary.length > 160];
        return (
          <li key={id}>
            <NodeCalls tree={tree} id={id} />
            {hasChildren || isCut || pruned?.critique ? (
              <Fold
                title={title}
                open={
                  (tree.isSmall || wins) &&
                  depth < DEEPEST_OPEN &&
                  (hasChildren || (pruned?.critique?.length ?? 999) < 200)
                }
              >
                {() => (
                  <>
                    {isCut && <Passage value={summary} />}
                    {pruned?.critique && <Passage value={pruned.critique} kind="code" />}
                    {hasChildren && <Branches tree={tree} parent={id} depth={depth + 1} />}
                  </>
                )}
              </Fold>
            ) : (
              title
            )}
          </li>
        );
      })}
      {more && <li>{more}</li>}
    </ul>
  );
}

/** A node's whole output, the call that proposed it, and those that judged it. */
function NodeCalls({ tree: { nodes, trace, step, number }, id }: { tree: ShownTree; id: number }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  const { step: output, parent, keys } = nodes[id] as SearchProgress[number];
  const parts = [
    ['Proposed in', nodes[parent ?? 0]?.keys.proposing],
    ['Judged in', keys.judging],
  ] as const;
  return (
    <>
      <button type="button" class="small node-calls" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        calls
      </button>
      {isOpen && (
        <div class="node-details">
          <Passage label="Output" value={output} kind="reply" />
          {parts.map(([label, key]) => {
            const effects = key === undefined ? [] : step.effects.filter((effect) => isBelow(effect, key));
            return (
              effects.length > 0 && (
                <div key={label}>
                  <p class="label">
                    {number === undefined ? label : <a href={linkTo({ step: number, call: key ?? null })}>{label}</a>}
                  </p>
                  <EffectList calls={trace} effects={effects} step={number} />
                </div>
              )
            );
          })}
        </div>
      )}
    </>
  );
}
