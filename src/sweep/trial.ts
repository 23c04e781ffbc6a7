import { asText } from '../base/json.js';
import type { Observers, RunServices } from '../effects/services.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import type { RanTrial } from '../records/ran-trial.js';
import { makeTrialEvent } from '../records/ran-trial.js';
import { scorerInputOf } from '../records/row.js';
import type { Trial } from '../records/sweep-rows.js';
import { clipToEnd } from '../records/trial-notes.js';
import type { Scorers, ScoringSetup } from '../scoring/score-trial.js';
import { listLabelColumns, scoreTrial } from '../scoring/score-trial.js';
import { isUnfinished, type Rivals } from './rivals.js';

/** Runs a trial, goes on with it, or reads it. */
export type RunTrial = (services: RunServices) => Promise<RanTrial>;

/** Scores a trial that has run. A failure of the plan scores 0, and any other failure leaves the trial unscored. */
export async function settleTrial(
  { number: trial, variant, row, seed }: Trial,
  ran: RanTrial,
  scorers: Scorers,
  scoring: Omit<ScoringSetup, 'seed' | 'trial'>,
  rivalsOfRow?: Rivals,
): Promise<TrialEvent> {
  const { result, readDrafts, cutOff, notes } = ran;
  const { status, output } = result;
  // A sweep keeps all of these, and a spread would give each a hidden class of its own, which doubles their memory.
  const settled = (fields: Partial<TrialEvent>): TrialEvent => Object.assign(makeTrialEvent(trial, ran), fields);
  if (status === 'interrupted' || isUnfinished(result)) return settled({});
  if (status === 'failed')
    return settled({
      status,
      scores: scorers.list.map(
        ({ name, each }) =>
          scoring.overrides?.get(name) ?? { score: 0, ...(each && { steps: [0] }), unextracted: false },
      ),
    });
  if (ran.lacksOutput)
    return settled({
      reason: 'scorer_error',
      error: 'Its output is missing from this record of an earlier version. Fork the sweep.',
    });
  const rivals = await rivalsOfRow?.outputsFor(variant);
  if (rivalsOfRow && !rivals)
    return settled({ reason: 'rival_unfinished', error: 'The trial that it is judged against is unfinished.' });
  const scored = { output, gold: row.gold, input: scorerInputOf(row, listLabelColumns(scorers)), result };
  // A hook that asks a model gets only its text, and would take a refusal for a no.
  const observers: Observers = {
    onOutcome: (outcome) => notes.addOutcome(outcome, "(a scorer's model) "),
    onWarning: (text) => notes.addWarning(text),
  };
  const { stop, ...scores } = await scoreTrial(
    scorers,
    scored,
    { readDrafts, cutOff, input: row.input, rivals },
    { seed, trial, ...scoring, services: { observers, ...scoring.services } },
  );
  if (scores.scores?.some(({ counted }) => counted === 'unparsed')) notes.examples.unparsed = clipToEnd(asText(output));
  if (!stop) return settled({ status, ...scores });
  // A reply that was paid for is never asked for again, so a resume would get the same one.
  const cure = ['invalid_reply', 'refused', 'context'].includes(stop.reason)
    ? ' Then apply it with "sim-agent report SWEEP --rescore FILE".'
    : '';
  return settled({
    ...scores,
    reason: stop.status === 'failed' ? 'scorer_error' : stop.reason,
    error: stop.message + cure,
  });
}
