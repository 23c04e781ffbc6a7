import { join } from 'node:path';
import { findJournal } from '../../journal/folders.js';
import { forkRun } from '../../runs/fork.js';
import type { RunPreview } from '../../runs/watch.js';
import { showLiveRun } from '../live-run.js';
import { shellWord } from '../output.js';
import { optionsFrom, type RunFlags } from '../run-flags.js';

export default async function fork(run: string, flags: RunFlags & { plan?: string }): Promise<number> {
  const folder = findJournal(run, flags.journalDir, 'run');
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
