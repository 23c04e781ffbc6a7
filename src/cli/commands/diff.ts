import { areSweeps, findJournal } from '../../journal/folders.js';
import { diffSweeps } from '../../records/reports/sweep-diff.js';
import { diffRuns, type RunDiff } from '../../report/diff.js';
import { listChangeSections } from '../../report/sections/sweep-changes.js';
import { type JournalFlags, Output, paint } from '../output.js';
import { sectionsAsText } from '../text/report-text.js';

export default function diff(first: string, second: string, flags: JournalFlags): undefined {
  const left = findJournal(first, flags.journalDir, 'either');
  const right = findJournal(second, flags.journalDir, 'either');
  if (areSweeps(left, right)) {
    const changes = diffSweeps(left, right);
    return void new Output(flags).result(changes, () =>
      [coloured(`  - ${left}\n  + ${right}`), sectionsAsText(listChangeSections(changes))].join('\n\n'),
    );
  }
  const found = diffRuns(left, right);
  new Output(flags).result(found, () => [coloured(`  - ${left}\n  + ${right}`), ...describe(found)].join('\n\n'));
}

function describe({ changes, parting }: RunDiff): string[] {
  const section = (title: string, lines: string): string => `${paint(title, 'bold')}\n${coloured(lines)}`;
  const given = changes.map(({ what, diff: lines }) => section(`Given differently: ${what}`, lines));
  if (!parting) return [...given, 'The runs did the same.'];
  return [
    ...given,
    section(`They part at ${parting.agent}, activation ${parting.activation}, in ${parting.what}:`, parting.diff),
  ];
}

function coloured(lines: string): string {
  return lines.replace(/^.*$/gm, (line) =>
    paint(line, line[2] === '-' ? 'red' : line[2] === '+' ? 'green' : undefined),
  );
}
