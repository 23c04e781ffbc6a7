import { findJournal } from '../../journal/folders.js';
import { storedReport } from '../../library/sweeps.js';
import { startOfSweep } from '../../records/sweep-record.js';
import { rescoreSweep } from '../../sweep/rescore.js';
import { EXIT } from '../errors.js';
import { exitCodeOfRequirements, printReport, type SweepFlags, showLiveSweep } from '../live-sweep.js';
import type { JournalFlags } from '../output.js';
import { Output } from '../output.js';
import { noteRescorings } from '../report-text.js';

export default async function report(
  sweep: string,
  flags: SweepFlags & JournalFlags & { rescore?: string },
): Promise<number> {
  const folder = findJournal(sweep, flags.journalDir, 'sweep');
  const { rescore } = flags;
  if (rescore !== undefined) return showLiveSweep((watcher) => rescoreSweep(folder, rescore, flags, watcher), flags);
  const found = await storedReport(folder);
  printReport(found, flags);
  if (startOfSweep(folder)?.format === 1)
    new Output(flags).note(
      "This sweep is in format 1, so its answers were read by that format's rules. For today's, add --rescore FILE.",
      'yellow',
    );
  noteRescorings(folder, flags);
  return found.status === 'completed' ? exitCodeOfRequirements(found, new Output(flags)) : EXIT.failed;
}
