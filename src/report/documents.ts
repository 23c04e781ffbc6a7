// A sweep's report as Markdown and as LaTeX.

import { printable } from '../base/text.js';
import type { SweepReport } from '../experiment/report.js';
import type { Section } from './sections.js';
import { sectionsOf } from './sections.js';

export function reportAsMarkdown(report: SweepReport): string {
  return [...sectionsOf(report).map(asMarkdown), `Digest: \`${report.digest}\``].join('\n\n');
}

/** It needs no package. */
export function reportAsLatex(report: SweepReport): string {
  return [...sectionsOf(report).map(asLatex), `% Digest: ${report.digest}`].join('\n\n');
}

function asLatex(section: Section): string {
  if (section.kind !== 'table')
    return `\\${{ alert: 'textbf', heading: 'paragraph*', text: 'textrm' }[section.kind]}{${forLatex(section.text)}}`;
  const { head, rows } = section;
  const line = (cells: (string | number)[]): string =>
    `${cells.map((cell) => forLatex(String(cell))).join(' & ')} \\\\`;
  return [
    `\\begin{tabular}{l${'r'.repeat(head.length - 1)}}`,
    '\\hline',
    line(head),
    '\\hline',
    ...rows.map(line),
    '\\hline',
    '\\end{tabular}',
  ].join('\n');
}

const LATEX_NAMES: Record<string, string> = {
  '\\': 'backslash',
  '~': 'asciitilde',
  '^': 'asciicircum',
  '<': 'less',
  '>': 'greater',
  '|': 'bar',
};

/** A bracket or a star at the start of a row would be read as part of the line break before it. */
function forLatex(text: string): string {
  return printable(text.replace(/\s+/g, ' ')).replace(/[\\~^<>|&%$#_{}[\]*]/g, (mark) =>
    LATEX_NAMES[mark] ? `\\text${LATEX_NAMES[mark]}{}` : '[]*'.includes(mark) ? `{${mark}}` : `\\${mark}`,
  );
}

function asMarkdown(section: Section): string {
  if (section.kind !== 'table') return { alert: '> ', heading: '## ', text: '' }[section.kind] + escaped(section.text);
  const line = (cells: (string | number)[]): string => `| ${cells.map((cell) => escaped(String(cell))).join(' | ')} |`;
  return [line(section.head), `|${'---|'.repeat(section.head.length)}`, ...section.rows.map(line)].join('\n');
}

function escaped(text: string): string {
  return printable(text.replace(/\s+/g, ' ')).replace(/[\\`*_[\]<>|&~$#]/g, '\\$&');
}
