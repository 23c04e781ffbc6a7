import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { MEGABYTE } from '../../base/files.js';
import { clip } from '../../base/text.js';
import { openJournal } from '../../journal/address.js';
import type { JournalEvent } from '../../journal/events.js';
import { type FileRef, listFiles } from '../../journal/files/file-ref.js';
import { FileStore } from '../../journal/files/file-store.js';
import { EVENTS_FILE } from '../../journal/format.js';
import { isScorers, type RunRecord } from '../../journal/record.js';
import { eventsReadBefore } from '../../journal/source.js';
import { listRowFiles } from '../../records/named-files.js';
import { findOutputEvent, listAuthored, readDrafts, resolveStored } from '../../records/runs/outputs.js';
import { readRun } from '../../records/runs/read-run.js';
import { foldPastResult } from '../../records/runs/result.js';
import { rememberedIn } from '../../roles/actor/memory/queries.js';
import { foldMemory, readStoredMemory } from '../../runs/memory.js';
import { deriveConclusions } from '../../runs/run-again.js';
import { Arrangement } from './arrangement.js';
import { describeChanges } from './environment-changes.js';
import { foldInnerSteps } from './inner-steps.js';
import { foldSearches } from './searches.js';
import { countTopology, numberRounds, traceTopology } from './topology.js';
import type { RunTrace } from './trace.js';

const MAX_TRACED_MEGABYTES = 256;

export async function readTrace(address: string): Promise<RunTrace> {
  return foldTrace(await readTraceable(address));
}

/** A run that is small enough for a trace, with all its conclusions. */
export function readTraceable(address: string): Promise<RunRecord> {
  const source = openJournal(address);
  if (dirname(source.file) === join(address) && statSync(source.file).size > MAX_TRACED_MEGABYTES * MEGABYTE) {
    throw new SimAgentError(
      `The journal in ${address} is larger than the limit of ${MAX_TRACED_MEGABYTES} MB for one page or trace. Read its ${EVENTS_FILE} with jq.`,
    );
  }
  return deriveConclusions(readRun(source));
}

/** With the bytes of its files, so that it stands by itself. */
export async function readWholeTrace(address: string): Promise<RunTrace> {
  const trace = await readTrace(address);
  const files = [...new Map(listTraceFiles(trace).map((file) => [file.$file, file])).values()];
  if (files.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_TRACED_MEGABYTES * MEGABYTE)
    throw new SimAgentError(
      `The files in ${address} are larger than the limit of ${MAX_TRACED_MEGABYTES} MB for one export. Copy its folder instead.`,
    );
  const store = FileStore.open(address);
  const entries = files.map((file) => [file.$file, store.withData(file).data]);
  return files.length > 0 ? { ...trace, files: Object.fromEntries(entries) } : trace;
}

export function listTraceFiles({ input, messages }: Pick<RunTrace, 'input' | 'messages'>): FileRef[] {
  return [...listRowFiles({ input }), ...listFiles(messages.map(({ parts }) => parts))];
}

export function foldTrace(record: RunRecord): RunTrace {
  const arranged = new Arrangement();
  const failures = new Map([...record.effects].filter(([, { type }]) => type === 'failure'));
  // A resume takes back the failures before it.
  const isTakenBack = (event: JournalEvent): boolean =>
    event.type === 'failure' && (failures.get(event.key) as JournalEvent | undefined)?.seq !== event.seq;
  for (const event of eventsReadBefore(record.source, record.tail))
    if (!isScorers(event) && !isTakenBack(event)) arranged.add(event);
  const searches = foldSearches(record);
  const innerSteps = foldInnerSteps(record, searches);
  for (const [id, step] of arranged.activations) {
    const event = findOutputEvent(record, id);
    const drafts = event ? readDrafts(record, event) : [];
    Object.assign(step, {
      output: event?.output && resolveStored(record, event.output),
      details: event?.details,
      drafts: drafts.length > 1 ? drafts : undefined,
      view: searches.get(id)?.nodes ?? event?.view,
      inner: innerSteps.get(id),
    });
  }
  const { plan, input, params, time, scenario } = record.start;
  const { steps, messages, settings } = arranged;
  const topology = countTopology(record.topology ?? traceTopology(record), steps);
  numberRounds(topology, steps);
  const memory = scenario && (record.topology ? foldMemory(record) : readStoredMemory(record));
  return {
    name: basename(resolve(record.folder)),
    plan: { file: plan.file, text: plan.text },
    input,
    params,
    time,
    result: foldPastResult(record),
    topology,
    steps,
    messages,
    settings,
    ...(record.aftermath && { environment: describeChanges(record.aftermath) }),
    ...(memory && { memory: rememberedIn(memory) }),
    ...(!record.topology && { missing: describeMissing(record) }),
  };
}

function describeMissing(record: RunRecord): string {
  const outputs = listAuthored(record).flatMap(({ id }) => (findOutputEvent(record, id)?.output ? [] : id));
  const ofOutputs = outputs.length > 0 ? `, and the outputs of ${clip(outputs.join(', '), 200)}` : '';
  return `This run is from sim-agent ${record.version}, and today's rules do not reproduce it. What that release did not store is missing: drafts, who voted for what, details other than each agent's last, routes that were not taken${ofOutputs}.`;
}
