import { asText, type Json } from '../../base/json.js';
import { clip } from '../../base/text.js';
import type { Observers, RunServices } from '../../effects/services.js';
import type { Gap, Score } from '../../journal/schemas/score-shapes.js';
import type { Curve, TrialEvent } from '../../journal/schemas/sweep-events.js';
import { chooseGap, isGap, isLasting, scoresAlone } from '../../journal/trial-scores.js';
import { type Row, scorerInputOf } from '../../records/rows/row.js';
import type { Trial } from '../../records/rows/sweep-rows.js';
import { makeTrialEvent, type RanTrial } from '../../records/runs/ran-trial.js';
import { getScoredOutput } from '../../records/runs/result.js';
import { clipToEnd } from '../../records/runs/trial-notes.js';
import { findConfidence } from '../../scoring/confidence.js';
import { ANSWER_CHARACTERS, type Scored, type TranscriptEntry } from '../../scoring/method.js';
import { listLabelColumns, type Scorers, type ScoringSetup, scoreTrial } from '../../scoring/score-trial.js';
import type { Seen } from '../../scoring/scorer.js';
import { listEnvironmentWarnings } from './environment-scoring.js';
import { isUnfinished, type Rivals } from './rivals.js';

/** Runs a trial, goes on with it, or reads it. */
export type RunTrial = (services: RunServices) => Promise<RanTrial>;

/** Why a score may be missing through no fault of its scorer. */
const OUTSIDE_REASONS = ['rival_unfinished', 'interrupted', 'sweep_cost'];

/**
 * Scores a trial that has run. A failure of the plan scores 0, and any other failure of the run leaves it unscored.
 * If a scorer fails, the trial is unfinished, but keeps the scores of the others.
 */
export async function settleTrial(
  { number: trial, variant, row, seed, path }: Trial,
  ran: RanTrial,
  scorers: Scorers,
  { curve, ...scoring }: Omit<ScoringSetup, 'seed' | 'trial'> & { curve: Curve | undefined },
  rivalsOfRow?: Rivals,
): Promise<TrialEvent> {
  const { result, notes } = ran;
  const { status, output } = result;
  // A sweep keeps all of these, and a spread would give each a hidden class of its own, which doubles their memory.
  const settled = (fields: Partial<TrialEvent>): TrialEvent => Object.assign(makeTrialEvent(trial, ran), fields);
  if (status === 'interrupted' || isUnfinished(result)) return settled({});
  const isFailed = status === 'failed';
  if (ran.lacksOutput && !isFailed)
    return settled({
      reason: 'scorer_error',
      error: 'Its output is missing from this record of an earlier version. Fork the sweep.',
    });
  const rivals = await rivalsOfRow?.findOutputs(variant);
  const overrides = new Map<string, Score | Gap>([
    ...(isFailed ? listZeros(scorers) : []),
    ...(rivals?.gaps ?? []),
    ...(scoring.overrides ?? []),
  ]);
  const observers: Observers = {
    onOutcome: (outcome) => notes.addOutcome(outcome, "(a scorer's model) "),
    onWarning: (text) => notes.addWarning(text),
  };
  const samples = curve?.sampling && status === 'completed' ? ran.readPool(curve.sampling) : undefined;
  const pool = curve && (curve.sampling ? samples : 'whole');
  const { entries, scoring: usage } = await scoreTrial(
    scorers,
    describeScored(ran, row, scorers),
    Object.assign(describeSeen(ran, row), { rivals: rivals?.outputs, fixtures: rivals?.fixtures, pool }),
    { seed, trial, ...scoring, overrides, services: { observers, ...scoring.services } },
  );
  const scores = entries.filter((entry): entry is Score => !isGap(entry));
  const unparsed = scorers.list[entries.findIndex((entry) => !isGap(entry) && entry.counted === 'unparsed')];
  if (unparsed)
    notes.examples.unparsed = clipToEnd(asText(unparsed.of ? (result.outputs[unparsed.of.text] ?? null) : output));
  if (ran.ended)
    for (const text of listEnvironmentWarnings(scorers, entries, ran.ended.event, path, row)) notes.addWarning(text);
  const gap = chooseGap(entries.filter(isGap));
  const confidences =
    scorers.metrics.length > 0
      ? scorers.metrics.map(({ confidence }) => (isFailed ? null : findConfidence(confidence, output, ran.source)))
      : undefined;
  const classes = listClasses(scorers, row.gold);
  const sampleCosts = samples?.costs;
  if (!gap) return settled({ status, scores, scoring: usage, confidences, classes, sampleCosts });
  const cure = isLasting(gap) ? ' Then apply it with "sim-agent report SWEEP --rescore FILE".' : '';
  return settled({
    partial: { scores: entries, status },
    scoring: usage,
    confidences,
    classes,
    sampleCosts,
    reason: nameReason(gap),
    error: gap.error + cure,
  });
}

export function describeScored({ result, source }: RanTrial, row: Row, scorers: Scorers): Scored {
  const [output, reply] = [getScoredOutput(result), result.status === 'failed' ? null : source.reply];
  return { output, gold: row.gold, input: scorerInputOf(row, listLabelColumns(scorers)), result, reply };
}

export function describeSeen({ readDrafts, readCalls, agents, endings }: RanTrial, { input }: Row): Seen {
  let transcript: TranscriptEntry[] | undefined;
  const readTranscript = (): TranscriptEntry[] => {
    transcript ??= readCalls().map(({ kind, agent, activation, key, prompt, reply }) => ({
      kind,
      agent,
      activation,
      key,
      prompt,
      reply,
    }));
    return transcript;
  };
  return { readDrafts, readTranscript, agents, endings, input };
}

function listClasses({ metrics }: Scorers, gold: Json): TrialEvent['classes'] {
  if (!metrics.some(({ readClass }) => readClass)) return undefined;
  return metrics.map(({ readClass }) => (readClass ? clip(readClass(gold) ?? '', ANSWER_CHARACTERS) : null));
}

/** To a pairwise judge or a classifier a failed trial is a blank output. An environment and an agent keep what was done before. */
function listZeros({ list }: Scorers): [string, Score][] {
  return list
    .filter(({ method, of }) => scoresAlone(method) && !method.inEnvironment && !of)
    .map(({ name, each }) => [name, { score: 0, ...(each && { steps: [0] }), unextracted: false }]);
}

/** A trial's reason must not read as if its plan had met what its scorer did. */
function nameReason({ missing }: Gap): string {
  return OUTSIDE_REASONS.includes(missing) ? missing : 'scorer_error';
}
