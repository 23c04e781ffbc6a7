import { prepareResume } from '../../api/resume.js';
import { SimAgentError } from '../../base/errors.js';
import type { QueueOptions } from '../../experiment/queue/options.js';
import { findJournal, isSweep } from '../../journal/folders.js';
import { type LiveFlags, showLiveRun } from '../live-run.js';
import type { JournalFlags } from '../output.js';
import { limitsFrom } from '../run-flags.js';

interface ResumeFlags extends LiveFlags, JournalFlags, QueueOptions {
  limit?: Record<string, string>;
  cache?: string;
}

export default async function resume(run: string, flags: ResumeFlags): Promise<number> {
  if (flags.save !== undefined) (await import('../../scenario/saving.js')).checkSaveTarget(flags.save, flags.force);
  const folder = findJournal(run, flags.journalDir);
  const options = {
    limits: limitsFrom(flags.limit),
    cache: flags.cache,
    sandbox: flags.sandbox,
    image: flags.image,
  };
  const { queue, priority } = flags;
  if (!isSweep(folder) && (queue ?? priority))
    throw new SimAgentError(`${folder} is a run, and only a sweep goes on a queue. Leave out --queue and --priority.`);
  if (!isSweep(folder)) return showLiveRun(await prepareResume(folder, options), flags);
  const [{ prepareSweepResume }, { printNotice, showLiveSweep }] = await Promise.all([
    import('../../experiment/resume-sweep.js'),
    import('../live-sweep.js'),
  ]);
  return showLiveSweep(await prepareSweepResume(folder, { ...options, queue, priority, onNotice: printNotice }), flags);
}
