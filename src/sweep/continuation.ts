import { randomUUID } from 'node:crypto';
import { join, resolve } from 'node:path';
import { SimAgentError } from '../base/errors.js';
import { plural } from '../base/text.js';
import type { JournalEvent } from '../journal/events.js';
import { FileStore } from '../journal/files/file-store.js';
import { createFolder } from '../journal/folders.js';
import type { SweepEvent } from '../journal/schemas/sweep-events.js';
import { listRowFiles } from '../records/named-files.js';
import { readRows, writeRows } from '../records/rows/sweep-rows.js';
import type { SweepRecord } from '../records/sweeps/sweep-record.js';
import { openInFolder, withJournal } from '../runs/life-cycle.js';
import { makeRunFields } from '../runs/start-event.js';
import { signStart } from '../runs/trust/signature.js';
import { checkRecordedRows } from '../study/column-needs.js';
import type { Study } from '../study/study.js';
import { stampStudy } from '../study/study-stamps.js';
import { portablePath } from '../syntax/sources.js';

/** Makes the fork in which a sweep of an earlier version goes on: the same rows, design and limit, and no trial yet. */
export async function beginContinuation(
  record: SweepRecord,
  study: Study,
  prefix: string,
  allowed: { cache: string | undefined; isSigned: boolean },
): Promise<string> {
  const { start: earlier, maxCostUsd, queue, digests } = record;
  const unreadable = checkRecordedRows(record, study.scorers, study.analysis, study.dataset.skipsUnreadable);
  if (unreadable.length > 0)
    throw new SimAgentError(
      `This version cannot read ${plural(unreadable.length, 'gold')} of ${record.folder}, and a resume keeps every row. Fork the sweep, which leaves those rows out and pays for nothing twice.`,
    );
  const folder = createFolder(join(record.folder, '..'), prefix);
  return withJournal(folder, 'existing', async () => {
    const cache = allowed.cache && portablePath(folder, allowed.cache);
    new FileStore([folder]).copyFrom(FileStore.open(record.folder), [...readRows(record)].flatMap(listRowFiles));
    const start: SweepEvent = {
      ...earlier,
      ...makeRunFields({ ...study, model: undefined }, folder, {
        sandbox: earlier.sandbox ?? undefined,
        image: earlier.image ?? undefined,
        seed: earlier.seed,
        transcripts: earlier.transcripts,
        cache,
        continues: true,
        stamps: await stampStudy(study, [join(folder, '..'), ...(cache ? [resolve(folder, cache)] : [])]),
      }),
      ...(await writeRows(folder, [...readRows(record)])),
      model: earlier.model,
      texts: { ...earlier.texts, ...study.texts.used },
      forkedFrom: portablePath(folder, record.folder),
    };
    start.signature = allowed.isSigned ? signStart(start) : undefined;
    const { seq: _, hash: __, ...event } = start as JournalEvent & SweepEvent;
    const journal = openInFolder(folder, { opening: { start: event, text: study } });
    try {
      // What the resumes of the sweep had settled holds here too.
      if (maxCostUsd !== start.maxCostUsd)
        journal.append({ raisedLimits: { max_cost_usd: maxCostUsd }, time: Date.now(), type: 'resume' });
      if (queue) journal.append({ id: randomUUID(), priority: queue.priority, type: 'queue', url: queue.url });
      for (const [model, digest] of digests) journal.append({ digest, model, type: 'model', version: '' });
      journal.flush();
    } finally {
      journal.close();
    }
    return { result: folder };
  });
}
