import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { type Call, CallFold } from '../runs/calls.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import {
  formatTaints,
  listReportedTrials,
  listScoreCells,
  nameTrial,
  readReportedTrial,
  type ScoreCells,
  type TrialName,
} from './reported-trials.js';

type TrialCells = TrialName & {
  status: TrialEvent['status'];
  /** Its trial's, like `Writer:truncated Critic:empty`. */
  taints: string;
};

/** A call, a tool call or a command, with its trial's place and scores. */
export type CallLine = Call & TrialCells & ScoreCells;

type ColumnType = 'id' | 'text' | 'integer' | 'number' | 'boolean' | 'time';

const COLUMNS: Record<keyof (Call & TrialCells), ColumnType> = {
  variant: 'text',
  row: 'id',
  repeat: 'integer',
  agent: 'text',
  activation: 'integer',
  key: 'text',
  kind: 'text',
  name: 'text',
  prompt: 'text',
  reply: 'text',
  thinking: 'text',
  error: 'text',
  continues: 'text',
  written: 'boolean',
  reused: 'boolean',
  inputTokens: 'integer',
  outputTokens: 'integer',
  costUsd: 'number',
  time: 'time',
  durationMs: 'number',
  status: 'text',
  taints: 'text',
  journal: 'text',
};

export function listCallColumns({ start }: SweepRecord): [name: keyof CallLine, type: ColumnType][] {
  const scores = start.scorers.map(({ name, classes }) =>
    classes ? [`class.${name}`, 'text'] : [`score.${name}`, 'number'],
  );
  return [...Object.entries(COLUMNS), ...scores] as [keyof CallLine, ColumnType][];
}

/** One trial is in memory at a time. Judges and proposers have no lines, so each variant's add up to its usage. */
export function* foldCallTable(record: SweepRecord): Generator<CallLine> {
  for (const trial of listReportedTrials(record)) {
    const { event } = trial;
    const { journal, ...place } = nameTrial(record, trial);
    const taints = formatTaints(event.taints);
    const cells = { status: event.status, taints, journal, ...listScoreCells(record, event) };
    const fold = new CallFold();
    for (const { call } of fold.listAll(readReportedTrial(record, trial, fold))) yield { ...place, ...call, ...cells };
  }
}
