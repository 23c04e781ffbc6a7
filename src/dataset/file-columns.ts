import { parsePath } from '../kit/definition.js';
import { type Field, Fields } from '../syntax/fields.js';

/** What `(files …)` says of the paths and addresses in a dataset's rows. */
export interface FileColumns {
  /** The columns that hold them. Without this, the rows have to show that. */
  columns: string[] | undefined;
  /** The folder that the paths start from, relative to the experiment. */
  from: string | undefined;
  /** The hosts from which a row's address may be fetched. */
  hosts: string[];
}

export function readFilesField(field: Field | undefined): FileColumns | undefined {
  if (!field) return undefined;
  const names = field.values.filter(({ kind }) => kind !== 'list').map(({ text }) => text);
  const lists = field.values.filter(({ kind }) => kind === 'list');
  const options = new Fields('(files …)', field.form, lists, field.diagnostics);
  const fromField = options.get('from');
  const hosts = (options.get('fetch')?.words() ?? []).map(({ text }) => text.toLowerCase());
  if (hosts.some((host) => !/^([\w-]+\.[\w.-]+|localhost|\[[\da-f:]+\])(:\d+)?$/.test(host)))
    field.error('(fetch …) takes the hosts that may be asked, like (fetch "images.example.org").');
  if (field.values.length === 0) field.error('Name the columns that hold paths of files, or write (files none).');
  options.finish();
  const columns = names.join() === 'none' ? [] : names.length > 0 ? names : undefined;
  return { columns, from: fromField && parsePath(fromField), hosts };
}
