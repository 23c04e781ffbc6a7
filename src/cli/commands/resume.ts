import { SimAgentError } from '../../base/errors.js';
import { findJournal, isSweep } from '../../journal/folders.js';
import type { QueueOptions } from '../../queue/options.js';
import { resumeRun } from '../../runs/resume.js';
import { type LiveFlags, showLiveRun } from '../live-run.js';
import type { JournalFlags } from '../output.js';
import { limitsFrom } from '../run-flags.js';

interface ResumeFlags extends LiveFlags, JournalFlags, QueueOptions {
  limit?: Record<string, string>;
  cache?: string;
  plan?: string;
  takeOver?: boolean;
}

export default async function resume(run: string, flags: ResumeFlags): Promise<number> {
  if (flags.save !== undefined) (await import('../../scenario/saving.js')).checkSaveTarget(flags.save, flags.force);
  const folder = findJournal(run, flags.journalDir);
  const options = {
    limits: limitsFrom(flags.limit),
    takeOver: flags.takeOver,
    cache: flags.cache,
    sandbox: flags.sandbox,
    image: flags.image,
  };
  const { queue, priority } = flags;
  if (!isSweep(folder) && (queue ?? priority))
    throw new SimAgentError(`${folder} is a run, and only a sweep goes on a queue. Leave out --queue and --priority.`);
  if (!isSweep(folder))
    return showLiveRun((watcher) => resumeRun(folder, { ...options, plan: flags.plan }, watcher), flags);
  const [{ finishSweep }, { printNotice, showLiveSweep }] = await Promise.all([
    import('../../library/sweeps.js'),
    import('../live-sweep.js'),
  ]);
  return showLiveSweep(
    (watcher) => finishSweep(folder, { ...options, file: flags.plan, queue, priority, onNotice: printNotice }, watcher),
    flags,
  );
}
