import dagre from '@dagrejs/dagre';
import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { clip } from '../../../base/text.js';
import type { Topology, TraceStep } from '../../../report/traces/trace.js';
import { SaveButton } from '../shared/figure.js';

type Point = { x: number; y: number };
type Box = Point & { width: number; height: number };
type Drawn = Topology['routes'][number] & Point & { points: Point[]; label: string };

/** No agent's name has a space. */
const START = 'the start';
const CHARACTER_WIDTH = 7.5;

/** The plan's agents and routes. `step` is marked, with the routes that it took. */
export function TopologyGraph({
  topology,
  step,
  linkFor,
}: {
  topology: Topology;
  step?: TraceStep;
  linkFor(agent: string): string | undefined;
}): JSX.Element {
  const { boxes, edges, width, height } = useMemo(() => laidOut(topology), [topology]);
  const frame = useRef<HTMLDivElement>(null);
  const start = boxes.get(START) as Box;
  return (
    <figure>
      <figcaption>
        Topology{' '}
        <SaveButton
          name="topology"
          svg={() => new XMLSerializer().serializeToString(frame.current?.querySelector('svg') as SVGElement)}
        />
      </figcaption>
      <div class="scrolls graph" ref={frame}>
        <svg
          viewBox={`0 0 ${width} ${height}`}
          style={{ width, minWidth: width * 0.6 }}
          font-family="system-ui, sans-serif"
          font-size="12"
          text-anchor="middle"
          fill="currentColor"
        >
          <title>The agents, and how often each route was taken</title>
          <marker
            id="arrow"
            viewBox="0 0 10 10"
            refX="9"
            refY="5"
            markerWidth="9"
            markerHeight="9"
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0L10 5L0 10z" />
          </marker>
          <circle cx={start.x} cy={start.y} r="5" />
          {edges.map(({ from, route, to, rejects, taken, points, x, y, label }, at) => {
            const isCurrent = step?.agent === from && step.ending?.route === route;
            return (
              <g
                key={at}
                class={isCurrent ? 'route current' : 'route'}
                opacity={taken > 0 ? 1 : 0.6}
                data-route={`${from} ${to}`}
              >
                <path
                  d={curve(points)}
                  fill="none"
                  stroke="currentColor"
                  stroke-width={isCurrent ? 3 : taken > 0 ? 1.5 : 0.6}
                  stroke-dasharray={rejects ? '6 4' : undefined}
                  marker-end="url(#arrow)"
                />
                <text x={x} y={y + 4} stroke="white" stroke-width="6" paint-order="stroke">
                  {label}
                </text>
              </g>
            );
          })}
          {topology.agents.map(({ name, role, activations }) => {
            const box = boxes.get(name) as Box;
            const isCurrent = step?.agent === name;
            return (
              <a
                key={name}
                href={linkFor(name)}
                class={isCurrent ? 'agent current' : 'agent'}
                aria-current={isCurrent}
                data-agent={name}
              >
                <rect
                  x={box.x - box.width / 2}
                  y={box.y - box.height / 2}
                  width={box.width}
                  height={box.height}
                  rx="8"
                  fill="none"
                  stroke="currentColor"
                  stroke-width={isCurrent ? 3 : 1}
                />
                <text x={box.x} y={box.y - 3} font-size="13" font-weight="600">
                  {name}
                </text>
                <text x={box.x} y={box.y + 13}>
                  {role} ×{activations}
                </text>
              </a>
            );
          })}
        </svg>
      </div>
    </figure>
  );
}

function laidOut({ entry, agents, routes }: Topology): {
  boxes: Map<string, Box>;
  edges: Drawn[];
  width: number;
  height: number;
} {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: 24, ranksep: 34, edgesep: 18, marginx: 10, marginy: 6 });
  // The library keeps names in plain objects, so it is given numbers.
  const names = [START, ...agents.map(({ name }) => name)];
  const id = (name: string): string => `n${names.indexOf(name)}`;
  graph.setNode(id(START), { width: 10, height: 10 });
  for (const { name, role, activations } of agents) {
    graph.setNode(id(name), {
      width: 26 + CHARACTER_WIDTH * Math.max(name.length * 1.1, `${role} ×${activations}`.length),
      height: 44,
    });
  }
  const all = [...entry.map((to) => ({ from: START, route: '', to, rejects: false, taken: 1 })), ...routes].map(
    (route) => ({
      ...route,
      label:
        route.from === START ? '' : `${route.route === 'send-to' ? '' : clip(route.route, 30)} ×${route.taken}`.trim(),
    }),
  );
  for (const [at, { from, to, label }] of all.entries()) {
    graph.setEdge(id(from), id(to), { width: label.length * 6.5, height: label ? 14 : 0, labelpos: 'c' }, `e${at}`);
  }
  dagre.layout(graph);
  const { width = 0, height = 0 } = graph.graph();
  return {
    boxes: new Map(names.map((name) => [name, graph.node(id(name)) as Box])),
    edges: all.map((route, at) => ({ x: 0, y: 0, ...graph.edge(id(route.from), id(route.to), `e${at}`), ...route })),
    width,
    height,
  };
}

function curve(points: Point[]): string {
  const [first, ...rest] = points;
  const bends = rest.slice(0, -1).map(({ x, y }, at) => {
    const next = rest[at + 1] as Point;
    return at === rest.length - 2
      ? `Q${x} ${y} ${next.x} ${next.y}`
      : `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return `M${first?.x} ${first?.y}${bends.join('')}`;
}
