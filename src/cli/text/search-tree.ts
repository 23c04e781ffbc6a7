import { join } from 'node:path';
import { oneLine, plural } from '../../base/text.js';
import type { RunResult } from '../../records/runs/result.js';
import type { SearchTree } from '../../report/traces/searches.js';
import { isSearchDetails } from '../../report/traces/searches.js';
import type { NodeReport } from '../../roles/search/tree.js';
import { shapeOf, summaryOf } from '../../roles/search/tree.js';
import { paint } from '../output.js';

const MAX_INDENT = 120;

/** A search's nodes, each below its parent. A star marks the winning line. */
export function searchTree(agent: string, { nodes, winner }: SearchTree): string {
  const { children, winning } = shapeOf({ nodes, winner });

  const lines = [paint(`\nThe latest search of ${agent}${winner === null ? ', with no winner' : ''}`, 'bold')];
  const below = (id: number, indent: string): { node: NodeReport; indent: string; isLast: boolean }[] =>
    (children[id] ?? []).map((node, at, all) => ({ node, indent, isLast: at === all.length - 1 })).reverse();
  for (let waiting = below(0, ''), next = waiting.pop(); next; next = waiting.pop()) {
    const { node, indent, isLast } = next;
    const style = winning.has(node.id) ? 'green' : node.pruned ? 'dim' : undefined;
    lines.push(
      `${indent}${isLast ? '└─' : '├─'} ${paint(`${winning.has(node.id) ? '* ' : ''}${describe(node)}`, style)}`,
    );
    for (const child of below(node.id, `${indent}${isLast ? '   ' : '│  '}`.slice(-MAX_INDENT))) waiting.push(child);
  }
  return lines.join('\n');
}

function describe({ step, score, visits, goal, pruned }: NodeReport): string {
  const why =
    pruned &&
    `pruned by ${pruned.reason}${pruned.critique ? `: ${oneLine(pruned.critique.split('\n').at(-1) ?? '', 80)}` : ''}`;
  const facts = [
    score !== null && `score ${Number(score.toPrecision(3))}`,
    visits && `visits ${visits}`,
    goal && 'goal',
    why,
  ];
  return `${oneLine(summaryOf(step), 60)}  (${facts.filter(Boolean).join(', ')})`;
}

/** What a search's output does not tell: why it has no winner, and what became of the user's files. */
export function searchNotes({ details, journal }: RunResult): string[] {
  return Object.entries(details).flatMap(([agent, reported]) => {
    if (!isSearchDetails(reported)) return [];
    const { nodes, winner, collapse } = reported;
    if (collapse)
      return `${agent}: the winning edits were ${collapse.applied ? 'applied' : 'not applied'}. Their patch is in ${join(journal, 'patches')}.`;
    if (winner !== null) return [];
    if (nodes.length === 1) return `${agent}: no valid step was proposed. "sim-agent show" has what the model wrote.`;
    const pruned = nodes.filter((node) => node.pruned);
    const first = pruned[0] ? ` The first: ${describe(pruned[0])}` : '';
    return `${agent}: none of ${plural(nodes.length - 1, 'node')} won, and ${pruned.length} ${pruned.length === 1 ? 'was' : 'were'} pruned.${first}\n"sim-agent show" has the tree, and what each check said.`;
  });
}
