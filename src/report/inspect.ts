import type { Json } from '../base/json.js';
import { openJournal } from '../journal/address.js';
import { readRun } from '../records/runs/read-run.js';
import type { QueryName } from '../roles/actor/memory/queries.js';
import { QUERIES } from '../roles/actor/memory/queries.js';
import { foldMemory } from '../runs/memory.js';
import { deriveConclusions } from '../runs/run-again.js';

export async function inspect(address: string, query: QueryName, text = ''): Promise<Json> {
  const record = await deriveConclusions(readRun(openJournal(address)));
  const memory = foldMemory(record);
  const recall = async (words: string): Promise<typeof memory.episodes> =>
    (await memory.search(words)).flatMap((id) => memory.episodes[id] ?? []);
  return QUERIES[query]({ memory, usage: record.spending, recall }, text);
}
