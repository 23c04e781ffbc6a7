// Before format 3, a journal had only the hashes of outputs, and `result.json` had the last ones themselves.

import * as z from 'zod';
import { describeDifference, findDifference } from '../../base/difference.js';
import { cleanText } from '../../base/files.js';
import { hashJson } from '../../base/hash.js';
import type { Json } from '../../base/json.js';
import { MEMORY_FILE, RESULT_FILE } from '../../journal/format.js';
import { Key } from '../../journal/key.js';
import type { RunRecord } from '../../journal/record.js';
import { scenarioReport } from '../../journal/schemas/conclusions.js';
import { count, json, object, taints, text } from '../../journal/schemas/event-fields.js';
import { findText } from '../../journal/views/requests.js';
import { readRecordFile, readRecordJson } from '../record-files.js';
import { findOutputEvent, listAuthored } from './outputs.js';
import { foldSteps } from './result.js';
import { listCounted } from './run-digest.js';

const RESULT = z.object({
  digest: text,
  output: json,
  outputs: object,
  details: object,
  taints,
  activations: z.array(text),
  journal: text,
  usage: z.object({
    calls: count,
    liveCalls: count,
    liveCostUsd: count,
    inputTokens: count,
    outputTokens: count,
    costUsd: count,
    invalidReplies: count,
  }),
  state: json.optional(),
  scenario: scenarioReport.extend({ unchecked: z.array(text).default([]) }).optional(),
});

/** Gives such a record the conclusions that it stored, as far as they match its hashes. `tabled` is its output in a sweep's table. */
export function recoverConclusions(record: RunRecord, tabled?: () => Json | undefined): void {
  const file = record.end && readRecordJson(record.folder, RESULT_FILE);
  const stored = file && !findResultProblem(record, file) ? RESULT.parse(file) : undefined;
  const fromTable = stored ? undefined : tabled?.();
  recoverOutputs(record, stored ? [stored.output, ...Object.values(stored.outputs)] : [fromTable ?? null]);
  if (!stored) {
    const output = fromTable === undefined ? '' : hashJson(fromTable);
    if (listAuthored(record).some(({ hash }) => hash === output)) record.result = { ...foldSteps(record), output };
    return;
  }
  const details: Record<string, number> = {};
  for (const [agent, value] of Object.entries(stored.details)) {
    const { activation = 0 } = record.steps.findLast((step) => step.type === 'route' && step.agent === agent) ?? {};
    const id = `${agent}/${activation}`;
    record.conclusions.set(id, { ...findOutputEvent(record, id), type: 'output', agent, activation, details: value });
    details[agent] = activation;
  }
  const memory = readRecordFile(record.folder, MEMORY_FILE);
  const isNone = stored.output === null && !listAuthored(record).some(({ hash }) => hash === hashJson(null));
  record.result = {
    output: isNone ? null : hashJson(stored.output),
    outputs: Object.fromEntries(Object.entries(stored.outputs).map(([author, value]) => [author, hashJson(value)])),
    details,
    taints: stored.taints,
    activations: stored.activations,
    invalidReplies: stored.usage.invalidReplies,
    state: stored.state,
    scenario: stored.scenario,
    files: memory === undefined ? undefined : { [MEMORY_FILE]: cleanText(memory) },
  };
}

/** Most outputs are a reply, a hook's value, or the list of an activation's replies. */
function recoverOutputs(record: RunRecord, known: Json[]): void {
  const byActivation = new Map<string, Json[]>();
  for (const event of listCounted(record)) {
    if (event.type !== 'outcome') continue;
    const id = Key.parse(event.key).owner.text;
    if (!byActivation.has(id)) byActivation.set(id, []);
    byActivation.get(id)?.push(findText(event) ?? event.value);
  }
  const byHash = new Map(known.map((value) => [hashJson(value), value]));
  for (const { id, agent, hash } of listAuthored(record)) {
    const own = byActivation.get(id) ?? [];
    const value = byHash.has(hash) ? byHash.get(hash) : [own, ...own].find((each) => hashJson(each) === hash);
    if (value !== undefined && !record.conclusions.has(id))
      record.conclusions.set(id, { type: 'output', agent, activation: Key.parse(id).activation, output: { value } });
  }
}

/** How a `result.json` differs from what even a journal without conclusions shows. */
export function findResultProblem(record: RunRecord, file: Json): string | undefined {
  const stored = RESULT.safeParse(file).data;
  if (!stored) return 'it is not a result';
  const { end, start, steps, spending, wasResumed } = record;
  const { activations } = foldSteps(record);
  const { liveCalls: _, liveCostUsd: __, ...usage } = spending.toUsage(stored.usage.invalidReplies);
  // Those releases left out the replies that a run never came to use.
  const hasUsedAll = end?.status === 'completed' && !wasResumed;
  const known = {
    ...(end && { status: end.status, reason: end.reason, error: end.error, digest: end.digest }),
    seed: start.seed,
    // A probe's paper is written by a plan of its own.
    activations: start.scenario ? activations.slice(0, stored.activations.length) : activations,
    ...((hasUsedAll || stored.usage.calls > usage.calls || stored.usage.costUsd > usage.costUsd) && { usage }),
  };
  const difference = findDifference(known, file);
  if (difference) return describeDifference(difference, 'in the journal', 'here');
  if (stored.usage.liveCalls > usage.calls || stored.usage.liveCostUsd > usage.costUsd)
    return 'it has more live calls than the journal';
  const authored = listAuthored(record);
  const wasMade = (value: Json, author?: string): boolean => {
    const wanted = hashJson(value);
    return authored.some(({ agent, hash }) => hash === wanted && agent === (author ?? agent));
  };
  const [author] = Object.entries(stored.outputs).find(([name, value]) => !wasMade(value, name)) ?? [];
  if (author !== undefined) return `the journal has no such output of ${author}`;
  const mayBeNone = Object.keys(stored.outputs).length === 0 || /\(\s*result\b/i.test(start.plan.text);
  if (!wasMade(stored.output) && !(stored.output === null && mayBeNone)) return 'the journal has no such output';
  const reasons = new Set(
    steps
      .flatMap((step) => (step.type === 'route' ? step.packets : []))
      .flatMap((packet) => packet.taints.map(({ reason }) => reason)),
  );
  const taint = stored.taints.find(({ reason }) => reason !== 'budget' && !reasons.has(reason));
  return taint && `the journal has no taint ${taint.reason}`;
}

/** What `verify` has nothing to check against, in a record of this release. */
export function describeUnchecked(release: string): string | undefined {
  if (!['0.1.0', '0.2.0'].includes(release)) return undefined;
  return `sim-agent ${release} kept intervals, p-values and details outside its journal, so an edit of those would not show here. "sim-agent replay" works them out again.`;
}
