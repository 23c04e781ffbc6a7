import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import { listLinks } from '../journal/links.js';
import type { PlanEdit } from '../journal/schemas/sweep-events.js';
import type { Row } from '../records/rows/row.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { standalone } from '../study/standalone.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import { WrittenPlan } from '../study/written-plan.js';
import { moveField, pointBack, writeRecordedDataset, writeRecordedRows } from '../study/written-study.js';
import type { ExtraFiles } from '../sweep/sweep-kind.js';
import { headOf, rootOf } from '../syntax/edit.js';
import { quoted } from '../syntax/print.js';

const TEST_ROWS = 'test-rows.jsonl';
/** What `test.sexpr` has of its own, or does without. */
const LEFT_OUT = [
  'dataset',
  'tasks',
  'variant',
  'models',
  'compare',
  'curve',
  'optimize',
  'race',
  'require',
  'overrides',
  'seed',
];

/** Gives `best/`, `baseline/`, `best.diff` and `test.sexpr`. The user's own files stay as they are. */
export function makeWinnerFiles(study: Study, record: SweepRecord, best: number, testRows: Row[]): ExtraFiles {
  const [before, after] = [0, best].map((place) => record.candidates[place]?.edit) as [PlanEdit, PlanEdit];
  const [old, now] = [
    describePlan(study, before, record.folder, 'baseline'),
    describePlan(study, after, record.folder, 'best'),
  ];
  // A link that is there already could lead these files out of the record.
  for (const name of ['baseline', 'best']) for (const link of listLinks(join(record.folder, name))) unlinkSync(link);
  return {
    files: [
      ...old.files,
      ...now.files,
      ['best.diff', diffOf(old.files, now.files)],
      [TEST_ROWS, writeRecordedRows(testRows, record.start)],
      [
        'test.sexpr',
        testExperiment(study, record, [`(variant baseline ${old.fields})`, `(variant winner ${now.fields})`], testRows),
      ],
    ],
    finish() {
      old.finish();
      now.finish();
    },
  };
}

/** Gives its texts by path, the plan's first, and the fields of a variant that runs it as it was run. */
function describePlan(study: Study, edit: PlanEdit, home: string, name: string): ExtraFiles & { fields: string } {
  const { compiled } = study.variants[edit.variant] as Variant;
  const written = new WrittenPlan(compiled, name);
  const { text, files } = standalone(compiled, edit);
  const fields = [`(plan ${quoted(written.path)})`, written.writeModelField(), compiled.variantLimits];
  return {
    files: [[written.path, text], ...written.listFiles(files)],
    finish: () => written.finish(home),
    fields: fields.filter(Boolean).join(' '),
  };
}

function diffOf(before: [string, string][], after: [string, string][]): string {
  const patches = after.map(([path, text], at) => {
    const twin = path.replace(/^best/, 'baseline');
    const [oldPath = twin, oldText = ''] = (at === 0 ? before[0] : before.find(([other]) => other === twin)) ?? [];
    return text === oldText ? '' : createTwoFilesPatch(oldPath, path, oldText, text);
  });
  return patches.join('');
}

function testExperiment(study: Study, record: SweepRecord, variants: string[], rows: Row[]): string {
  const { document, dataset } = study;
  const { start, folder } = record;
  const kept = rootOf(document.text, 'experiment')
    .items.slice(1)
    .filter((form) => !LEFT_OUT.includes(headOf(form)));
  const fields = [
    dataset.tasks
      ? `(tasks ${quoted(pointBack(dataset.name, study, folder))} (only ${rows.map(({ id }) => quoted(String(id))).join(' ')}))`
      : writeRecordedDataset(TEST_ROWS, dataset.gold, dataset.choices !== undefined),
    `(seed ${start.seed})`,
    ...variants,
    ...kept.map((form) => moveField(form, study, record, folder)),
  ];
  return `; The baseline and the winner on the test rows.\n(experiment\n  ${fields.join('\n  ')})\n`;
}
