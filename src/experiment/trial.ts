import { asText, type Json } from '../base/json.js';
import { blameFor } from '../base/stop.js';
import { oneLine } from '../base/text.js';
import type { RunServices } from '../effects/services.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import type { RunResult } from '../runs/result.js';
import type { ScoringSetup } from './scoring/score-trial.js';
import { type Scorers, scoreTrial } from './scoring/score-trial.js';
import type { Trial } from './sweep-record.js';
import { noteTaker } from './trial-notes.js';

/** Gets a trial's result: by running it, resuming it or replaying it. */
export type RunTrial = (services: RunServices) => Promise<RunResult>;

const EXAMPLE_CHARACTERS = 80;
const NOTHING = { calls: 0, costUsd: 0, inputTokens: 0, liveCalls: 0, outputTokens: 0 };

/** Runs a trial and scores it. A failure of the plan scores 0, and any other failure leaves the trial unscored. */
export async function settleTrial(
  { number: trial, row, seed }: Trial,
  run: RunTrial,
  scorers: Scorers,
  services: RunServices,
  scoring: Omit<ScoringSetup, 'seed' | 'trial'>,
): Promise<TrialEvent> {
  const drafts = new Map(scorers.list.flatMap(({ each }) => (each ? [[each.text, [] as Json[]]] : [])));
  const cutOff = new Set<string>();
  const examples: NonNullable<TrialEvent['examples']> = {};
  const { notes, observers } = noteTaker();
  const result = await run({
    ...services,
    observers: {
      ...observers,
      onDraft: drafts.size > 0 ? (agent, draft) => drafts.get(agent)?.push(draft) : undefined,
      onFlaw(flaw, text) {
        if (flaw === 'truncated') cutOff.add(text.trim());
        examples[flaw] ??= flaw === 'truncated' ? endOf(text) : oneLine(text, EXAMPLE_CHARACTERS);
      },
    },
  });
  const { status, reason, error, digest, taints, output } = result;
  const { calls, costUsd, inputTokens, invalidReplies, liveCalls, outputTokens } = result.usage;
  const usage = { calls, costUsd, inputTokens, liveCalls, outputTokens };
  const unscored: TrialEvent = {
    digest,
    error,
    examples,
    invalidReplies,
    reason,
    scores: null,
    scoring: { ...NOTHING },
    status: 'unfinished',
    taints,
    trial,
    type: 'trial',
    usage,
    ...notes,
  };

  if (status === 'interrupted' || (reason !== null && blameFor(reason) !== 'plan')) return unscored;
  if (status === 'failed')
    return {
      ...unscored,
      status,
      scores: scorers.list.map(({ each }) => ({ score: 0, ...(each && { steps: [0] }), unextracted: false })),
    };
  const scored = { output, gold: row.gold, input: row.input, result };
  const { stop, ...scores } = await scoreTrial(
    scorers,
    scored,
    { drafts, cutOff },
    { ...scoring, services: { ...scoring.services, observers }, seed, trial },
  );
  Object.assign(unscored, notes);
  if (scores.scores?.some(({ counted }) => counted === 'unparsed')) examples.unparsed = endOf(asText(output));
  if (!stop) return { ...unscored, ...scores, status };
  // A reply that was paid for is never asked for again, so a resume would get the same one.
  const cure = ['invalid_reply', 'refused', 'context'].includes(stop.reason)
    ? ' Then apply it with "sim-agent report SWEEP --rescore FILE".'
    : '';
  return {
    ...unscored,
    ...scores,
    reason: stop.status === 'failed' ? 'scorer_error' : stop.reason,
    error: stop.message + cure,
  };
}

/** An answer, or the lack of one, is at the end of a reply. */
function endOf(text: string): string {
  const end = text.trimEnd().slice(-EXAMPLE_CHARACTERS);
  return `${end.length < text.trim().length ? '...' : ''}${oneLine(end, 2 * EXAMPLE_CHARACTERS).trim()}`;
}
