import { existsSync, statSync, unlinkSync } from 'node:fs';
import { basename, isAbsolute, join, posix, resolve } from 'node:path';
import { createTwoFilesPatch } from 'diff';
import fse from 'fs-extra';
import type { Compiled } from '../compiler/compiled.js';
import { listLinks } from '../journal/links.js';
import type { PlanEdit } from '../journal/sweep-events.js';
import type { ViewFile } from '../journal/transcripts.js';
import { withModulePath } from '../models/providers/providers.js';
import type { Row } from '../records/row.js';
import type { SweepRecord } from '../records/sweep-record.js';
import type { Study } from '../study/study.js';
import type { Variant } from '../study/variants.js';
import type { ExtraFiles } from '../sweep/sweep-kind.js';
import { headOf, rootOf } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { printForm, quoted } from '../syntax/print.js';
import { portablePath } from '../syntax/sources.js';
import { standalone } from './standalone.js';

const TEST_ROWS = 'test-rows.jsonl';
/** What `test.sexpr` has of its own, or does without. */
const LEFT_OUT = [
  'dataset',
  'tasks',
  'variant',
  'models',
  'compare',
  'optimize',
  'race',
  'require',
  'overrides',
  'seed',
];

/** The path of a plan from the nearest folder that holds all its files. */
export function planPathOf({ document, sources }: Compiled): string {
  const paths = [...sources.list().map(({ path }) => path), ...sources.folders].filter((path) => !isAbsolute(path));
  const climbs = Math.max(0, ...paths.map((path) => path.split('/').filter((part) => part === '..').length));
  return portablePath(resolve(sources.folder, '../'.repeat(climbs)), join(sources.folder, basename(document.file)));
}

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
      ...old.files.map(([path, text]): ViewFile => [posix.join('baseline', path), text]),
      ...now.files.map(([path, text]): ViewFile => [posix.join('best', path), text]),
      ['best.diff', diffOf(old.files, now.files)],
      [TEST_ROWS, testRows.map((row) => `${JSON.stringify(row)}\n`).join('')],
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
  const { sources, model, variantLimits } = compiled;
  const plan = planPathOf(compiled);
  const inside = (path: string): string => (isAbsolute(path) ? path : posix.join(posix.dirname(plan), path));
  const others = sources.list().filter(({ path }) => !isAbsolute(path));
  const own = standalone(study, edit);
  const files: [string, string][] = [
    [plan, own.text],
    ...others.map(({ path, text }): [string, string] => [inside(path), own.files[path] ?? text]),
  ];
  const finish = (): void => {
    // A program's script has to stay executable.
    for (const { path } of others.filter((source) => existsSync(resolve(sources.folder, source.path))))
      fse.chmodSync(join(home, name, inside(path)), statSync(resolve(sources.folder, path)).mode | 0o600);
    // A workspace or a mount may be large, so it is linked.
    for (const path of sources.folders) {
      const link = join(home, name, inside(path));
      if (!isAbsolute(path) && !existsSync(link))
        fse.ensureSymlinkSync(resolve(sources.folder, path), link, 'junction');
    }
  };
  const override =
    typeof model === 'string' &&
    withModulePath(model, (path) => (isAbsolute(path) ? path : posix.join(name, inside(path))));
  const fields = [`(plan ${quoted(posix.join(name, plan))})`, override && `(model ${quoted(override)})`, variantLimits];
  return { files, finish, fields: fields.filter(Boolean).join(' ') };
}

function diffOf(before: [string, string][], after: [string, string][]): string {
  const patches = after.map(([path, text], at) => {
    const [oldPath = path, oldText = ''] = (at === 0 ? before[0] : before.find(([other]) => other === path)) ?? [];
    return text === oldText ? '' : createTwoFilesPatch(`baseline/${oldPath}`, `best/${path}`, oldText, text);
  });
  return patches.join('');
}

function testExperiment(
  { document, sources, dataset }: Study,
  { start, folder }: SweepRecord,
  variants: string[],
  rows: Row[],
): string {
  const copies = new Map(start.sources.map(({ path, copy }) => [path, copy]));
  const moved = (path: string): string => {
    const plain = posix.normalize(path.replaceAll('\\', '/'));
    return (
      copies.get(plain) ?? (sources.folders.has(plain) ? portablePath(folder, resolve(sources.folder, plain)) : path)
    );
  };
  // What goes into an environment stays where it is.
  const back = (path: string): string => (isAbsolute(path) ? path : `${portablePath(folder, sources.folder)}/${path}`);
  const withPathsMoved = (form: Form, head: string, at = 0): Form => {
    if (form.kind === 'list')
      return { ...form, items: form.items.map((item, place) => withPathsMoved(item, headOf(form), place)) };
    if (at === 1 && /^(copy|dockerfile)$/.test(head)) return { ...form, text: back(form.text) };
    return {
      ...form,
      text: /-file$|^(mount|depends-on)$/.test(head) ? moved(form.text) : withModulePath(form.text, moved),
    };
  };
  const kept = rootOf(document.text, 'experiment')
    .items.slice(1)
    .filter((form) => !LEFT_OUT.includes(headOf(form)));
  const options = [
    dataset.gold.length > 0 && `(gold ${dataset.gold.map(quoted).join(' ')})`,
    dataset.choices && '(choices choices)',
  ];
  const fields = [
    dataset.tasks
      ? `(tasks ${quoted(back(dataset.name))} (only ${rows.map(({ id }) => quoted(String(id))).join(' ')}))`
      : `(dataset "${TEST_ROWS}" ${['(recorded true)', ...options.filter(Boolean)].join(' ')})`,
    `(seed ${start.seed})`,
    ...variants,
    ...kept.map((form) => printForm(withPathsMoved(form, ''))),
  ];
  return `; The baseline and the winner on the test rows.\n(experiment\n  ${fields.join('\n  ')})\n`;
}
