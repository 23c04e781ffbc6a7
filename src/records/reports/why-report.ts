import type { Stop } from '../../base/stop.js';
import { clip } from '../../base/text.js';
import { trialPath } from '../../journal/grid.js';
import { Key } from '../../journal/key.js';
import type { Basis, ProbeEvent } from '../../journal/schemas/sweep-events.js';
import type { SweepUsage } from '../../journal/spending.js';
import { isRight, isSettled } from '../../journal/trial-scores.js';
import { isWritten, promptText, Requests, replyText } from '../../journal/views/requests.js';
import { placesByKey } from '../../stats/columns.js';
import { estimateValue, type Fall, failsAlways, isShown, measureFall } from '../../stats/fall-search.js';
import type { Interval } from '../../stats/statistics.js';
import type { Row } from '../rows/row.js';
import { readRows } from '../rows/sweep-rows.js';
import { readRecord } from '../runs/read-run.js';
import { collectWarnings } from '../runs/trial-notes.js';
import { listProbings, type Obstacle, type Probing, type RecordedProbe } from '../sweeps/probing.js';
import { computeSweepDigest } from '../sweeps/sweep-digest.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';
import { findFlaws, findProblems } from './report-problems.js';
import type { SweepOutcome, SweepReport } from './report-types.js';

/** The fall of the mean score at one call. */
export type Step = Fall & {
  key: string;
  agent: string;
  prompt: string;
  reply: string;
  /** A person wrote that reply. */
  written?: true;
  /** A reply to the same prompt that led to success, and the path of its rerun from the record's folder. */
  better: { reply: string; trial: string } | null;
};

export type Explanation = {
  /** Its path from the record's folder. */
  trial: string;
  row: Row['id'];
  score: number;
  calls: number;
  /** It is null until the reruns are finished. */
  verdict: 'step' | 'always_fails' | 'unclear' | null;
  reruns: number;
  step?: Step;
  /** Only if it is unclear: the call that was tested in vain, or why no call could be. */
  suspect?: Step;
  obstacle?: Obstacle;
  /** The mean score of the reruns that keep so many calls. */
  values: {
    kept: number;
    purpose: ProbeEvent['purpose'];
    reruns: number;
    mean: number | null;
    interval: Interval | null;
  }[];
};

/** What the reruns of some failed trials came to. With just one, its `verdict` and `step` stand here too. */
export type WhyReport = SweepOutcome &
  Pick<SweepReport, 'problems' | 'flaws'> &
  Partial<Pick<Explanation, 'verdict' | 'step'>> & {
    variant: string;
    scorer: string;
    reruns: number;
    /** The bound that was stated before any call. */
    mostCalls: number;
    explanations: Explanation[];
    /** How many of the steps are each agent's, with the most first. */
    agents: { agent: string; steps: number }[];
    /** That of the reruns and their judges, with the calls that were kept. */
    usage: SweepUsage;
    warnings: string[];
  };

const QUOTED_CHARACTERS = 10_000;

export function computeWhyReport(record: SweepRecord, stop?: Pick<Stop, 'status' | 'message'>): WhyReport {
  const { start, folder } = record;
  const { variant, scorer } = start.basis as Basis;
  const rows = [...readRows(record)];
  const explanations = listProbings(record).map((probing) => explain(record, probing, rows[probing.row] as Row));
  const isComplete = explanations.every(({ verdict }) => verdict !== null);
  const blamed = placesByKey(explanations.flatMap(({ step }) => step?.agent ?? []));
  const [first, second] = explanations as [Explanation, ...Explanation[]];
  return {
    status: isComplete ? 'completed' : (stop?.status ?? 'failed'),
    error: isComplete ? null : `These reruns are incomplete. ${stop?.message ?? 'Some could not be finished.'}`,
    digest: computeSweepDigest(record),
    journal: folder,
    variant,
    scorer,
    ...(!second && { verdict: first.verdict, ...(first.step && { step: first.step }) }),
    reruns: explanations.reduce((sum, { reruns }) => sum + reruns, 0),
    mostCalls: start.why?.mostCalls ?? 0,
    explanations,
    agents: [...blamed]
      .map(([agent, { length: steps }]) => ({ agent, steps }))
      .sort((left, right) => right.steps - left.steps),
    usage: record.sumSpending().toSweepUsage(),
    paid: record.sumPaid(),
    problems: findProblems(record).filter(({ status }) => status === 'unfinished'),
    flaws: findFlaws(record),
    warnings: [...(start.why?.cautions ?? []), ...collectWarnings(record)],
  };
}

function explain(record: SweepRecord, probing: Probing, { id }: Row): Explanation {
  const { subject, probes, obstacle } = probing;
  const isOver = probing.isSettled && probing.planAfter().length === 0;
  const [before, after] = probes.filter(({ purpose }) => purpose === 'confirm');
  const tested = isOver && before && after ? describeStep(record, probing, before, after) : undefined;
  const step = tested && isShown(tested) ? tested : undefined;
  return {
    trial: subject.path,
    row: id,
    score: subject.score,
    calls: subject.calls.length,
    verdict: !isOver ? null : step ? 'step' : failsAlways(probes) ? 'always_fails' : 'unclear',
    reruns: probes.flatMap(({ trials }) => trials).filter((trial) => isSettled(record.trials[trial])).length,
    ...(step ? { step } : tested && { suspect: tested }),
    ...(obstacle && { obstacle }),
    values: listValues(probes),
  };
}

function listValues(probes: RecordedProbe[]): Explanation['values'] {
  const values = [...placesByKey(probes.map(({ purpose, kept }) => `${purpose} ${kept}`)).values()].map((places) => {
    const own = places.map((place) => probes[place] as RecordedProbe);
    const { kept, purpose } = own[0] as RecordedProbe;
    const { rows: reruns, mean, interval } = estimateValue(own.flatMap(({ scores }) => scores));
    // The check draws nothing, so it has no error.
    return { kept, purpose, reruns, mean, interval: purpose === 'check' ? null : interval };
  });
  return values.sort((left, right) => left.kept - right.kept);
}

function describeStep(
  record: SweepRecord,
  { subject, probes }: Probing,
  before: RecordedProbe,
  after: RecordedProbe,
): Step {
  const key = subject.calls[before.kept] ?? '';
  const own = readCall(record, probes[0]?.trials[0] as number, key) ?? { prompt: '', reply: '' };
  let better: Step['better'] = null;
  for (const trial of before.trials.filter((_, at) => isRight(before.scores[at] ?? 0))) {
    const reply = readCall(record, trial, key)?.reply;
    if (reply === undefined || reply === own.reply) continue;
    better = { reply, trial: trialPath(record.start, trial) };
    break;
  }
  return { key, agent: Key.parse(key).agent, ...measureFall(before, after), ...own, better };
}

function readCall(
  { store }: SweepRecord,
  trial: number,
  key: string,
): Pick<Step, 'prompt' | 'reply' | 'written'> | undefined {
  const requests = new Requests();
  const call = readRecord(store.journal(trial), (event) => requests.add(event)).effects.get(key);
  if (call?.type !== 'outcome') return undefined;
  return {
    prompt: clip(promptText(requests.newMessages(call.request)), QUOTED_CHARACTERS),
    reply: clip(replyText(call.value), QUOTED_CHARACTERS),
    ...(isWritten(call) && { written: true }),
  };
}
