import { findJournal, isSweep } from '../../journal/folders.js';
import type { ReplayOptions } from '../../runs/options.js';
import { replay as replayRun } from '../../runs/replay.js';
import { printResult } from '../live/live-run.js';
import { type JournalFlags, Output } from '../output.js';

export default async function replay(run: string, flags: JournalFlags & ReplayOptions): Promise<undefined> {
  const output = new Output(flags);
  const folder = findJournal(run, flags.journalDir, flags.plan === undefined ? undefined : 'run');
  if (isSweep(folder) && flags.plan === undefined) {
    const [{ replayAnySweep }, { printReport }] = await Promise.all([
      import('../../library/sweeps.js'),
      import('../live/live-sweep.js'),
    ]);
    const report = await replayAnySweep(folder, flags);
    if (report.divergence) output.problem(`${report.divergence}\n`);
    printReport(report, flags);
    if (report.reproduced) output.note('Every trial is reproduced.', 'green');
    return;
  }
  const result = await replayRun(folder, flags);
  if (result.divergence) output.problem(`${result.divergence}\n`);
  printResult(result, output, `${result.reproduced ? 'reproduced' : 'as recorded'}, ${result.status}`);
  if (result.error) output.note(result.error);
}
