import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { isObject } from '../base/json.js';
import { plural } from '../base/text.js';
import { findColumn, withColumn } from '../records/columns.js';
import type { Row } from '../records/row.js';
import { questionKey } from '../records/row.js';
import type { Dataset } from './dataset.js';
import type { RowSource } from './files.js';
import { findPaths } from './files.js';
import { RowMaker } from './row-maker.js';
import { lowestRanked } from './sample.js';
import { selectedRows } from './selection.js';

/** Stand in for a shot that is the very row which it would be shown with. */
const SPARE_SHOTS = 5;

/** Gives a function that adds the same seeded rows of another file to each row, as `input.shots`. */
export async function shotsFor(dataset: Dataset, seed: number): Promise<(row: Row, place: string) => Row> {
  if (!dataset.shots) return (row) => row;
  const { count, name } = dataset.shots;
  const source = { ...dataset, name, given: undefined };
  const own = dataset.given ? [] : await realPathsOf(dataset);
  if ((await realPathsOf(source)).some((file) => own.includes(file)))
    throw new SimAgentError(
      `The shots in ${name} are rows of the dataset itself, whose gold would reach the prompts. Name another file.`,
    );
  const maker = new RowMaker(source, seed);
  const drawn = await lowestRanked(selectedRows(source), count + SPARE_SHOTS, (row) => maker.rank(row, 'shots'));
  if (drawn.length < count)
    throw new SimAgentError(
      `${name} has ${plural(drawn.length, 'row')}, and (shots ${count} …) needs ${count}. Ask for fewer.`,
    );
  const shots = drawn
    .map(({ item }) => maker.make(item))
    .map((shot) => ({ task: questionKey(shot.input, dataset.id), shown: withGold(shot, dataset.gold) }));
  return (row, place) => {
    if (!isObject(row.input) || Object.hasOwn(row.input, 'shots'))
      throw new SimAgentError(
        `${place}: to take shots, a row must be an object with no column "shots" of its own. Change it with (map-file …).`,
      );
    const task = questionKey(row.input, dataset.id);
    const others = shots.filter((shot) => shot.task !== task).slice(0, count);
    return { ...row, input: { ...row.input, shots: others.map(({ shown }) => shown) } };
  };
}

async function realPathsOf(source: RowSource): Promise<string[]> {
  const files = (await findPaths(source)).paths.map((path) => resolve(source.folder, path));
  return files.map((file) => (existsSync(file) ? realpathSync(file) : file));
}

function withGold({ input, gold }: Row, columns: string[]): Json {
  if (!isObject(input) || columns.length === 0) return input;
  const cellFor = (column: string): Json => (columns.length > 1 ? (findColumn(gold, column) ?? null) : gold);
  return { ...columns.reduce((shot, column) => withColumn(shot, column, cellFor(column)), input), gold };
}
