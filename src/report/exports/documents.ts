// A sweep's report as Markdown, as LaTeX and as JUnit XML.

import { printable } from '../../base/text.js';
import type { AnyReport } from '../../records/reports/load-report.js';
import type { SweepReport } from '../../records/reports/report-types.js';
import { requirementText } from '../sections/alerts.js';
import type { Section } from '../sections/section.js';
import { sectionsOf } from '../sections/sections.js';
import type { JunitCase } from './junit.js';
import { junitXml } from './junit.js';

/** `notes` come first, and say what the record itself cannot know. */
export function reportAsMarkdown(report: AnyReport, notes: Section[] = []): string {
  return [...[...notes, ...sectionsOf(report, 'document')].map(asMarkdown), `Digest: \`${report.digest}\``].join(
    '\n\n',
  );
}

/** It needs no package. */
export function reportAsLatex(report: AnyReport, notes: Section[] = []): string {
  return [...[...notes, ...sectionsOf(report, 'document')].map(asLatex), `% Digest: ${report.digest}`].join('\n\n');
}

export function asLatex(section: Section): string {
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

/**
 * A bracket or a star at the start of a row would be read as part of the line break before it.
 * pdfLaTeX stops at a letter of another script, so it gets the code point, and XeLaTeX and LuaLaTeX the letter.
 */
function forLatex(text: string): string {
  return printable(text.replace(/\s+/g, ' '))
    .replace(/[\\~^<>|&%$#_{}[\]*]/g, (mark) =>
      LATEX_NAMES[mark] ? `\\text${LATEX_NAMES[mark]}{}` : '[]*'.includes(mark) ? `{${mark}}` : `\\${mark}`,
    )
    .replace(
      /[^ -\u017f\u2013\u2014\u2018\u2019\u201c\u201d\u2026]/gu,
      (character) =>
        `\\ifdefined\\Umathchar ${character}\\else(U+${character.codePointAt(0)?.toString(16).toUpperCase()})\\fi{}`,
    );
}

export function asMarkdown(section: Section): string {
  if (section.kind !== 'table') return { alert: '> ', heading: '## ', text: '' }[section.kind] + escaped(section.text);
  const line = (cells: (string | number)[]): string => `| ${cells.map((cell) => escaped(String(cell))).join(' | ')} |`;
  return [line(section.head), `|${'---|'.repeat(section.head.length)}`, ...section.rows.map(line)].join('\n');
}

function escaped(text: string): string {
  return printable(text.replace(/\s+/g, ' ')).replace(/[\\`*_[\]<>|&~$#]/g, '\\$&');
}

/** One case for each requirement, and one for whether the sweep is complete. */
export function requirementsAsJunit({ requirements = [], error }: SweepReport): string {
  const cases = requirements.map(
    (each): JunitCase => ({
      name: each.name,
      ...(!each.passed && { result: 'failure', message: requirementText(each) }),
    }),
  );
  const completion: JunitCase = {
    name: 'every trial is finished',
    ...(error !== null && { result: 'error', message: error }),
  };
  return junitXml([{ name: 'requirements', cases: [...cases, completion] }]);
}
