import type { Plan } from '../plan/plan.js';
import { ONWARD } from '../plan/plan.js';
import { Graph } from './graph.js';

const SHAPES = { makes: ['[', ']'], judges: ['{', '}'], relays: ['([', '])'] };

/** The topology as a Mermaid flowchart. Rejections are dotted. */
export function toMermaid(plan: Plan): string {
  const graph = new Graph(plan);
  const id = (name: string): string => `a${graph.agent(name).index}`;
  const agents = [...graph.plan.agents.values()];
  const nodes = agents.map(({ name, role, waitFor, behaviour }) => {
    const [open, close] = SHAPES[behaviour.handles];
    return `${id(name)}${open}"${asLabel(name)}<br/>${role}${waitFor.length > 0 ? `, waits for ${asLabel(waitFor.join(', '))}` : ''}"${close}`;
  });
  const edges = agents.flatMap(({ name }) =>
    graph.routesOf(name).flatMap((route) => {
      const arrow = `${route.rejects ? '-.->' : '-->'}${route.name === ONWARD ? '' : `|"${asLabel(route.name)}"|`}`;
      return route.targets.map((target) => `${id(name)} ${arrow} ${id(target)}`);
    }),
  );
  const entries = graph.plan.entry.map((name) => `entry --> ${id(name)}`);
  return ['flowchart TD', 'entry((entry))', ...nodes, ...entries, ...edges].join('\n  ');
}

function asLabel(text: string): string {
  return text.replace(/[^\p{L}\p{M}\p{N} ,_-]/gu, (character) => `#${character.codePointAt(0)};`);
}
