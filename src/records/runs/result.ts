import { join } from 'node:path';
import { type Json, type JsonObject, prettyJson } from '../../base/json.js';
import type { Status } from '../../base/stop.js';
import { writeWhole } from '../../base/whole-file.js';
import type { RouteEvent } from '../../journal/events.js';
import { REPORT_FILE, RESULT_FILE } from '../../journal/format.js';
import type { RunRecord } from '../../journal/record.js';
import type { ForkScores, RecordedResult, Stored } from '../../journal/schemas/conclusions.js';
import type { Bill, Usage } from '../../journal/spending.js';
import type { ViewFile } from '../../journal/views/transcripts.js';
import { findOutputEvent, listAuthored, resolveStored } from './outputs.js';
import { computeRunDigest } from './run-digest.js';
import type { ScenarioReport } from './scenario-report.js';

/** What a run came to. It is also the run's `result.json`. */
export type RunResult = {
  status: Status;
  /** A short code from an open set, unless the run completed. */
  reason: string | null;
  /** The same as a sentence for a person. */
  error: string | null;
  output: Json;
  taints: { agent: string; reason: string }[];
  activations: string[];
  /** Each author's latest output. */
  outputs: JsonObject;
  details: JsonObject;
  usage: Usage;
  /** What was sent to providers, over all its resumes. `usage` has the reused calls too. */
  paid: Bill;
  seed: number;
  digest: string;
  /** The journal's folder. */
  journal: string;
  /** What the tools' state came to, if the plan has an actor. */
  state?: Json;
  /** Only for a scenario. */
  scenario?: ScenarioReport;
  /** Only for a fork of a trial: what each scorer gave, and what their judges used. */
  scores?: ForkScores['scores'];
  scoring?: ForkScores['scoring'];
};

export const UNFINISHED = {
  status: 'interrupted',
  reason: 'unfinished',
  error: 'The journal has no end: its run was killed, or is still going.',
} as const;

/** The result that a journal holds, or that its steps have come to so far. Its usage is that of the whole journal. */
export function foldResult(record: RunRecord): RunResult {
  const { end, start, spending, folder } = record;
  const { status, reason, error } = end ?? UNFINISHED;
  const { output, innerOutput, outputs, details, taints, activations, invalidReplies, state, scenario, scored } =
    record.result ?? foldSteps(record);
  const byHash = new Map<string | null, Stored>();
  for (const { id, hash } of listAuthored(record)) {
    const stored = findOutputEvent(record, id)?.output;
    if (stored) byHash.set(hash, stored);
  }
  const resolve = (hash: string | null): Json => resolveStored(record, byHash.get(hash) ?? { value: null });
  return {
    status,
    reason,
    error,
    output: innerOutput === undefined ? resolve(output) : innerOutput,
    taints,
    activations,
    outputs: Object.fromEntries(Object.entries(outputs).map(([author, hash]) => [author, resolve(hash)])),
    details: Object.fromEntries(
      Object.entries(details).map(([agent, number]) => [
        agent,
        findOutputEvent(record, `${agent}/${number}`)?.details ?? null,
      ]),
    ),
    usage: spending.toUsage(invalidReplies),
    paid: spending.toBill(start.format),
    seed: start.seed,
    digest: end?.digest ?? computeRunDigest(record),
    journal: folder,
    ...(state !== undefined && { state }),
    ...(scenario && { scenario: scenario as ScenarioReport }),
    ...scored,
  };
}

/** The same for a process that made none of the calls. */
export function foldPastResult(record: RunRecord): RunResult {
  const result = foldResult(record);
  return { ...result, usage: { ...result.usage, liveCalls: 0, liveCostUsd: 0 } };
}

/** A run that failed counts as having no output, whatever it wrote before. */
export function getScoredOutput({ status, output }: Pick<RunResult, 'status' | 'output'>): Json {
  return status === 'failed' ? null : output;
}

/** For a run that recorded no result. */
export function foldSteps({ steps, conclusions, topology }: RunRecord): RecordedResult {
  const loops = new Set(topology?.agents.filter(({ role }) => role === 'loop').map(({ name }) => name));
  const latest = new Map<string, RouteEvent['packets'][number]>();
  const details = new Map<string, number>();
  let last: RouteEvent['packets'][number] | undefined;
  let invalidReplies = 0;
  for (const step of steps) {
    if (step.type === 'percept') latest.clear();
    if (step.type !== 'route' || loops.has(step.agent)) continue;
    for (const packet of step.packets) latest.set(packet.author, packet);
    last = step.packets.at(-1) ?? last;
  }
  for (const event of conclusions.values()) {
    if (event.type === 'invalid') invalidReplies += 1;
    if (event.type === 'output' && event.details !== undefined) details.set(event.agent, event.activation);
  }
  const packet = topology?.result === undefined ? last : latest.get(topology.result);
  return {
    output: packet?.outputHash ?? null,
    outputs: Object.fromEntries([...latest].map(([author, { outputHash }]) => [author, outputHash])),
    details: Object.fromEntries(details),
    taints: packet?.taints ?? [],
    activations: steps.flatMap(({ type, agent }) => (type === 'activation' ? agent : [])),
    invalidReplies,
  };
}

/** `result.json`, and the other files that show a scenario. */
export function renderResultFiles(result: RunResult, recorded: RecordedResult | undefined): ViewFile[] {
  const files = Object.entries(recorded?.files ?? {});
  if (result.scenario) files.push([REPORT_FILE, prettyJson(result.scenario)]);
  return [...files, [RESULT_FILE, prettyJson({ ...result, journal: recorded?.journal ?? result.journal })]];
}

export function writeFiles(folder: string, files: ViewFile[]): void {
  for (const [path, text] of files) writeWhole(join(folder, path), text);
}
