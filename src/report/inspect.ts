import type { Json } from '../base/json.js';
import { readRecord } from '../journal/record.js';
import { QUERIES, type QueryName } from '../roles/actor/memory/queries.js';
import { Mind } from '../roles/actor/mind.js';
import { replayRecord } from '../runs/replay.js';

/** A replay brings the run's memory back, and writes nothing. */
export async function inspect(folder: string, query: QueryName, text = ''): Promise<Json> {
  const { result, parts } = await replayRecord(readRecord(folder));
  const { memory } = parts.get(Mind);
  const recall = async (words: string): Promise<typeof memory.episodes> =>
    (await memory.search(words)).flatMap((id) => memory.episodes[id] ?? []);
  return QUERIES[query]({ memory, usage: result.usage, recall }, text);
}
