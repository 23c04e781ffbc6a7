import { oneLine } from '../../base/text.js';
import { locateTrial } from '../../journal/grid.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { chooseGap, findDoubt, findScore, isGap, listEntries, listScores } from '../../journal/trial-scores.js';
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
  /** Only for unfinished trials with other causes than the first: the commonest few, and how many more there are. */
  otherCauses?: Pick<Problem, 'trials' | 'error' | 'rows'>[];
  unnamedCauses?: number;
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
const OTHER_CAUSES_NAMED = 3;
const QUOTED_CHARACTERS = 300;
/** What differs between the errors of one cause: asides, quotations, paths, and numbers other than a server's status. */
const PARTICULARS = /\([^)]*\)|"[^"]*"|\S*\/\S*|\b(?![45]\d\d\b)\w*\d\w*/g;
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
      ...(status === 'unfinished' && findOtherCauses(record, trials)),
    };
  });
}

/** One reason, like `scorer_error`, may stand for faults with different cures. */
function findOtherCauses(record: SweepRecord, trials: TrialEvent[]): Pick<Problem, 'otherCauses' | 'unnamedCauses'> {
  const causes = new Map<string, { error: string; met: Set<TrialEvent> }>();
  for (const trial of trials) {
    const gaps = listEntries(trial)?.filter(isGap) ?? [];
    for (const { error } of [chooseGap(gaps) ?? trial, ...gaps]) {
      const key = error?.replace(PARTICULARS, '') ?? '';
      if (!causes.has(key)) causes.set(key, { error: error ?? '', met: new Set() });
      causes.get(key)?.met.add(trial);
    }
  }
  const others = [...causes.values()].slice(1).sort((left, right) => right.met.size - left.met.size);
  if (others.length === 0) return {};
  const otherCauses = others
    .slice(0, OTHER_CAUSES_NAMED)
    .map(({ error, met }) => ({ trials: met.size, error, rows: readRowIds(record, [...met], ROWS_NAMED) }));
  return {
    otherCauses,
    ...(others.length > otherCauses.length && { unnamedCauses: others.length - otherCauses.length }),
  };
}

/** A command that fails alike whatever the agents did may never have looked at their work. */
export function warnOfCommands({ start, trials }: SweepRecord): string[] {
  return start.scorers.flatMap(({ name, isCommand }, at) => {
    if (!isCommand) return [];
    // A blank output or a failed trial may score 0 without the command, and then has no reason.
    const scores = trials.flatMap((trial) => findScore(trial, at) ?? []).filter(({ score, reason }) => score || reason);
    const words = scores[0]?.reason ?? '';
    if (scores.length < 2 || scores.some(({ score, reason }) => score !== 0 || reason !== words)) return [];
    return `The scorer ${name} gave 0 in all ${scores.length} trials that it ran on, with the same words: "${oneLine(words, QUOTED_CHARACTERS)}". Check that its command can pass, before you blame the agents.`;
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
