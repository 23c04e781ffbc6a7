import { statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { MEGABYTE } from '../base/files.js';
import type { Json } from '../base/json.js';
import { asText } from '../base/json.js';
import { Graph } from '../compiler/graph.js';
import type { EffectEvent, JournalEvent } from '../journal/events.js';
import { EVENTS_FILE } from '../journal/format.js';
import { Key } from '../journal/key.js';
import type { Action, Percept } from '../journal/percept.js';
import { readRecord } from '../journal/record.js';
import { taintsOf } from '../plan/packet.js';
import type { Plan } from '../plan/plan.js';
import { rememberedIn } from '../roles/actor/memory/queries.js';
import { Mind } from '../roles/actor/mind.js';
import { recordCompiler, replayRecord } from '../runs/replay.js';
import type { CallSettings, RunTrace, Topology, TraceStep } from './trace.js';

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
  for (const event of events) if (!('key' in event) || record.effects.get(event.key) === event) arranged.add(event);

  const plan = planOf(record);
  let drafts: Json[] = [];
  const { result, parts } = await replayRecord(record, {
    plan,
    observers: {
      onDraft: (_agent, draft) => drafts.push(draft),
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

class Arrangement {
  readonly steps: TraceStep[] = [];
  readonly activations = new Map<string, TraceStep>();
  readonly messages: RunTrace['messages'] = [];
  readonly settings: CallSettings[] = [];
  private readonly places = new Map<Json | undefined, number>();

  add(event: JournalEvent): void {
    if (event.type === 'message') {
      const { role, content, toolCalls, toolCallId, name } = event;
      const previous = this.places.get(event.previous) ?? null;
      this.places.set(event.id, this.messages.push({ role, content, toolCalls, toolCallId, name, previous }) - 1);
    } else if (event.type === 'settings') {
      const { model, options, schema, tools } = event.settings as CallSettings;
      this.places.set(event.id, this.settings.push({ model, options, schema, tools }) - 1);
    } else if (event.type === 'activation') {
      const step = Object.assign(this.stepOf(event), { from: event.from, rejected: event.rejected });
      this.activations.set(`${event.agent}/${event.activation}`, step);
    } else if (event.type === 'route') {
      const { verdict, route, to, critique, packets } = event;
      this.stepOf(event).ending = { verdict, route, to, critique, taints: taintsOf(packets) };
    } else if (event.type === 'percept') this.stepOf(event).percept = event.data as Percept;
    else if (event.type === 'action') this.stepOf(event).actions.push(event.data as Action);
    else if (event.type === 'outcome' || event.type === 'failure') this.addEffect(event);
  }

  private addEffect(event: EffectEvent): void {
    const { key, kind, label, time, durationMs, request } = event;
    // A driver looks for typed lines before each of its calls.
    if (event.type === 'outcome' && kind === 'typed' && asText(event.value) === '[]') return;
    const [message, settings] = [this.places.get(request.message), this.places.get(request.settings)];
    this.stepOf(Key.parse(key)).effects.push({
      key,
      kind,
      label,
      time,
      durationMs,
      ...(message !== undefined &&
        settings !== undefined && { call: { message, settings, seed: Number(request.seed) } }),
      ...(event.type === 'outcome'
        ? { value: event.value, usage: event.usage, reused: event.reused }
        : { failure: { reason: event.reason, error: event.error } }),
    });
  }

  /** A driver's work goes on between its subject's turns, and gets a new step each time. */
  private stepOf({ agent, activation }: { agent: string; activation: number }): TraceStep {
    const last = this.steps.at(-1);
    const known =
      last?.agent === agent && last.activation === activation ? last : this.activations.get(`${agent}/${activation}`);
    if (known) return known;
    const step = { agent, activation, from: null, rejected: false, effects: [], actions: [] };
    this.steps.push(step);
    return step;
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
