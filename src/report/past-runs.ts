import { basename } from 'node:path';
import { messageOf, SimAgentError } from '../base/errors.js';
import { isCall } from '../journal/effect-kinds.js';
import { listJournals } from '../journal/folders.js';
import { Narrator, type Passage } from '../journal/narrator.js';
import { readEvents } from '../journal/reader.js';
import { readRecord } from '../journal/record.js';
import type { SearchDetails } from '../roles/search/search.js';
import { compileRecorded, replayRecord } from '../runs/replay.js';

export interface ListedRun {
  name: string;
  journal: string;
  /** A run's own status, or `unfinished` or `damaged`. */
  status: string;
  reason: string | null;
  plan: string | null;
  calls: number;
  digest: string | null;
}

/** The runs in a journal directory, oldest first. */
export function listRuns(journalDir: string): ListedRun[] {
  return listJournals(journalDir).map(summarise);
}

function summarise(journal: string): ListedRun {
  const summary: ListedRun = {
    name: basename(journal),
    journal,
    status: 'unfinished',
    reason: null,
    plan: null,
    calls: 0,
    digest: null,
  };
  try {
    readEvents(journal, (event) => {
      if (event.type === 'start' || event.type === 'sweep') summary.plan = event.plan.file;
      else if (event.type === 'outcome' && isCall(event.kind)) summary.calls += 1;
      else if (event.type === 'trial') summary.calls += event.scores ? event.usage.calls : 0;
      else if (event.type === 'resume') Object.assign(summary, { status: 'unfinished', reason: null, digest: null });
      else if (event.type === 'end')
        Object.assign(summary, { status: event.status, reason: event.reason, digest: event.digest });
    });
  } catch (error) {
    if (!(error instanceof SimAgentError)) throw error;
    return { ...summary, status: 'damaged', reason: messageOf(error) };
  }
  return summary;
}

export function transcriptOf(folder: string): Passage[] {
  const narrator = new Narrator();
  const passages: Passage[] = [];
  readEvents(folder, (event) => passages.push(...narrator.passagesOf(event)));
  return passages;
}

/** A journal holds no tree, since a replay gives it. */
export async function searchesOf(folder: string): Promise<[string, SearchDetails][]> {
  const record = readRecord(folder);
  const { plan } = compileRecorded(record);
  const isSearch = (name: string): boolean => plan.agents.get(name)?.role === 'search';
  if (![...plan.agents.keys()].some(isSearch)) return [];
  return Object.entries((await replayRecord(record, { plan })).result.details).filter(([name]) => isSearch(name)) as [
    string,
    SearchDetails,
  ][];
}
