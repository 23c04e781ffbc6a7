import { SimAgentError } from '../base/errors.js';
import { oneLine } from '../base/text.js';
import type { RowSource } from '../dataset/files.js';
import { streamFileRows } from '../dataset/files.js';
import type { ColumnUses } from '../dataset/formats/table.js';
import { trialNumber } from '../journal/grid.js';
import type { Score } from '../journal/schemas/score-shapes.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { Names, TrialLine } from '../labelling/trial-line.js';
import { parseScore } from '../records/labels/column.js';
import { readRows } from '../records/rows/sweep-rows.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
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
  const ids = new Names(Array.from(readRows(record), ({ id }) => String(id)));
  const [variantNames, scorerNames] = [variants, list].map((all) => new Names(all.map(({ name }) => name))) as [
    Names,
    Names,
  ];
  const found = new Map<string, Override>();
  for await (const row of streamFileRows(source, COLUMN_USES)) {
    const line: TrialLine = new TrialLine(row, 'variant, row, repeat, scorer, score and note');
    const [variant, position] = [line.choose('variant', variantNames), line.choose('row', ids)];
    if (leftOut.includes(position)) line.fail('(unreadable skip) leaves that row out. Remove this line.');
    const repeat = line.readRepeat(repeats);
    if (repeat >= repeats) line.fail(`the sweep has no repeat "${line.cell('repeat')}". It has ${repeats}.`);
    const { name: scorer, method } = list[line.choose('scorer', scorerNames)] as Scorer;
    if (method.pairs !== undefined)
      line.fail(`${scorer} ranks by games, which a trial's score cannot replace. Remove this line.`);
    const score =
      parseScore(line.cell('score')) ??
      line.fail(`the score "${oneLine(line.cell('score'), 40)}" is not a number. Write it like 0.5.`);
    if (!method.hasAnyScale && (score < 0 || score > 1))
      line.fail(
        `${scorer} has scores from 0 to 1, whatever its judge's scale, and this is ${score}. Put it on that scale.`,
      );
    const trial = trialNumber(record.start, { row: position, repeat, variant });
    if (!record.trials[trial]) line.fail('that trial has not run. Remove this line, or resume the sweep first.');
    if (found.has(`${trial} ${scorer}`)) line.fail('an earlier line overrides the same score. Keep one.');
    found.set(`${trial} ${scorer}`, { trial, scorer, score, note: line.cell('note') });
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
