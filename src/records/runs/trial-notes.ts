import { isObject } from '../../base/json.js';
import { clip, oneLine, plural } from '../../base/text.js';
import type { Event, OutcomeEvent } from '../../journal/events.js';
import type { TrialEvent } from '../../journal/schemas/sweep-events.js';
import { findScore } from '../../journal/trial-scores.js';
import type { Reply } from '../../replies/reply.js';
import type { SweepRecord } from '../sweeps/sweep-record.js';

/** For the report of a sweep that is incomplete. */
export function warnOfQueue({ isLeftOnQueue, queue }: SweepRecord): string[] {
  if (!isLeftOnQueue) return [];
  return [
    `Trials are still out on Redis at ${oneLine(queue?.url ?? '', 200)}, where workers may go on spending. If the sweep has stopped, "paid" may be short until you resume it.`,
  ];
}

export function collectWarnings({ start, trials, warnings: own }: SweepRecord): string[] {
  const versions = new Map<string, Set<string>>();
  const warnings = new Set(own);
  let timeouts = 0;
  for (const trial of trials) {
    timeouts += trial?.timeouts ?? 0;
    for (const warning of trial?.warnings ?? []) warnings.add(warning);
    for (const [model, seen] of Object.entries(trial?.versions ?? {}))
      versions.set(model, new Set([...(versions.get(model) ?? []), ...seen]));
  }
  for (const [model, seen] of versions) {
    if (seen.size > 1)
      warnings.add(
        `${model} answered as ${seen.size} versions (${clip([...seen].join(', '), 300)}), so its trials may not be alike. Name one version.`,
      );
  }
  for (const [at, { name }] of start.scorers.entries()) {
    const unread = trials.filter((trial) => findScore(trial, at)?.isUnread).length;
    if (unread > 0)
      warnings.add(
        `In ${plural(unread, 'trial')}, the reader of ${name} gave no quote that could be used, so the rules' reading stands. trials.csv has each reason. A larger model may do better.`,
      );
  }
  if (timeouts > 0)
    warnings.add(
      `${plural(timeouts, 'command')} timed out. If the machine was busy, "sim-agent report SWEEP --rescore FILE" runs those of the scorers again.`,
    );
  return [...warnings];
}

const EXAMPLE_CHARACTERS = 80;

/** What a report should warn of, out of the outcomes of a trial and of its scoring. */
export class TrialNotes {
  readonly fields: Pick<TrialEvent, 'versions' | 'timeouts' | 'warnings' | 'filledContext'> = {};
  readonly examples: NonNullable<TrialEvent['examples']> = {};

  /** `whose` goes before an example. */
  addOutcome(outcome: OutcomeEvent, whose = ''): void {
    const { fields, examples } = this;
    if (isTimedOut(outcome)) fields.timeouts = (fields.timeouts ?? 0) + 1;
    if (outcome.kind !== 'model') return;
    const { text, truncated, filledContext, refusal } = outcome.value as Reply;
    if (refusal !== undefined) examples.refused ??= whose + oneLine(String(refusal), EXAMPLE_CHARACTERS);
    else if (truncated) examples.truncated ??= whose + clipToEnd(text);
    if (filledContext) fields.filledContext = true;
    if (!outcome.answeredBy) return;
    const { model, version } = outcome.answeredBy;
    const seen = fields.versions?.[model] ?? [];
    if (!seen.includes(version))
      fields.versions = Object.assign(fields.versions ?? {}, { [model]: [...seen, version] });
  }

  addInvalidReply(text: string): void {
    this.examples.invalid ??= oneLine(text, EXAMPLE_CHARACTERS);
  }

  addWarning(text: string): void {
    this.fields.warnings = [...new Set([...(this.fields.warnings ?? []), text])];
  }
}

/** An answer, or the lack of one, is at the end of a reply. */
export function clipToEnd(text: string): string {
  const end = text.trimEnd().slice(-EXAMPLE_CHARACTERS);
  return `${end.length < text.trim().length ? '...' : ''}${oneLine(end, 2 * EXAMPLE_CHARACTERS).trim()}`;
}

export function isTimedOut(event: Event): boolean {
  return (
    event.type === 'outcome' &&
    ['command', 'environment'].includes(event.kind) &&
    isObject(event.value) &&
    event.value.stopped === 'timeout'
  );
}
