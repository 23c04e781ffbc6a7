import { shellWord } from '../../base/shell.js';
import { type FrontierOptions, findFrontier } from '../../frontier/frontier.js';
import { listFrontierSections } from '../../frontier/report.js';
import { findJournal } from '../../journal/folders.js';
import { asLatex, asMarkdown } from '../../report/exports/documents.js';
import { EXIT } from '../errors.js';
import { type JournalFlags, Output } from '../output.js';
import { noteRescorings, sectionsAsText } from '../text/report-text.js';

export default function frontier(
  sweep: string,
  flags: JournalFlags & FrontierOptions & { format?: 'text' | 'markdown' | 'latex' | 'json' },
): number {
  const folder = findJournal(sweep, flags.journalDir, 'sweep');
  const report = findFrontier(folder, flags);
  const { format, json = format === 'json' } = flags;
  const output = new Output({ ...flags, json });
  const sections = listFrontierSections(report, flags);
  const layOut = format === 'latex' ? asLatex : format === 'markdown' && asMarkdown;
  output.result(report, () => (layOut ? sections.map(layOut).join('\n\n') : sectionsAsText(sections)));
  output.note(
    `The plans and the figure are beside the study. This runs it with no new call: sim-agent fork ${shellWord(folder)} --plan ${shellWord(report.study)}`,
    'dim',
  );
  noteRescorings(folder, flags);
  return report.picked === null ? EXIT.failed : EXIT.done;
}
