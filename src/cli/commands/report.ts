import { recordedReport } from '../../experiment/replay-sweep.js';
import { prepareRescore } from '../../experiment/rescore.js';
import { readSweep } from '../../experiment/sweep-record.js';
import { findJournal } from '../../journal/folders.js';
import { EXIT } from '../errors.js';
import { printReport, type SweepFlags, showLiveSweep } from '../live-sweep.js';
import type { JournalFlags } from '../output.js';
import { Output } from '../output.js';
import { noteRescorings } from '../report-text.js';

export default async function report(
  sweep: string,
  flags: SweepFlags & JournalFlags & { rescore?: string },
): Promise<number> {
  const folder = findJournal(sweep, flags.journalDir, 'sweep');
  if (flags.rescore !== undefined) {
    const prepared = await prepareRescore(folder, flags.rescore, flags);
    new Output(flags).note(
      "The rows and their gold are those that the sweep recorded, whatever that file's dataset has now.",
      'dim',
    );
    return showLiveSweep(prepared, flags);
  }
  const found = recordedReport(readSweep(folder));
  printReport(found, flags);
  noteRescorings(folder, flags);
  return found.status === 'completed' ? EXIT.done : EXIT.failed;
}
