import { oneLine } from '../../base/text.js';
import type { DescribedScorer, LabelLine } from '../../journal/schemas/score-shapes.js';
import { booleanIn, numberIn } from '../../syntax/form.js';
import type { Row } from '../rows/row.js';
import { groupOf } from '../rows/row.js';
import { readRows, type SweepPlace } from '../rows/sweep-rows.js';

export function parseScore(text: string): number | undefined {
  const truth = booleanIn(text);
  return truth === undefined ? numberIn(text) : Number(truth);
}

/** A row whose label is blank has none. */
function rowLabel(row: Row, column: string, goldColumns: string[]): number | undefined {
  return parseScore(groupOf(row, column, goldColumns));
}

export function labelProblem(row: Row, column: string, goldColumns: string[]): string | undefined {
  const [text, label] = [groupOf(row, column, goldColumns), rowLabel(row, column, goldColumns)];
  if (text === '' || (label !== undefined && label >= 0 && label <= 1)) return undefined;
  return `the label "${oneLine(text, 40)}" in ${column} is not a number from 0 to 1. Put it on that scale, as with (map-file …).`;
}

/** A column's labels, with a line for each trial. */
export function listColumnLines(record: SweepPlace, { labels: column, labelsOf }: DescribedScorer): LabelLine[] {
  if (column === undefined) return [];
  const { variants, repeats, goldColumns } = record.start;
  const labelled = variants.filter((_, place) => place === (labelsOf ?? place));
  return Array.from(readRows(record), (row) => rowLabel(row, column, goldColumns)).flatMap((label, row) =>
    label === undefined
      ? []
      : labelled.flatMap(({ name }) =>
          Array.from({ length: repeats }, (_, repeat) => ({ variant: name, row, repeat, label })),
        ),
  );
}
