import { resolve } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { asText, isObject, type Json, type JsonObject } from '../../base/json.js';
import { clip, plural, suggest } from '../../base/text.js';
import type { Scenario } from '../../journal/events.js';
import { pathIn } from '../../roles/kit/definition.js';
import type { Field } from '../../syntax/fields.js';
import { type RawRow, rowError, textOf } from './text-stream.js';

export interface Dataset {
  /** As the experiment names it. */
  name: string;
  file: string;
  gold: string[];
  id: string | undefined;
  delimiter: string | undefined;
  skip: number;
  limit: number;
  /** Its rows are scenario files. */
  isScenarios: boolean;
}

/** A row, with its gold set apart from what a plan may see. */
export type Row = { id: string | number; input: Json; gold: Json; scenario?: Scenario };

const FORMAT = /\.(jsonl|ndjson|json|csv|tsv)(\.gz)?$/i;

export function readDatasetField(field: Field, folder: string): Dataset {
  const name = pathIn(field.at(0));
  const isScenarios = field.name === 'scenarios';
  if (name !== undefined && !isScenarios && !FORMAT.test(name))
    field.error(
      'A dataset is a .jsonl, .json, .csv or .tsv file, with .gz after that if it is zipped. Save it as one.',
    );
  const fields = field.fields('A dataset', 1);
  const ofTable = (option: string): Field | undefined => (isScenarios ? undefined : fields.get(option));
  const dataset = {
    isScenarios,
    name: name ?? '',
    file: resolve(folder, name ?? ''),
    gold:
      ofTable('gold')
        ?.words()
        .map(({ text }) => text) ?? [],
    id: ofTable('id')?.word()?.text,
    delimiter: ofTable('delimiter')?.text() || undefined,
    skip: fields.get('skip')?.integer(0) ?? 0,
    limit: fields.get('limit')?.integer(1) ?? Number.POSITIVE_INFINITY,
  };
  if (dataset.id !== undefined && dataset.gold.includes(dataset.id))
    field.error('The id column stays in the input, so it cannot be gold too. Choose another.');
  fields.finish();
  return dataset;
}

/** The rows in range, each checked. `problemWith` may find more to object to. */
export async function* rowsOf(dataset: Dataset, problemWith: (row: Row) => string | undefined): AsyncGenerator<Row> {
  const { name, skip, limit } = dataset;
  const lineById = new Map<string, number>();
  let position = 0;
  for await (const raw of await rawRowsOf(dataset)) {
    if (++position <= skip) continue;
    const row = dataset.isScenarios ? (raw.value as Row) : rowFrom(raw, position, dataset);
    const earlier = lineById.get(String(row.id));
    const problem =
      earlier === undefined
        ? problemWith(row)
        : `the id "${clip(String(row.id), 60)}" is repeated from line ${earlier}. Give each row its own.`;
    if (problem) throw rowError(name, raw.line, problem);
    if (dataset.id !== undefined) lineById.set(String(row.id), raw.line);
    yield row;
    if (position - skip >= limit) return;
  }
  if (position <= skip)
    throw new SimAgentError(
      `${name} has ${plural(position, 'row')}, so there are none to run. ${skip > 0 ? 'Lower (skip N).' : 'Add some.'}`,
    );
}

async function rawRowsOf({ file, name, delimiter, isScenarios }: Dataset): Promise<AsyncIterable<RawRow> | RawRow[]> {
  if (isScenarios) return (await import('./scenario-rows.js')).scenarioRows(file, []);
  const format = FORMAT.exec(name)?.[1]?.toLowerCase();
  const pieces = textOf(file, name);
  if (format === 'csv' || format === 'tsv')
    return (await import('./table-rows.js')).tableRows(pieces, name, delimiter ?? (format === 'csv' ? ',' : '\t'));
  const { jsonArrayRows, jsonLinesRows } = await import('./json-rows.js');
  return format === 'json' ? jsonArrayRows(pieces, name) : jsonLinesRows(pieces, name);
}

function rowFrom({ line, value }: RawRow, position: number, { name, gold, id }: Dataset): Row {
  if (gold.length === 0 && id === undefined) return { id: position, input: value, gold: null };
  if (!isObject(value))
    throw rowError(
      name,
      line,
      'this row is not an object, so it has no columns. Write it as {"name": value}; an array of rows goes in a .json file.',
    );
  const cell = (wanted: string, kind: string): Json => {
    const key = Object.hasOwn(value, wanted) ? wanted : Object.keys(value).find((column) => isSameName(column, wanted));
    if (key === undefined)
      throw rowError(name, line, `this row has no ${kind} column "${wanted}".${suggest(wanted, Object.keys(value))}`);
    const found = value[key] ?? null;
    if (!Number.isInteger(found) || Number.isSafeInteger(found)) return found;
    throw rowError(name, line, `this row's ${wanted} is too large for JSON to keep its digits. Put it in quotes.`);
  };
  const golds: JsonObject = Object.fromEntries(gold.map((column) => [column, cell(column, 'gold')]));
  const given = id === undefined ? position : cell(id, 'id');
  if (typeof given === 'object' || asText(given).trim() === '')
    throw rowError(name, line, `this row's ${id} is no id. Give it a text or a number.`);
  return {
    id: typeof given === 'number' ? given : String(given).trim(),
    input: Object.fromEntries(
      Object.entries(value).filter(([column]) => !gold.some((wanted) => isSameName(column, wanted))),
    ),
    gold: gold.length > 1 ? golds : (Object.values(golds)[0] ?? null),
  };
}

export function isSameName(left: string, right: string): boolean {
  return left.trim().normalize().toLowerCase() === right.trim().normalize().toLowerCase();
}
