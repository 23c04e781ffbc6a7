import { messageOf, SimAgentError } from '../base/errors.js';
import type { Json } from '../base/json.js';
import { asText, copy, isObject, toJson } from '../base/json.js';
import type { Module } from '../base/modules.js';
import { loadModule } from '../base/modules.js';
import { unlessStalled } from '../base/stalls.js';
import { clip, oneLine, suggest } from '../base/text.js';
import { findColumn, isSameName } from '../records/rows/columns.js';
import { loadHook } from '../runs/needs.js';
import { keepUnchanged, nameClasses } from './class-labels.js';
import type { Dataset } from './dataset.js';
import type { FileRow } from './files.js';
import { streamFileRows } from './files.js';
import type { ColumnUses } from './formats/table.js';

/** The rows of a dataset's files after `map-file` and `where`. */
export async function* selectedRows(dataset: Dataset): AsyncGenerator<FileRow> {
  const { map, where } = dataset;
  if (map) await loadHook(map);
  const filters = where.map((condition) => new Filter(condition));
  for await (const row of streamFileRows(dataset, listColumnUses(dataset))) {
    for (const each of map ? await mapped(row, map) : [row]) {
      // Every filter sees every row, so that each knows which of its values there are.
      if (filters.map((filter) => filter.keeps(each)).every(Boolean)) yield each;
    }
  }
  for (const filter of filters) filter.checkAllWereSeen(dataset.name);
}

function listColumnUses({ map, where, gold, id, choices, numericGold = [], labels = [] }: Dataset): ColumnUses {
  const ids = id === undefined ? [] : [id];
  const named = [...gold, ...ids, ...(choices?.columns ?? []), ...where.map(({ column }) => column)];
  return {
    expected: map ? [] : named,
    numeric: [...numericGold, ...labels],
    gold,
    verbatim: choices ? [...ids, ...choices.columns, ...gold] : ids,
  };
}

async function mapped(row: FileRow, map: Module): Promise<FileRow[]> {
  const { place, id, value } = row;
  const withValue = (made: Json): FileRow => ({
    ...row,
    value: made,
    classes: keepUnchanged(row.classes, value, made),
  });
  const failure = (what: string): SimAgentError => new SimAgentError(`${place}: the hook ${map.path} ${what}`);
  let returned: Json | undefined;
  try {
    const made = Promise.resolve((await loadModule(map))(copy(value)));
    const given = await unlessStalled(made, () => new Error('its promise never settles'));
    returned = given === undefined ? undefined : toJson(given);
  } catch (error) {
    throw failure(`failed on this row: ${messageOf(error)}. Mend the hook, or have it return null for such a row.`);
  }
  if (returned === null) return [];
  if (isObject(returned)) return [withValue(returned)];
  if (Array.isArray(returned) && returned.every(isObject))
    return returned.map((each, at) => ({ ...withValue(each), id: `${id}.${at + 1}` }));
  throw failure(
    `returned ${clip(JSON.stringify(returned) ?? 'nothing', 80)}. It must return an object, a list of them, or null.`,
  );
}

const VALUES_NAMED = 50;

/** One `(where …)`. A value that no row has is more likely misspelt than meant. */
class Filter {
  private readonly unseen: Set<string>;
  private readonly others = new Set<string>();
  private columns: string[] | undefined;

  constructor(private readonly condition: Dataset['where'][number]) {
    this.unseen = new Set(condition.values);
  }

  keeps({ value: row, classes }: FileRow): boolean {
    this.columns ??= isObject(row) ? Object.keys(row) : [];
    const cell = findColumn(row, this.condition.column);
    if (cell === undefined) return false;
    const named = classes ? [findColumn(nameClasses(row, classes), this.condition.column)] : [];
    const texts = [...named, cell].flat().map(asText);
    const matching = this.condition.values.filter((value) => texts.some((text) => isSameName(text, value)));
    for (const value of matching) this.unseen.delete(value);
    if (this.others.size < VALUES_NAMED) this.others.add(oneLine(texts[0] ?? '', 40));
    return matching.length > 0;
  }

  checkAllWereSeen(name: string): void {
    const { column } = this.condition;
    const [value] = this.unseen;
    if (value === undefined || !this.columns) return;
    throw new SimAgentError(
      this.others.size === 0
        ? `(where ${column} …): ${name} has no column "${column}".${suggest(column, this.columns)}`
        : `(where ${column} …): no row of ${name} has the value "${value}".${suggest(value, this.others)}`,
    );
  }
}
