import { hashJson } from '../../base/hash.js';
import type { Json, JsonObject } from '../../base/json.js';
import { asText, isObject } from '../../base/json.js';
import type { Scenario } from '../../journal/events.js';
import { describeFile, replaceFiles } from '../../journal/files/file-ref.js';
import { findColumn, isSameName, withColumn, withoutColumn } from './columns.js';

/** A row, with its gold and its hidden columns set apart from what a plan may see. */
export type Row = {
  id: string | number;
  /** In a fork, for a row that has moved in a file without ids: the id that its random draws go by. */
  drawId?: string | number;
  input: Json;
  gold: Json;
  hidden?: JsonObject;
  scenario?: Scenario;
};

export function getDrawId({ id, drawId }: Row): Row['id'] {
  return drawId ?? id;
}

/** Any column of a row, whether it is in the input, hidden or gold. */
export function cellOf({ input, hidden, gold }: Row, name: string, goldColumns: string[]): Json | undefined {
  const goldColumn = goldColumns.find((column) => isSameName(column, name));
  if (goldColumn !== undefined) return goldColumns.length > 1 ? findColumn(gold, goldColumn) : gold;
  const cell = findColumn(hidden, name);
  return cell === undefined ? findColumn(withHidden(input, hidden), name) : cell;
}

/** The text by which rows are put into groups. */
export function groupOf(row: Row, name: string, goldColumns: string[]): string {
  const cell = cellOf(row, name, goldColumns);
  // A class label's gold has its name and its number.
  const isClassLabel =
    Array.isArray(cell) && cell.length === 2 && typeof cell[0] === 'string' && typeof cell[1] === 'number';
  return asText(isClassLabel ? cell[0] : replaceFiles(cell ?? null, describeFile))
    .trim()
    .normalize();
}

/** A scorer sees the hidden columns too, but never the labels that it is held against. */
export function scorerInputOf({ input, hidden }: Row, labelColumns: string[]): Json {
  return labelColumns.reduce(withoutColumn, withHidden(input, hidden));
}

function withHidden(input: Json, hidden: JsonObject = {}): Json {
  if (!isObject(input)) return input;
  return Object.entries(hidden).reduce((all, [name, cell]) => withColumn(all, name, cell), input);
}

const NAMES_A_ROW = /^(id|idx|index|uid|uuid|row|file|shots|unnamed: 0|.*[_-]id)$/i;

/** The same for two inputs that ask the same, whatever their ids, their files, their shots and the order of their choices. */
export function questionKey(input: Json, idColumn = 'id'): string {
  if (!isObject(input)) return hashJson(input);
  const asking = Object.entries(input).filter(([name]) => !NAMES_A_ROW.test(name) && !isSameName(name, idColumn));
  const choices = findColumn(input, 'choices.text');
  const sorted = Array.isArray(choices) ? { choices: choices.map(asText).sort() } : {};
  // If a row has nothing but such columns, they are what it asks.
  return hashJson(asking.length > 0 ? { ...Object.fromEntries(asking), ...sorted } : withoutColumn(input, 'shots'));
}
