import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { MEGABYTE } from '../base/files.js';
import type { Json } from '../base/json.js';
import { Graph } from '../compiler/graph.js';
import type { JournalEvent } from '../journal/events.js';
import { EVENTS_FILE } from '../journal/format.js';
import { readRecord } from '../journal/record.js';
import type { Plan } from '../plan/plan.js';
import { rememberedIn } from '../roles/actor/memory/queries.js';
import { Mind } from '../roles/actor/mind.js';
import { recordCompiler, replayRecord } from '../runs/replay.js';
import { Arrangement } from './arrangement.js';
import type { RunTrace, Topology, TraceStep } from './trace.js';

const MAX_TRACED_MEGABYTES = 256;

/** Outputs and details are not in a journal, so they come from a replay, which also proves the record. */
export async function readTrace(folder: string, planOf = recordCompiler()): Promise<RunTrace> {
  if (statSync(join(folder, EVENTS_FILE)).size > MAX_TRACED_MEGABYTES * MEGABYTE) {
    throw new SimAgentError(
      `The journal in ${folder} is larger than the limit of ${MAX_TRACED_MEGABYTES} MB for one page or trace. Read its ${EVENTS_FILE} with jq.`,
    );
  }
  const events: JournalEvent[] = [];
  const record = readRecord(folder, (event) => events.push(event));
  const arranged = new Arrangement();
  // A resume takes back the failures before it.
  for (const event of events)
    if (event.type === 'retry' || !('key' in event) || record.effects.get(event.key) === event) arranged.add(event);

  const plan = planOf(record);
  const views = new Map<string, () => Json>();
  let drafts: Json[] = [];
  const { result, parts } = await replayRecord(record, {
    plan,
    observers: {
      onDraft: (_agent, draft) => drafts.push(draft),
      onView: (agent, activation, view) => views.set(`${agent}/${activation}`, view),
      onSettled(agent, activation, outcome) {
        Object.assign(
          arranged.activations.get(`${agent}/${activation}`) ?? {},
          outcome,
          drafts.length > 1 && { drafts },
        );
        drafts = [];
      },
    },
  });
  for (const [key, view] of views) Object.assign(arranged.activations.get(key) ?? {}, { view: view() });
  numberRounds(plan, arranged.steps);
  const { plan: place, input, params, time, scenario } = record.start;
  const { steps, messages, settings } = arranged;
  return {
    name: basename(resolve(folder)),
    plan: { file: place.file, text: place.text },
    input,
    params,
    time,
    result,
    topology: topologyOf(plan, steps),
    steps,
    messages,
    settings,
    ...(scenario && { memory: rememberedIn(parts.get(Mind).memory) }),
  };
}

/** An agent is in a loop's round if the round leads to it, and it leads back to the loop. */
function numberRounds(plan: Plan, steps: TraceStep[]): void {
  const graph = new Graph(plan);
  let open: { loop: string; round: number; members: Set<string> }[] = [];
  const bodies = new Map<string, Set<string>>();
  const bodyOf = (loop: string, first: string[]): Set<string> => {
    const reached = [...graph.reach(first, (_, from) => from !== loop).keys()];
    return new Set(reached.filter((name) => graph.reach([name]).has(loop)));
  };
  for (const step of steps) {
    const { agent, ending, percept } = step;
    if (percept) open = [];
    if (plan.agents.get(agent)?.behaviour.handles === 'relays') {
      const round = (open.find(({ loop }) => loop === agent)?.round ?? 0) + 1;
      open = open.filter(({ loop }) => loop !== agent);
      if (ending?.verdict !== 'repeat') continue;
      if (!bodies.has(agent)) bodies.set(agent, bodyOf(agent, ending.to));
      open.push({ loop: agent, round, members: bodies.get(agent) as Set<string> });
    }
    const round = open.findLast(({ loop, members }) => loop === agent || members.has(agent))?.round;
    if (round !== undefined) step.round = round;
  }
}

function topologyOf(plan: Plan, steps: TraceStep[]): Topology {
  const graph = new Graph(plan);
  const counts = new Map<string, number>();
  for (const { agent, ending } of steps) {
    for (const key of [agent, `${agent} ${ending?.route ?? ''}`]) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const agents = [...plan.agents.values()].map(({ name, role }) => ({
    name,
    role,
    activations: counts.get(name) ?? 0,
  }));
  const routes = agents.flatMap(({ name: from }) =>
    graph
      .routesOf(from)
      .flatMap(({ name: route, targets, rejects }) =>
        targets.map((to) => ({ from, route, to, rejects, taken: counts.get(`${from} ${route}`) ?? 0 })),
      ),
  );
  return { entry: plan.entry, agents, routes };
}
