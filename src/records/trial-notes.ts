import { clip, plural } from '../base/text.js';
import { isTimedOut } from '../effects/kinds/command.js';
import type { Observers } from '../effects/services.js';
import type { TrialEvent } from '../journal/sweep-events.js';
import type { SweepRecord } from './sweep-record.js';

type Notes = Pick<TrialEvent, 'versions' | 'timeouts' | 'warnings'>;

/** Observers of a trial and its scoring, and what they have seen that a report should warn of. */
export function noteTaker(): { notes: Notes; observers: Observers } {
  const notes: Notes = {};
  const observers: Observers = {
    onOutcome(outcome) {
      if (isTimedOut(outcome)) notes.timeouts = (notes.timeouts ?? 0) + 1;
      if (!outcome.answeredBy) return;
      const { model, version } = outcome.answeredBy;
      notes.versions = { ...notes.versions, [model]: [...new Set([...(notes.versions?.[model] ?? []), version])] };
    },
    onWarning(text) {
      notes.warnings = [...new Set([...(notes.warnings ?? []), text])];
    },
  };
  return { notes, observers };
}

export function collectWarnings({ trials }: SweepRecord): string[] {
  const versions = new Map<string, Set<string>>();
  const warnings = new Set<string>();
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
  if (timeouts > 0)
    warnings.add(
      `${plural(timeouts, 'command')} timed out. If the machine was busy, "sim-agent report SWEEP --rescore FILE" runs those of the scorers again.`,
    );
  return [...warnings];
}
