import { recordedReport } from '../../experiment/replay-sweep.js';
import { prepareRescore } from '../../experiment/rescore.js';
import { readSweep } from '../../experiment/sweep-record.js';
import { findJournal } from '../../journal/folders.js';
import { EXIT } from '../errors.js';
import { printReport, type SweepFlags, showLiveSweep } from '../live-sweep.js';
import type { JournalFlags } from '../output.js';

export default async function report(
  sweep: string,
  flags: SweepFlags & JournalFlags & { rescore?: string },
): Promise<number> {
  const folder = findJournal(sweep, flags.journalDir, 'sweep');
  if (flags.rescore !== undefined) return showLiveSweep(await prepareRescore(folder, flags.rescore, flags), flags);
  const found = recordedReport(readSweep(folder));
  printReport(found, flags);
  return found.status === 'completed' ? EXIT.done : EXIT.failed;
}
