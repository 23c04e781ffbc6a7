import { shellWord } from '../../base/shell.js';
import { listJournals } from '../../journal/folders.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import type { Section } from '../../report/sections/section.js';
import { sectionsOf } from '../../report/sections/sections.js';
import type { CommonFlags } from '../output.js';
import { Output, paint } from '../output.js';
import { table } from './table.js';

const STYLES = { alert: 'yellow', heading: 'bold', text: undefined } as const;

export function reportAsText(report: AnyReport, notes: Section[] = []): string {
  return sectionsAsText([...notes, ...sectionsOf(report)]);
}

export function sectionsAsText(sections: Section[]): string {
  return sections
    .map((section) =>
      section.kind === 'table' ? table(section.head, section.rows) : paint(section.text, STYLES[section.kind]),
    )
    .join('\n\n');
}

/** It is no part of the report, since a rescoring leaves its sweep's record as it is. */
export function listRescoringNotes(folder: string): { kind: 'alert'; text: string }[] {
  const latest = listJournals(folder).at(-1);
  if (!latest) return [];
  const text = `These are the sweep's first scores. For those of its latest rescoring, name ${shellWord(latest)}.`;
  return [{ kind: 'alert', text }];
}

/** For an output that has no place for the note. */
export function noteRescorings(folder: string, flags: CommonFlags): void {
  for (const { text } of listRescoringNotes(folder)) new Output(flags).note(text, 'yellow');
}
