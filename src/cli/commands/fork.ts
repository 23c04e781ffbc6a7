import { join } from 'node:path';
import { SimAgentError } from '../../base/errors.js';
import { DEFAULT_JOURNAL_DIR, findJournal, isSweep, listJournals } from '../../journal/folders.js';
import type { ForkSweepOptions } from '../../library/sweeps.js';
import { forkRun } from '../../runs/fork.js';
import type { RunPreview } from '../../runs/watch.js';
import { showLiveRun } from '../live-run.js';
import { shellWord } from '../output.js';
import { optionsFrom, type RunFlags } from '../run-flags.js';

interface ForkFlags extends RunFlags, Pick<ForkSweepOptions, 'limitRows' | 'queue' | 'priority'> {
  plan?: string;
}

export default async function fork(run: string, flags: ForkFlags): Promise<number> {
  const hasRuns = listJournals(flags.journalDir ?? DEFAULT_JOURNAL_DIR).some((folder) => !isSweep(folder));
  const folder = findJournal(run, flags.journalDir, run === 'latest' && hasRuns ? 'run' : undefined);
  return isSweep(folder) ? forkOfSweep(folder, flags) : forkOfRun(folder, flags);
}

async function forkOfSweep(folder: string, flags: ForkFlags): Promise<number> {
  if (flags.set ?? flags.input ?? flags.inputFile ?? flags.policy)
    throw new SimAgentError(
      `${folder} is a sweep, so --set, --input and --policy do not apply. Edit the experiment, and leave them out.`,
    );
  const [{ forkSweep }, { printNotice, showLiveSweep }] = await Promise.all([
    import('../../library/sweeps.js'),
    import('../live-sweep.js'),
  ]);
  const options = {
    ...flags,
    file: flags.plan,
    transcripts: flags.transcripts ? undefined : false,
    onNotice: printNotice,
  };
  return showLiveSweep((watcher) => forkSweep(folder, options, watcher), flags);
}

async function forkOfRun(folder: string, flags: ForkFlags): Promise<number> {
  if (flags.limitRows ?? flags.queue ?? flags.priority)
    throw new SimAgentError(
      `${folder} is a run, so --limit-rows, --queue and --priority do not apply. Name a sweep's folder.`,
    );
  const options = await optionsFrom(flags.plan, flags);
  const withNote = (preview: RunPreview): RunPreview => {
    const note = `A forked chat waits for your lines anew. To send the same ones: sim-agent test PLAN ${shellWord(join(folder, 'scenario.yaml'))}`;
    return preview.scenario?.driver === 'chat' ? { ...preview, warnings: [note] } : preview;
  };
  return showLiveRun(
    (watcher) => forkRun(folder, options, watcher && ((preview) => watcher(withNote(preview)))),
    flags,
  );
}
