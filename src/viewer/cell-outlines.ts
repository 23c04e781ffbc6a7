import type { Score } from '../journal/schemas/score-shapes.js';
import type { SweepEvent, TrialEvent } from '../journal/schemas/sweep-events.js';
import { findGiven, listEntries, listScores } from '../journal/trial-scores.js';
import { HAS_FLAW } from '../records/reports/report-problems.js';
import { markClass } from '../report/sections/section.js';
import type { CellOutline } from './page-data.js';

/** The reason of a trial that is under way while its sweep is written. */
export const RUNNING = 'running';

export const NOT_NEEDED: CellOutline = { status: 'not needed', scores: null, marks: [] };
export const NOT_STARTED: CellOutline = {
  status: 'not started',
  scores: null,
  marks: ['status:unfinished', 'status:not started'],
};

export function outlineTrial(start: SweepEvent, event: TrialEvent): CellOutline {
  if (event.reason === RUNNING)
    return { status: 'running', scores: null, marks: ['status:unfinished', 'status:running'] };
  const scores = listEntries(event)?.map((_, at) => findGiven(event, at) ?? null) ?? null;
  return { status: event.status, scores, marks: listMarks(start, event) };
}

function listMarks({ scorers }: SweepEvent, event: TrialEvent): string[] {
  const { status, reason, taints } = event;
  const scores = listScores(event);
  const marks = [
    status !== 'completed' && `status:${status}`,
    reason !== null && `reason:${reason}`,
    ...taints.map((taint) => `taint:${taint.reason}`),
    ...Object.entries(HAS_FLAW).map(([kind, has]) => listEntries(event) && has(event) && `reply:${kind}`),
    scores.some(({ counted }) => counted === 'inferred') && 'reply:inferred',
    scores.some(isSwayed) && 'judge:swayed by the order',
    scores.some(({ overridden }) => overridden) && 'score:overridden',
    ...scorers.map(({ name }, at) => {
      const given = findGiven(event, at)?.class;
      return given !== undefined && markClass(name, given);
    }),
  ];
  return [...new Set(marks.filter((mark) => typeof mark === 'string'))];
}

function isSwayed({ ordersAgree, games = [] }: Score): boolean {
  return ordersAgree === false || games.some(({ firstWon = 0.5 }) => firstWon !== 0.5);
}
