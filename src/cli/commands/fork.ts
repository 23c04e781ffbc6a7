import { prepareFork } from '../../api/fork.js';
import { findJournal } from '../../journal/folders.js';
import { showLiveRun } from '../live-run.js';
import { optionsFrom, type RunFlags } from '../run-flags.js';

export default async function fork(run: string, flags: RunFlags & { plan?: string }): Promise<number> {
  return showLiveRun(
    prepareFork(findJournal(run, flags.journalDir, 'run'), await optionsFrom(flags.plan, flags)),
    flags,
  );
}
