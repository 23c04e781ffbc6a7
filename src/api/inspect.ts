import type { Json } from '../base/json.js';
import { readRecord } from '../journal/record.js';
import { QUERIES, type QueryName } from '../memory/queries.js';
import type { Ran } from '../runner/result.js';
import { replayRecord } from './replay.js';

/** Memory is a fold over the journal, so a replay brings it back, and writes nothing. */
export function relive(folder: string): Promise<Ran> {
  return replayRecord(readRecord(folder), {});
}

export async function inspect(folder: string, query: QueryName, text = ''): Promise<Json> {
  const { result, runner } = await relive(folder);
  const { memory } = runner.mind;
  const recall = async (words: string): Promise<typeof memory.episodes> =>
    (await memory.search(words)).flatMap((id) => memory.episodes[id] ?? []);
  return QUERIES[query]({ memory, usage: result.usage, recall }, text);
}
