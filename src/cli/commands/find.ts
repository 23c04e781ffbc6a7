import { oneLine, plural } from '../../base/text.js';
import { findJournal } from '../../journal/folders.js';
import { type FindHit, type FindReport, findText } from '../../report/find.js';
import { type JournalFlags, Output, paint } from '../output.js';
import { noteRescorings } from '../text/report-text.js';
import { table } from '../text/table.js';

const SHOWN_HITS = 20;

export default function find(sweep: string, words: string[], flags: JournalFlags): undefined {
  const folder = findJournal(sweep, flags.journalDir, 'sweep');
  const report = findText(folder, words.join(' '));
  const output = new Output(flags);
  output.result(report, () => describeFound(report));
  if (!flags.json && report.total > SHOWN_HITS)
    output.note(`These are the first ${SHOWN_HITS} hits. Add --json for more.`, 'dim');
  noteRescorings(folder, flags);
}

function describeFound({ text, total, variants, hits }: FindReport): string {
  const sum = (name: 'searched' | 'trials'): number => variants.reduce((all, variant) => all + variant[name], 0);
  const searched = plural(sum('searched'), 'trial');
  if (total === 0) return paint(`"${oneLine(text, 80)}" is in none of ${searched}.`);
  const rows = variants.flatMap(({ name, agents }) =>
    agents.length === 0
      ? [[name, '', 0, 0, 0, 0]]
      : agents.map(({ agent, prompts, replies, reasons, trials }) => [name, agent, prompts, replies, reasons, trials]),
  );
  return [
    hits.slice(0, SHOWN_HITS).map(describeHit).join('\n'),
    table(['variant', 'agent', 'prompts', 'replies', 'reasons', 'trials'], rows),
    `${plural(total, 'hit')} in ${sum('trials')} of ${searched}.`,
  ].join('\n\n');
}

function describeHit({ journal, key, agent, place, written, excerpt }: FindHit): string {
  const where = `${journal}  ${key ?? agent}  ${place}${written ? ', written by a person' : ''}`;
  return `${paint(where, 'dim')}\n  ${paint(excerpt)}`;
}
