import { asText, type Json } from '../base/json.js';
import { oneLine } from '../base/text.js';
import type { ReplyFlaw, RunServices } from '../effects/services.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import type { RunResult } from '../records/result.js';
import { scorerInputOf } from '../records/row.js';
import type { Trial } from '../records/sweep-record.js';
import { noteTaker } from '../records/trial-notes.js';
import type { ScoringSetup } from '../scoring/score-trial.js';
import { listLabelColumns, type Scorers, scoreTrial } from '../scoring/score-trial.js';
import type { Seen } from '../scoring/scorer.js';
import { isUnfinished, type Rivals } from './rivals.js';

/** Gets a trial's result: by running it, resuming it or replaying it. */
export type RunTrial = (services: RunServices) => Promise<RunResult>;

const EXAMPLE_CHARACTERS = 80;
const NOTHING = { calls: 0, costUsd: 0, inputTokens: 0, liveCalls: 0, outputTokens: 0 };

/** A trial that has run, with what was seen of it. */
export interface RanTrial extends Pick<Seen, 'drafts' | 'cutOff'>, ReturnType<typeof noteTaker> {
  result: RunResult;
  examples: NonNullable<TrialEvent['examples']>;
}

export async function observeTrial(run: RunTrial, scorers: Scorers, services: RunServices): Promise<RanTrial> {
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
        examples[flaw] ??= exampleOf(flaw, text);
      },
    },
  });
  return { result, drafts, cutOff, examples, notes, observers };
}

/** Scores a trial that has run. A failure of the plan scores 0, and any other failure leaves the trial unscored. */
export async function settleTrial(
  { number: trial, variant, row, seed }: Trial,
  { result, drafts, cutOff, examples, notes, observers }: RanTrial,
  scorers: Scorers,
  scoring: Omit<ScoringSetup, 'seed' | 'trial'>,
  rivalsOfRow?: Rivals,
): Promise<TrialEvent> {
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

  if (status === 'interrupted' || isUnfinished(result)) return unscored;
  // A sweep keeps all of these, and a spread would give each a hidden class of its own, which doubles their memory.
  const settled = (fields: Partial<TrialEvent>): TrialEvent => Object.assign(unscored, notes, fields);
  if (status === 'failed')
    return settled({
      status,
      scores: scorers.list.map(
        ({ name, each }) =>
          scoring.overrides?.get(name) ?? { score: 0, ...(each && { steps: [0] }), unextracted: false },
      ),
    });
  const rivals = await rivalsOfRow?.outputsFor(variant);
  if (rivalsOfRow && !rivals)
    return settled({ reason: 'rival_unfinished', error: 'The trial that it is judged against is unfinished.' });
  const scored = { output, gold: row.gold, input: scorerInputOf(row, listLabelColumns(scorers)), result };
  // A hook that asks a model gets only its text, and would take a refusal for a no.
  const onFlaw = (flaw: ReplyFlaw, text: string): void => {
    if (flaw !== 'invalid') examples[flaw] ??= `(a scorer's model) ${exampleOf(flaw, text)}`;
  };
  const { stop, ...scores } = await scoreTrial(
    scorers,
    scored,
    { drafts, cutOff, input: row.input, rivals },
    { ...scoring, services: { ...scoring.services, observers: { ...observers, onFlaw } }, seed, trial },
  );
  if (scores.scores?.some(({ counted }) => counted === 'unparsed')) examples.unparsed = endOf(asText(output));
  if (!stop) return settled({ ...scores, status });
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

function exampleOf(flaw: ReplyFlaw, text: string): string {
  return flaw === 'truncated' ? endOf(text) : oneLine(text, EXAMPLE_CHARACTERS);
}

/** An answer, or the lack of one, is at the end of a reply. */
function endOf(text: string): string {
  const end = text.trimEnd().slice(-EXAMPLE_CHARACTERS);
  return `${end.length < text.trim().length ? '...' : ''}${oneLine(end, 2 * EXAMPLE_CHARACTERS).trim()}`;
}
