import { findAnyDifference, type ValueDifference } from '../../base/difference.js';
import { hashJson } from '../../base/hash.js';
import type { Json } from '../../base/json.js';
import type { RunRecord } from '../../journal/record.js';
import type { EnvironmentEvent } from '../../journal/schemas/environment-event.js';
import type { Sampling, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { type Paid, Spending } from '../../journal/spending.js';
import { ReplyEndings } from '../../replies/endings.js';
import type { Reply } from '../../replies/reply.js';
import { type Call, listCalls } from './calls.js';
import { findOutputSource, type OutputSource } from './output-source.js';
import { readDrafts, resolveStored } from './outputs.js';
import { type PoolSamples, readPoolSamples } from './pool-samples.js';
import { foldResult, foldSteps, type RunResult } from './result.js';
import { listCounted } from './run-digest.js';
import { TrialNotes } from './trial-notes.js';

/** What scorers and a report need of a trial that has run. */
export interface RanTrial {
  result: RunResult;
  endings: ReplyEndings;
  notes: TrialNotes;
  /** All that an agent wrote, in order. Nothing, if the record lacks some of it. */
  readDrafts(agent: string): Json[] | undefined;
  readCalls(): Call[];
  /** Those of its plan, if the record says. */
  agents?: string[];
  readPool(sampling: Sampling): PoolSamples | undefined;
  /** Whether the record lacks its output, which only one of an earlier version can. */
  lacksOutput: boolean;
  source: OutputSource;
  sentFiles: Set<string>;
  /** Only if it had an environment. */
  ended?: { event: EnvironmentEvent; record: RunRecord };
}

export function foldTrial(record: RunRecord, result = foldResult(record)): RanTrial {
  const notes = new TrialNotes();
  const endings = new ReplyEndings();
  for (const event of listCounted(record)) {
    if (event.type !== 'outcome') continue;
    notes.addOutcome(event);
    if (event.kind === 'model') endings.add(event.value as Reply);
  }
  for (const event of record.conclusions.values()) if (event.type === 'invalid') notes.addInvalidReply(event.example);
  for (const text of record.warnings) notes.addWarning(text);
  const wanted = result.output === null ? (record.result ?? foldSteps(record)).output : null;
  return {
    result,
    endings,
    notes,
    source: findOutputSource(record),
    sentFiles: record.sentFiles,
    ended: record.aftermath && { event: record.aftermath, record },
    readDrafts: (agent) => (record.topology ? listDrafts(record, agent) : undefined),
    readCalls: () => listCalls(record.source),
    agents: record.topology?.agents.map(({ name }) => name),
    readPool: (sampling) => readPoolSamples(record, sampling),
    lacksOutput: wanted !== null && wanted !== hashJson(null),
  };
}

function listDrafts(record: RunRecord, agent: string): Json[] {
  const ended = [...record.conclusions.values()].flatMap((event) =>
    event.type === 'output' && event.agent === agent ? readDrafts(record, event) : [],
  );
  const isUnderWay = record.steps.findLast(({ type }) => type === 'activation')?.agent === agent;
  return [...ended, ...((isUnderWay && record.result?.drafts) || []).map((draft) => resolveStored(record, draft))];
}

/** As a trial's event has them, which leaves out each 0. */
function listPaidFields({ paid }: RunResult): Partial<Paid> {
  return {
    estimatedUsd: paid.estimatedUsd || undefined,
    marginUsd: paid.marginUsd,
    paidCalls: paid.calls || undefined,
    paidUsd: paid.costUsd || undefined,
    retries: paid.retries || undefined,
  };
}

/** How what a trial's event says was paid differs from what its journal does. */
export function findPaidDifference(event: TrialEvent, result: RunResult): ValueDifference | undefined {
  const { estimatedUsd, marginUsd, paidCalls, paidUsd, retries } = event;
  return findAnyDifference({ estimatedUsd, marginUsd, paidCalls, paidUsd, retries }, listPaidFields(result));
}

/** A trial's event before it has any scores. */
export function makeTrialEvent(trial: number, { result, notes }: RanTrial): TrialEvent {
  const { reason, error, digest, taints } = result;
  const { calls, costUsd, inputTokens, invalidReplies, liveCalls, outputTokens, unreportedCalls } = result.usage;
  return {
    digest,
    error,
    examples: notes.examples,
    invalidReplies,
    ...listPaidFields(result),
    reason,
    scores: null,
    scoring: new Spending().toSweepUsage(),
    status: 'unfinished',
    taints,
    trial,
    type: 'trial',
    usage: { calls, costUsd, inputTokens, liveCalls, outputTokens, unreportedCalls },
    ...notes.fields,
  };
}
