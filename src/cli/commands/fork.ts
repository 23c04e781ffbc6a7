import { join } from 'node:path';
import { prepareFork } from '../../api/fork.js';
import { findJournal } from '../../journal/folders.js';
import { showLiveRun } from '../live-run.js';
import { Output, shellWord } from '../output.js';
import { optionsFrom, type RunFlags } from '../run-flags.js';

export default async function fork(run: string, flags: RunFlags & { plan?: string }): Promise<number> {
  const folder = findJournal(run, flags.journalDir, 'run');
  const prepared = prepareFork(folder, await optionsFrom(flags.plan, flags));
  if (prepared.scenario?.driver === 'chat')
    new Output(flags).note(
      `A forked chat waits for your lines anew. To send the same ones: sim-agent test PLAN ${shellWord(join(folder, 'scenario.yaml'))}`,
      'yellow',
    );
  return showLiveRun(prepared, flags);
}
