import { relative } from 'node:path';
import { oneLine } from '../../base/text.js';
import { DEFAULT_JOURNAL_DIR, listJournals } from '../../journal/folders.js';
import { dollars } from '../../report/figures.js';
import { summariseRecord } from '../../report/listing.js';
import {
  describeModels,
  describePlan,
  describeScores,
  describeState,
  type ListedRun,
} from '../../report/listing-text.js';
import { type JournalFlags, Output } from '../output.js';
import { table } from '../text/table.js';

const MOST_VARIANTS = 3;
const NOTE_CHARACTERS = 60;

export default function list(flags: JournalFlags): undefined {
  const { journalDir = DEFAULT_JOURNAL_DIR } = flags;
  const output = new Output(flags);
  const runs = listJournals(journalDir).map(summariseRecord);
  if (runs.length === 0) output.note(`There are no runs in ${journalDir}.`);
  // Of a damaged record, only a part could be added up.
  const unlessDamaged = (cell: (run: ListedRun) => string | number) => (run: ListedRun) =>
    run.status === 'damaged' ? '' : cell(run);
  const all: [string, (run: ListedRun) => string | number][] = [
    ['run', ({ name }) => name],
    ['plan', describePlan],
    ['state', describeState],
    ['calls', unlessDamaged(({ calls }) => calls)],
    ['cost', unlessDamaged(({ costUsd }) => dollars(costUsd))],
    ['paid', ({ paidUsd }) => (paidUsd === null ? '' : dollars(paidUsd))],
    ['digest', ({ digest }) => digest?.slice(0, 12) ?? ''],
    ['scores', (run) => describeScores(run, MOST_VARIANTS)[0] ?? ''],
    ['models', describeModels],
    ['parent', ({ parent }) => (parent === null ? '' : relative(journalDir, parent))],
    ['tags', ({ tags }) => oneLine(tags.join(', '), NOTE_CHARACTERS)],
    ['note', ({ note }) => oneLine(note ?? '', NOTE_CHARACTERS)],
  ];
  const columns = all.filter(([, cell]) => runs.some((run) => cell(run) !== ''));
  const rows = runs.map((run) => columns.map(([, cell]) => cell(run)));
  output.result(runs, () =>
    rows.length > 0
      ? table(
          columns.map(([head]) => head),
          rows,
        )
      : '',
  );
}
