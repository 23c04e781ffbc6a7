import { SimAgentError } from '../../base/errors.js';
import { suggest } from '../../base/text.js';
import { findJournal } from '../../journal/folders.js';
import { inspect as inspectRun } from '../../report/inspect.js';
import { QUERIES, type QueryName } from '../../roles/actor/memory/queries.js';
import { type JournalFlags, Output } from '../output.js';

export default async function inspect(
  run: string,
  query: string,
  words: string[],
  flags: JournalFlags,
): Promise<undefined> {
  const name = query.toLowerCase().replaceAll('-', '_');
  if (!Object.hasOwn(QUERIES, name))
    throw new SimAgentError(`There is no query "${query}".${suggest(name, Object.keys(QUERIES))}`);
  new Output({ json: true }).result(
    await inspectRun(findJournal(run, flags.journalDir, 'run'), name as QueryName, words.join(' ')),
  );
}
