import { printable } from '../base/text.js';
import type { SweepReport } from '../experiment/report.js';
import { type Section, sectionsOf } from '../experiment/report-sections.js';
import { paint, table } from './output.js';

const STYLES = { alert: 'yellow', heading: 'bold', text: undefined } as const;

export function reportAsText(report: SweepReport): string {
  return sectionsOf(report)
    .map((section) =>
      section.kind === 'table' ? table(section.head, section.rows) : paint(section.text, STYLES[section.kind]),
    )
    .join('\n\n');
}

export function reportAsMarkdown(report: SweepReport): string {
  return [...sectionsOf(report).map(asMarkdown), `Digest: \`${report.digest}\``].join('\n\n');
}

export function asMarkdown(section: Section): string {
  if (section.kind !== 'table') return { alert: '> ', heading: '## ', text: '' }[section.kind] + escaped(section.text);
  const line = (cells: (string | number)[]): string => `| ${cells.map((cell) => escaped(String(cell))).join(' | ')} |`;
  return [line(section.head), `|${'---|'.repeat(section.head.length)}`, ...section.rows.map(line)].join('\n');
}

function escaped(text: string): string {
  return printable(text.replace(/\s+/g, ' ')).replace(/[\\`*_[\]<>|&~$#]/g, '\\$&');
}
