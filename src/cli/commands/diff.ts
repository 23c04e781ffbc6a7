import { SimAgentError } from '../../base/errors.js';
import { plural } from '../../base/text.js';
import { findJournal, isSweep } from '../../journal/folders.js';
import type { SweepDiff } from '../../records/sweep-diff.js';
import { diffSweeps } from '../../records/sweep-diff.js';
import { inWords } from '../../report/comparison-text.js';
import { diffRuns, type RunDiff } from '../../report/diff.js';
import { listVerdictAlerts } from '../../report/doubt-text.js';
import { figure } from '../../report/figures.js';
import { type JournalFlags, Output, paint } from '../output.js';

export default function diff(first: string, second: string, flags: JournalFlags): undefined {
  const [left, right] = [findJournal(first, flags.journalDir), findJournal(second, flags.journalDir)];
  if (isSweep(left) !== isSweep(right))
    throw new SimAgentError(`Of ${left} and ${right}, one is a sweep and one a run. Name two of a kind.`);
  if (isSweep(left)) {
    const changes = diffSweeps(left, right);
    return void new Output(flags).result(changes, () =>
      [coloured(`  - ${left}\n  + ${right}`), ...describeSweeps(changes).map((text) => paint(text))].join('\n\n'),
    );
  }
  const found = diffRuns(left, right);
  new Output(flags).result(found, () => [coloured(`  - ${left}\n  + ${right}`), ...describe(found)].join('\n\n'));
}

function describeSweeps(changes: SweepDiff): string[] {
  const { sharedRows, changedRows, changedGolds, comparisons, unmatched, rankings } = changes;
  return [
    ...listVerdictAlerts(comparisons.map((each) => ({ ...each, baseline: 'the first sweep' }))).map(({ text }) => text),
    `They share ${plural(sharedRows, 'row')}.${changedRows > 0 ? ` ${changedRows} more have the same id but another question, and are left out.` : ''}`,
    ...(changedGolds > 0
      ? [`The gold differs in ${changedGolds} of them, so a change of score need not come from a plan.`]
      : []),
    ...comparisons.map(
      (each) =>
        `${each.scorer}${each.needsLabels ? ' by the scorer alone, since one sweep lacks labels' : ''}, ${figure(each.before)} to ${figure(each.after)}: ${inWords({ ...each, baseline: 'before' }, changes)}`,
    ),
    ...(rankings ? [`Left out, since a ranking's scores depend on its rivals: ${rankings.join(', ')}.`] : []),
    ...(unmatched.length > 0 ? [`In only one of them: ${unmatched.join(', ')}.`] : []),
  ];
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
