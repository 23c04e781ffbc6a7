// A study that lies in another folder, and runs on rows and scorers that a sweep recorded.

import { isAbsolute, join, posix, resolve } from 'node:path';
import type { Json } from '../base/json.js';
import type { PlanText } from '../compiler/compiled.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { withModulePath } from '../models/providers/providers.js';
import { withoutColumn } from '../records/rows/columns.js';
import { groupingColumns } from '../records/rows/grouping.js';
import type { Row } from '../records/rows/row.js';
import type { SweepPlace } from '../records/rows/sweep-rows.js';
import { headOf } from '../syntax/edit.js';
import type { Form } from '../syntax/form.js';
import { printForm, quoted } from '../syntax/print.js';
import { portablePath } from '../syntax/sources.js';

export function writeRecordedDataset(file: string, goldColumns: string[], hasChoices: boolean): string {
  const options = [
    '(recorded true)',
    goldColumns.length > 0 && `(gold ${goldColumns.map(quoted).join(' ')})`,
    hasChoices && '(choices choices)',
  ];
  return `(dataset ${quoted(file)} ${options.filter(Boolean).join(' ')})`;
}

/** A path of the experiment, as a study in `home` has to name it. */
export function pointBack(path: string, { sources }: PlanText, home: string): string {
  return isAbsolute(path) ? path : `${portablePath(home, sources.folder)}/${path}`;
}

/** A field of the experiment for a study in `home`. It names the record's copy of each file that the record has. */
export function moveField(field: Form, study: PlanText, { start, folder }: SweepPlace, home: string): string {
  const { sources } = study;
  const copies = new Map(start.sources.map(({ path, copy }) => [path, portablePath(home, join(folder, copy))]));
  const moved = (path: string): string => {
    const plain = posix.normalize(path.replaceAll('\\', '/'));
    return (
      copies.get(plain) ?? (sources.folders.has(plain) ? portablePath(home, resolve(sources.folder, plain)) : path)
    );
  };
  const withPathsMoved = (form: Form, head: string, at = 0): Form => {
    if (form.kind === 'list')
      return { ...form, items: form.items.map((item, place) => withPathsMoved(item, headOf(form), place)) };
    // What goes into an environment stays where it is.
    if (at === 1 && /^(copy|dockerfile)$/.test(head)) return { ...form, text: pointBack(form.text, study, home) };
    return {
      ...form,
      text: /-file$|^(mount|depends-on)$/.test(head) ? moved(form.text) : withModulePath(form.text, moved),
    };
  };
  return printForm(withPathsMoved(removeLabels(field), ''));
}

/** A written study has other outputs, so its scorers have no labels. */
function removeLabels(field: Form): Form {
  return headOf(field) === 'scorer'
    ? { ...field, items: field.items.filter((item) => headOf(item) !== 'labels') }
    : field;
}

/** Its rows as JSON Lines. They lose the columns of labels, which its scorers would otherwise see. */
export function writeRecordedRows(rows: Row[], start: SweepEvent): string {
  const columns = start.scorers
    .flatMap(({ labels }) => labels ?? [])
    .filter((column) => !groupingColumns(start).includes(column));
  const lines = rows.map((row) =>
    row.hidden ? { ...row, hidden: columns.reduce<Json>(withoutColumn, row.hidden) } : row,
  );
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}
