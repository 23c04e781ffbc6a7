import type { ReplayOptions } from '../../api/options.js';
import { replay as replayRun } from '../../api/replay.js';
import { findJournal } from '../../journal/folders.js';
import { printResult } from '../live-run.js';
import { type JournalFlags, Output } from '../output.js';

export default async function replay(run: string, flags: JournalFlags & ReplayOptions): Promise<undefined> {
  const output = new Output(flags);
  const result = await replayRun(findJournal(run, flags.journalDir), flags);
  printResult(result, output, `reproduced, ${result.status}`);
  if (result.error) output.note(result.error);
}
