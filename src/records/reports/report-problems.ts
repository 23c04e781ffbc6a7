import { locateTrial } from '../../journal/grid.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { findDoubt, findScore, listEntries, listScores } from '../../journal/trial-scores.js';
import { readRowIds } from '../rows/sweep-rows.js';
import { chooseExample, type DoubtExample, type NamedDoubt } from '../scores/doubts.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';

/** Trials that ended for one reason, with the first one's error and the first few rows. */
export type Problem = {
  status: string;
  reason: string;
  trials: number;
  error: string;
  rows: (string | number)[];
  /** Only for failed trials whose environments were scored all the same. */
  isScored?: true;
};

export type Flaw = {
  kind: 'unparsed' | 'refused' | 'truncated' | 'invalid' | 'missing_labels' | 'doubtful';
  /** How many trials had it, for each variant in which more than one in twenty did. */
  trials: Record<string, number>;
  /** The first of those trials. The first release kept no example. */
  row: string | number;
  example: string | null;
  /** Of the trials with a reply that was cut off, how many had one that filled the context. */
  filledContext?: number;
  /** Only for doubtful trials: the first with the commonest cause, which `row` and `example` are then of. */
  readings?: DoubtExample;
};

const ROWS_NAMED = 10;
export const TOLERATED_SHARE = 1 / 20;

export const HAS_FLAW: Record<Flaw['kind'], (trial: TrialEvent) => boolean> = {
  unparsed: (trial) => listScores(trial).some(({ counted }) => counted === 'unparsed'),
  refused: ({ examples }) => examples?.refused !== undefined,
  truncated: ({ examples, taints }) =>
    examples?.truncated !== undefined || taints.some(({ reason }) => reason === 'truncated'),
  invalid: ({ invalidReplies = 0 }) => invalidReplies > 0,
  missing_labels: ({ taints }) => taints.some(({ reason }) => reason === 'missing_labels' || reason === 'no_label'),
  doubtful: (trial) => listScores(trial).some(findDoubt),
};

export function findProblems(record: SweepRecord): Problem[] {
  const groups = new Map<string, TrialEvent[]>();
  for (const trial of record.trials) {
    if (trial?.status !== 'failed' && trial?.status !== 'unfinished') continue;
    const key = `${trial.status} ${trial.reason}`;
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key)?.push(trial);
  }
  return [...groups.values()].map((trials) => {
    const { status, reason, error } = trials[0] as TrialEvent;
    const rows = readRowIds(record, trials, ROWS_NAMED);
    const isScored = status === 'failed' && record.start.scorers.some(({ inEnvironment }) => inEnvironment);
    return {
      status,
      reason: reason ?? '',
      trials: trials.length,
      error: error ?? '',
      rows,
      ...(isScored && { isScored }),
    };
  });
}

export function findFlaws(record: SweepRecord): Flaw[] {
  const { variants } = record.start;
  const finished = variants.map((): TrialEvent[] => []);
  for (const trial of record.trials)
    if (trial && listEntries(trial)) finished[locateTrial(record.start, trial.trial).variant]?.push(trial);

  return (Object.keys(HAS_FLAW) as Flaw['kind'][]).flatMap((kind): Flaw | Flaw[] => {
    const flawed = finished.flatMap((all, at) => {
      const own = all.filter(HAS_FLAW[kind]);
      return own.length > TOLERATED_SHARE * all.length ? [{ name: variants[at]?.name ?? '', own }] : [];
    });
    const first = flawed[0]?.own[0];
    if (!first) return [];
    const trials = Object.fromEntries(flawed.map(({ name, own }) => [name, own.length]));
    if (kind === 'doubtful') {
      const doubted = flawed.flatMap(({ own }) => own).flatMap((trial) => listTrialDoubts(record, trial));
      const readings = chooseExample(record, doubted);
      return { kind, trials, row: readings.row, example: readings.answer, readings };
    }
    const flaw = {
      kind,
      trials,
      row: readRowIds(record, [first], 1)[0] ?? '',
      example: kind === 'missing_labels' ? null : (first.examples?.[kind] ?? null),
    };
    const filledContext = flawed.flatMap(({ own }) => own).filter((trial) => trial.filledContext).length;
    return kind === 'truncated' && filledContext > 0 ? { ...flaw, filledContext } : flaw;
  });
}

function listTrialDoubts({ start }: SweepRecord, trial: TrialEvent): NamedDoubt[] {
  const { row, repeat, variant } = locateTrial(start, trial.trial);
  return start.scorers.flatMap(({ name: scorer }, at) => {
    const score = findScore(trial, at);
    return score && findDoubt(score)
      ? { row, repeat, score, scorer, variant: start.variants[variant]?.name ?? '' }
      : [];
  });
}
