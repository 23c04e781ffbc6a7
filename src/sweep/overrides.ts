import { SimAgentError } from '../base/errors.js';
import { asText, isObject } from '../base/json.js';
import { oneLine, suggest } from '../base/text.js';
import type { RowSource } from '../dataset/files.js';
import { streamFileRows } from '../dataset/files.js';
import type { ColumnUses } from '../dataset/table.js';
import { trialNumber } from '../journal/grid.js';
import type { Score, SweepEvent } from '../journal/sweep-events.js';
import { findColumn } from '../records/columns.js';
import { parseScore } from '../records/labels.js';
import type { SweepRecord } from '../records/sweep-record.js';
import { readRows } from '../records/sweep-rows.js';
import type { Scorers } from '../scoring/score-trial.js';
import type { Scorer } from '../scoring/scorer.js';

type Override = NonNullable<SweepEvent['overrides']>[number];

const COLUMN_USES: ColumnUses = {
  expected: ['variant', 'row', 'scorer', 'score'],
  numeric: ['score'],
  gold: [],
  verbatim: ['variant', 'row', 'scorer', 'note'],
};

/** Reads the table of `(overrides "FILE")`, and finds the trial of each line. `leftOut` has the positions of rows that get no score. */
export async function readOverrides(
  source: RowSource,
  record: SweepRecord,
  { list }: Scorers,
  leftOut: number[],
): Promise<Override[]> {
  const { variants, repeats } = record.start;
  const positions = new Map([...readRows(record)].map(({ id }, at) => [String(id), at]));
  const found = new Map<string, Override>();
  for await (const { place, value } of streamFileRows(source, COLUMN_USES)) {
    const fail = (message: string): never => {
      throw new SimAgentError(`${place}: ${message}`);
    };
    const cell = (column: string): string => asText(findColumn(value, column)).trim();
    const among = (column: string, names: string[]): number => {
      if (!isObject(value) || cell(column) === '')
        fail(`this line has no ${column}. The columns are variant, row, repeat, scorer, score and note.`);
      // pandas writes the whole numbers of a column like 1.0 once it has had a blank.
      const at = names.indexOf(names.includes(cell(column)) ? cell(column) : cell(column).replace(/\.0+$/, ''));
      return at >= 0 ? at : fail(`the sweep has no ${column} "${cell(column)}".${suggest(cell(column), names)}`);
    };
    const variant = among(
      'variant',
      variants.map(({ name }) => name),
    );
    const position = positions.get(cell('row')) ?? among('row', [...positions.keys()]);
    if (leftOut.includes(position)) fail('(unreadable skip) leaves that row out. Remove this line.');
    const repeat =
      repeats === 1 && cell('repeat') === ''
        ? 0
        : among(
            'repeat',
            Array.from({ length: repeats }, (_, at) => String(at + 1)),
          );
    const { name: scorer, method } = list[
      among(
        'scorer',
        list.map(({ name }) => name),
      )
    ] as Scorer;
    const score =
      parseScore(cell('score')) ??
      fail(`the score "${oneLine(cell('score'), 40)}" is not a number. Write it like 0.5.`);
    if (!method.hasAnyScale && (score < 0 || score > 1))
      fail(`${scorer} has scores from 0 to 1, whatever its judge's scale, and this is ${score}. Put it on that scale.`);
    const trial = trialNumber(record.start, { row: position, repeat, variant });
    if (!record.trials[trial]) fail('that trial has not run. Remove this line, or resume the sweep first.');
    if (found.has(`${trial} ${scorer}`)) fail('an earlier line overrides the same score. Keep one.');
    found.set(`${trial} ${scorer}`, { trial, scorer, score, note: cell('note') });
  }
  if (found.size === 0)
    throw new SimAgentError(`${source.name} has no rows, so there is nothing to override. Add some.`);
  return [...found.values()];
}

/** Gives the scores that are overridden in a trial, by the scorer's name. */
export function indexOverrides({ overrides = [] }: SweepEvent): (trial: number) => Map<string, Score> | undefined {
  const byTrial = new Map<number, Map<string, Score>>();
  for (const { trial, scorer, score, note } of overrides)
    byTrial.set(
      trial,
      new Map(byTrial.get(trial)).set(scorer, { score, unextracted: false, reason: note, overridden: true }),
    );
  return (trial) => byTrial.get(trial);
}
