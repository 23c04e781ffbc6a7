import { messageOf } from '../base/errors.js';
import type { Json } from '../base/json.js';
import type { Module } from '../base/modules.js';
import { parsePath } from '../kit/definition.js';
import { isSameName } from '../records/rows/columns.js';
import type { Row } from '../records/rows/row.js';
import type { Field, Fields } from '../syntax/fields.js';
import type { Form } from '../syntax/form.js';
import { isModulePath, type Sources } from '../syntax/sources.js';
import type { ChoiceColumns } from './choices.js';
import { readChoicesField } from './choices.js';
import { type FileColumns, readFilesField } from './file-columns.js';
import type { RowSource } from './files.js';
import { FORMATS_IN_WORDS, formatOf } from './files.js';
import type { TableFormat } from './formats/table.js';
import { findAddressProblem, isAddress } from './remote/address.js';
import type { Downloader } from './remote/downloader.js';
import { type Pins, readPins } from './remote/pins.js';

export interface Dataset extends RowSource {
  /** Its rows are scenario files. */
  isScenarios: boolean;
  /** Its rows are the tasks in a folder, or some of them. */
  tasks?: { only?: string[]; without?: string[] };
  place: Form;
  /** Its lines are rows as a sweep records them, with `id`, `input` and `gold` apart. */
  isRecorded?: boolean;
  /** In a fork with its parent's seed, the parent's rows. */
  parentRows?: () => Iterable<Row>;
  pins?: Pins;
  maxDownloadMb: number;
  /** For the files that its rows name by an address. */
  downloader?: Downloader;
  files?: FileColumns;
  /** The columns that templates hand to the filter `image`. */
  attachedColumns?: string[];
  gold: string[];
  hidden: string[];
  id?: string;
  map?: Module;
  where: { column: string; values: string[] }[];
  skip: number;
  limit: number;
  sample?: number;
  choices?: ChoiceColumns;
  shots?: Shots;
  /** A row whose gold some scorer cannot read is left out. */
  skipsUnreadable?: boolean;
  /** The gold columns that a scorer reads as numbers. */
  numericGold?: string[];
  /** Some scorer refuses a blank gold. */
  needsGold?: boolean;
  /** The columns of `(labels …)`, which hold scores. */
  labels?: string[];
}

export interface Shots {
  count: number;
  name: string;
  pins: Pins | undefined;
  /** The column in which a row and its shots agree. */
  by: string | undefined;
  /** Shots from any file are meant, though the files pair up. */
  isMixed: boolean;
  place: Form;
}

const MAX_SHOTS = 1000;
const DEFAULT_DOWNLOAD_MB = 2000;

/** With rows in memory, the field may leave its path out, or be absent. */
export function readDatasetField(
  field: Field | undefined,
  experiment: Form,
  sources: Sources,
  given?: Json[],
): Dataset {
  const plain = {
    place: field?.form ?? experiment,
    name: 'the option rows',
    folder: sources.folder,
    given,
    isScenarios: false,
    maxDownloadMb: DEFAULT_DOWNLOAD_MB,
    gold: [],
    hidden: [],
    where: [],
  };
  if (!field) return { ...plain, skip: 0, limit: Number.POSITIVE_INFINITY };
  const isScenarios = field.name === 'scenarios';
  const isTable = field.name === 'dataset';
  if (!isTable && given) field.error(`The rows of (${field.name} …) are files. Leave out the option rows.`);
  const hasPath = !given || (field.values[0] !== undefined && field.values[0].kind !== 'list');
  const name = !hasPath ? '' : !isTable || given ? parsePath(field.at(0)) : parseSource(field.at(0));
  const fields = field.fields('A dataset', hasPath ? 1 : 0);
  const dataset: Dataset = {
    ...plain,
    ...(!given && { name: name ?? '' }),
    isScenarios,
    skip: fields.get('skip')?.integer(0) ?? 0,
    limit: fields.get('limit')?.integer(1) ?? Number.POSITIVE_INFINITY,
    sample: fields.get('sample')?.integer(1),
    ...(field.name === 'tasks' && {
      tasks: { only: readNames(fields, 'only'), without: readNames(fields, 'without') },
    }),
    ...(isTable && readTableOptions(fields, sources, given ? undefined : name)),
  };
  const { id, gold } = dataset;
  if (id !== undefined && gold.includes(id))
    field.error('The id column stays in the input, so it cannot be gold too. Choose another.');
  fields.finish();
  return dataset;
}

/** The path of a file of rows, or a glob of such files. */
export function parseDataPath(field: Field): string | undefined {
  if (isAddress(field.values[0]?.text ?? ''))
    return field.error('This takes a path, and no address. Save the file here.');
  const name = parsePath(field);
  if (name === undefined || formatOf(name) !== undefined || /[*}]$/.test(name)) return name;
  return field.error(`A dataset is ${FORMATS_IN_WORDS}. Save it as one.`);
}

/** That, or an address. */
function parseSource(field: Field): string | undefined {
  const address = field.values[0]?.text.trim() ?? '';
  if (!isAddress(address)) return parseDataPath(field);
  const problem = findAddressProblem(address);
  if (problem !== undefined) return field.error(problem);
  if (formatOf(address) !== undefined || /[*}]$/.test(address)) return address;
  return field.error(`An address ends in the name of ${FORMATS_IN_WORDS}. Name one, or a glob like /*.parquet.`);
}

function readTableOptions(fields: Fields, sources: Sources, name: string | undefined): Partial<Dataset> {
  const format = formatOf(name ?? '');
  const names = (option: string): string[] | undefined => readNames(fields, option);
  if (format && format !== 'csv' && format !== 'tsv')
    fields.get('columns')?.error('(columns …) is for a .csv or .tsv file with no header. Remove it.');
  if (format && format !== 'json') fields.get('rows-at')?.error('(rows-at …) is for a .json file. Remove it.');
  const gold = names('gold') ?? [];
  return {
    gold,
    pins: readPins(fields, name),
    maxDownloadMb: fields.get('max-download-mb')?.integer(1) ?? DEFAULT_DOWNLOAD_MB,
    isRecorded: fields.get('recorded')?.boolean(),
    hidden: names('hide') ?? [],
    columns: names('columns'),
    id: fields.get('id')?.word()?.text,
    ...readTableFormat(fields),
    rowsAt: fields.get('rows-at')?.word()?.text,
    map: readMap(fields.get('map-file'), sources),
    where: fields.each('where').map(readWhere),
    choices: readChoicesField(fields.get('choices'), gold),
    files: readFilesField(fields.get('files')),
    shots: readShots(fields.get('shots'), gold),
    skipsUnreadable: parseUnreadable(fields.get('unreadable')),
  };
}

function readNames(fields: Fields, option: string): string[] | undefined {
  return fields
    .get(option)
    ?.words()
    .map(({ text }) => text);
}

/** Whether its rows come whole from files of their own, and have no columns to set apart. */
export function hasWholeRows({ isScenarios, tasks }: Dataset): boolean {
  return isScenarios || tasks !== undefined;
}

/** For a rescoring, which takes nothing else from a dataset's field. */
export function readSkipsUnreadable(field: Field): boolean {
  return parseUnreadable(field.fields('A dataset', field.values[0]?.kind === 'list' ? 0 : 1).get('unreadable'));
}

/** Whether the `(unreadable …)` of a dataset or a scorer says `skip`. */
export function parseUnreadable(field: Field | undefined): boolean {
  return field?.choice(['refuse', 'skip']) === 'skip';
}

export function readTableFormat(fields: Fields): TableFormat {
  return {
    delimiter: fields.get('delimiter')?.text() || undefined,
    decimal: fields.get('decimal')?.choice(['.', ','] as const),
    isQuoted: fields.get('quoted')?.boolean(),
  };
}

function readWhere(field: Field): Dataset['where'][number] {
  if (field.values.length < 2) return field.error('Write it as (where COLUMN VALUE…).') ?? { column: '', values: [] };
  return { column: field.at(0).word()?.text ?? '', values: field.words(1).map(({ text }) => text) };
}

function readMap(field: Field | undefined, sources: Sources): Module | undefined {
  const path = field && parsePath(field);
  if (!field || path === undefined) return undefined;
  if (!isModulePath(path))
    return field.error(`The hook ${path} must be a .ts, .mts, .js or .mjs file. Rename or rewrite it.`);
  try {
    return sources.module(path);
  } catch (error) {
    return field.error(messageOf(error));
  }
}

function readShots(field: Field | undefined, gold: string[]): Shots | undefined {
  if (!field) return undefined;
  if (field.values.length < 2) return field.error('Write it as (shots N "FILE") or (shots N "FILE" (by COLUMN)).');
  const options = field.fields('(shots …)', 2);
  const by = options.get('by')?.word()?.text;
  const isMixed = options.get('mixed')?.boolean() ?? false;
  const [count, name] = [field.at(0).integer(0, MAX_SHOTS) ?? 0, parseSource(field.at(1))];
  const pins = readPins(options, name);
  options.finish();
  if (by !== undefined && isMixed) field.error('Shots are either (by COLUMN) or (mixed true). Keep one.');
  if (by !== undefined && gold.some((column) => isSameName(column, by)))
    field.error(`Shots by ${by} would give each row's gold away. Choose another column.`);
  return { count, name: name ?? '', pins, by, isMixed, place: field.form };
}

/** The addresses of its rows and its shots. */
export function listAddresses({ name, shots }: Dataset): string[] {
  return [name, shots?.name ?? ''].filter(isAddress);
}
