import { existsSync, realpathSync } from 'node:fs';
import { SimAgentError } from '../base/errors.js';
import { asText, isObject, type Json } from '../base/json.js';
import { oneLine, plural, suggest } from '../base/text.js';
import { findQuestion } from '../kit/templates/question.js';
import { findColumn, isSameName, withColumn } from '../records/rows/columns.js';
import { questionKey, type Row } from '../records/rows/row.js';
import { nameClasses } from './class-labels.js';
import type { Dataset, Shots } from './dataset.js';
import { findSubjects } from './file-pairs.js';
import { type FileRow, findPaths, locateFile } from './files.js';
import type { RowFiles } from './row-files.js';
import { RowMaker } from './row-maker.js';
import { Draw } from './sample.js';
import { selectedRows } from './selection.js';

/** Stand in for a shot that is the very row which it would be shown with. */
const SPARE_SHOTS = 5;

type Shot = { task: string; shown: Json; place: string; hasQuestion: boolean; hasGold: boolean };

/** A row gets the shots of its own group. `label` names the group in a message. */
type Grouping = (row: FileRow) => { key: string; label: string };

/** Gives a function that adds seeded rows of another file to each row, as `input.shots`. */
export async function shotsFor(
  dataset: Dataset,
  seed: number,
  files: RowFiles,
): Promise<(row: Row, raw: FileRow) => Row> {
  const { shots } = dataset;
  if (!shots) return (row) => row;
  const { count, name, by } = shots;
  const rowPaths = dataset.given ? [] : (await findPaths(dataset)).paths;
  const { paths: shotPaths, isGlob } = await findPaths({ ...dataset, name });
  checkFilesDiffer(dataset, rowPaths, shotPaths, name);
  const subjects = findSubjects(rowPaths, shotPaths);
  if (by === undefined && !shots.isMixed) checkNoFilesPair(subjects, rowPaths, shotPaths, shots);
  const isByPath = by !== undefined && isSameName(by, 'file') && isGlob && !dataset.given;
  const findGroup: Grouping = isByPath
    ? ({ path = '' }) => ({ key: subjects.get(path) ?? '', label: ` for ${path}` })
    : (row) => groupByColumn(row, by);
  // The files of shots have names of their own, which a filter on the rows' files would not know.
  const where = dataset.where.filter(({ column }) => !(isByPath && isSameName(column, 'file')));
  const groups = await drawShots({ ...dataset, name, where, given: undefined }, seed, count, findGroup, files);
  return (row, raw) => {
    if (!isObject(row.input) || Object.hasOwn(row.input, 'shots'))
      throw new SimAgentError(
        `${raw.place}: to take shots, a row must be an object with no column "shots" of its own. Change it with (map-file …).`,
      );
    const { key, label } = findGroup(raw);
    const drawn = groups.get(key) ?? [];
    if (drawn.length < count)
      throw new SimAgentError(
        `${name} has ${plural(drawn.length, 'row')}${label}, and (shots ${count} …) needs ${count}. Add some, or ask for fewer.`,
      );
    const task = questionKey(row.input, dataset.id);
    const others = drawn.filter((shot) => shot.task !== task).slice(0, count);
    for (const shot of others) checkShot(shot, row, dataset);
    return { ...row, input: { ...row.input, shots: others.map(({ shown }) => shown) } };
  };
}

/** A shot needs what its row has, or it would spoil every prompt that shows it. */
function checkShot({ place, hasQuestion, hasGold }: Shot, row: Row, { needsGold }: Dataset): void {
  const lacksQuestion = !hasQuestion && findQuestion(row.input) !== undefined;
  if (lacksQuestion || (!hasGold && needsGold))
    throw new SimAgentError(
      `${place}: this shot has no ${lacksQuestion ? 'question' : 'gold'}. Fill it in, or remove the row.`,
    );
}

function checkFilesDiffer(dataset: Dataset, rowPaths: string[], shotPaths: string[], name: string): void {
  const findReal = (path: string): string => {
    const file = locateFile(dataset, path);
    return existsSync(file) ? realpathSync(file) : file;
  };
  const own = new Set(rowPaths.map(findReal));
  if (shotPaths.some((path) => own.has(findReal(path))))
    throw new SimAgentError(
      `The shots in ${name} are rows of the dataset itself, whose gold would reach the prompts. Name another file.`,
    );
}

function checkNoFilesPair(subjects: Map<string, string>, rowPaths: string[], shotPaths: string[], shots: Shots): void {
  const shotFiles = new Map(shotPaths.map((path) => [subjects.get(path), path]));
  const paired = rowPaths.find((path) => shotFiles.has(subjects.get(path)));
  if (paired === undefined || shotFiles.size < 2 || shots.count === 0) return;
  throw new SimAgentError(
    `The files of shots pair up with the files of rows, as ${shotFiles.get(subjects.get(paired))} does with ${paired}, but a row would get shots from any of them. Write (shots ${shots.count} "${shots.name}" (by file)) to give it those of its own. If the mix is meant, add (mixed true) there instead.`,
  );
}

function groupByColumn({ value, classes, place }: FileRow, by: string | undefined): ReturnType<Grouping> {
  if (by === undefined) return { key: '', label: '' };
  const cell = findColumn(nameClasses(value, classes), by);
  if (cell === undefined)
    throw new SimAgentError(
      `${place}: this row has no column "${by}" for (shots … (by ${by})).${suggest(by, isObject(value) ? Object.keys(value) : [])}`,
    );
  const text = asText(cell).trim();
  return { key: text.normalize().toLowerCase(), label: ` whose ${by} is "${oneLine(text, 60)}"` };
}

async function drawShots(
  source: Dataset,
  seed: number,
  count: number,
  findGroup: Grouping,
  files: RowFiles,
): Promise<Map<string, Shot[]>> {
  const maker = new RowMaker(source, seed);
  const draws = new Map<string, Draw<FileRow>>();
  for await (const row of selectedRows(source)) {
    const { key } = findGroup(row);
    const draw = draws.get(key) ?? new Draw(count + SPARE_SHOTS);
    draws.set(key, draw);
    draw.add(row, maker.rank(row, 'shots'));
  }
  const makeShot = async ({ item }: { item: FileRow }): Promise<Shot> => {
    const shot = maker.make(await files.read(item), true);
    return {
      task: questionKey(shot.input, source.id),
      shown: withGold(shot, source.gold),
      place: item.place,
      hasQuestion: findQuestion(shot.input) !== undefined,
      hasGold: asText(shot.gold).trim() !== '',
    };
  };
  const groups = new Map<string, Shot[]>();
  for (const [key, draw] of draws) groups.set(key, await Promise.all(draw.listLowest().map(makeShot)));
  return groups;
}

function withGold({ input, gold }: Row, columns: string[]): Json {
  if (!isObject(input) || columns.length === 0) return input;
  const cellFor = (column: string): Json => (columns.length > 1 ? (findColumn(gold, column) ?? null) : gold);
  return { ...columns.reduce((shot, column) => withColumn(shot, column, cellFor(column)), input), gold };
}
